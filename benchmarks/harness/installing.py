"""The pinned peers, each installed on first use in a folder of its own."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness.bench import BENCHMARKS, WORK, CommandError, execute

VERSIONS = {
    "cachecanary": "0.4.0",
    "ccusage": "20.0.24",
    "kvcache-simulator": "0.1.3",
    "libcachesim": "0.3.5",
    "polars": "2.2.0",
}


class UnavailableError(Exception):
    """The comparison is skipped, and this says why."""


def pinned(name: str) -> str:
    return f"{name} {VERSIONS[name]}"


def program(*names: str) -> str:
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    raise UnavailableError(f"{names[0]} is not installed")


def python_peer(name: str, script: str) -> tuple[Path, Path]:
    """The command that runs one of the scripts in peers/."""

    def install(folder: Path) -> None:
        execute(sys.executable, "-m", "venv", "--without-pip", folder)
        pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
        execute(*pip, "install", f"{name}=={VERSIONS[name]}")

    return _installed(name, install) / "bin/python", BENCHMARKS / "peers" / script


def npm_peer(name: str) -> Path:
    def install(folder: Path) -> None:
        package = f"{name}@{VERSIONS[name]}"
        execute(program("npm"), "install", "--prefix", folder, "--no-audit", package)

    return _installed(name, install) / "node_modules"


def _installed(name: str, install: Callable[[Path], None]) -> Path:
    folder = WORK / "peers" / f"{name}-{VERSIONS[name]}"
    if not (folder / "complete").exists():
        print(f"Installing {pinned(name)}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            install(folder)
        except CommandError as error:
            raise UnavailableError(f"{pinned(name)} did not install: {error}") from None
        (folder / "complete").touch()
    return folder
