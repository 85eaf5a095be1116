import io
import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from cachemeter.cli.main import run

ROOT = Path(__file__).parent.parent
# Expected prices are the bundled ones, whatever the developer has fetched since.
os.environ["CACHEMETER_PRICES_DIR"] = str(ROOT / "tests" / "no-fetched-prices")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@dataclass
class Finished:
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process: cli("estimate", "--json", stdin="...")."""

    def call(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as stopped:
            run([str(argument) for argument in arguments])
        return Finished(stopped.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture
def open_page():
    """Run the app in AppTest and go to a page: open_page("estimate")."""
    from streamlit.testing.v1 import AppTest

    def call(name, **session_state):
        app = AppTest.from_file(ROOT / "tests" / "app_script.py", default_timeout=120)
        for key, value in session_state.items():
            app.session_state[key] = value
        app.run()
        return app if name == "prompt" else app.switch_page(f"../pages/{name}.py").run()

    return call


@pytest.fixture(scope="session")
def public_samples():
    """Other people's real exports, which are kept outside the project."""
    folder = ROOT.parent / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the public samples are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def program():
    """Find a program that a test drives. Without it the test skips, or fails in CI."""

    def find(*names):
        if path := next(filter(None, map(shutil.which, names)), None):
            return path
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return stop(f"{names[0]} is not installed")

    return find
