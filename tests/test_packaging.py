"""An installed Cachemeter runs the app, with its data and settings, from any folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import running_server

ROOT = Path(__file__).parent.parent
SOURCES = [
    "app.py",
    "pages",
    "core",
    "data",
    ".streamlit",
    "pyproject.toml",
    "README.md",
    "LICENSE",
]
RENDER_EVERY_PAGE = """
from streamlit.testing.v1 import AppTest
from cachemeter.common.files import APP_DIR

for page in sorted((APP_DIR / "pages").glob("*.py")):
    app = AppTest.from_file(page, default_timeout=120).run()
    print(page.relative_to(sys.argv[1]).as_posix(), len(app.exception) + len(app.error))
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    shutil.copy(ROOT / ".gitignore", folder)
    return folder


def wheel(source, program):
    # This builds the wheel from the source distribution, so it proves both.
    run(sys.executable, "-m", "build", "--no-isolation", source)
    return next((source / "dist").glob("*.whl"))


def git_url(source, program):
    git = [
        program("git"),
        "-C",
        source,
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
    ]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Source"]):
        run(*git, *step)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("build", [wheel, git_url])
def test_an_install_runs_the_app_from_another_folder(build, source, program, tmp_path):
    site = tmp_path / "site"
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    run(*pip, "--target", site, build(source, program))
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}

    rendered = run(sys.executable, "-c", f"import sys{RENDER_EVERY_PAGE}", site, **elsewhere)
    names = ["estimate", "logs", "prices", "prompt", "replay"]
    assert rendered.splitlines() == [f"cachemeter/_app/pages/{name}.py 0" for name in names]
    assert (
        "gatherUsageStats = false" in (site / "cachemeter/_app/.streamlit/config.toml").read_text()
    )
    with running_server(command=[site / "bin" / "cachemeter"], **elsewhere) as server:
        assert server.request("/estimate")[0] == 200
        assert server.request("/v1/platform")[1]["models"][0]["costPerMillionInput"] == 0.0313


def test_streamlit_run_serves_the_api_behind_the_host_check():
    command = [sys.executable, "-m", "streamlit", "run", "app.py"]
    with running_server(command=command, port_flag="--server.port", cwd=ROOT) as server:
        assert server.request("/v1/platform")[0] == 200
        assert server.request("/v1/platform", headers={"Host": "evil.example"})[0] == 400
