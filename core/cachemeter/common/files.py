"""Reading users' text files, replacing files safely, and finding the bundled ones."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cachemeter.common.errors import InputError, InputTooLargeError, quoted_path

MIB = 1024 * 1024
StrPath = str | os.PathLike[str]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the app inside the package; a checkout has it at the top level.
APP_DIR = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent.parent
DATA_DIR = APP_DIR / "data"


def decode_text(data: bytes, source: str) -> str:
    """Text from bytes saved as UTF-8, UTF-16 or Windows-1252, with its line ends untouched."""
    return data.decode(encoding_of(data, source)).removeprefix("\ufeff")


def encoding_of(data: bytes, source: str) -> str:
    from charset_normalizer import from_bytes

    # The high threshold keeps every reading that decodes, so that valid UTF-8 always wins.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    best = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if best is None or "\0" in str(best) or data.startswith(b"%PDF-"):
        raise InputError(f"{source} is not a text file.")
    return best.encoding


def as_path(path: StrPath) -> Path:
    with suppress(TypeError, UnicodeError):
        if os.fsencode(path) and "\0" not in str(path):
            return Path(path)
    raise InputError(f"{quoted_path(path)} is not a file's path.")


def read_text(path: StrPath, max_bytes: int) -> str:
    source = quoted_path(path)
    try:
        with as_path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from None
    refuse_over(len(data), max_bytes, source)
    return decode_text(data, source)


def refuse_over(size_bytes: int, max_bytes: int, source: str) -> None:
    if size_bytes > max_bytes:
        limit = f"{max_bytes / MIB:g} MiB" if max_bytes >= MIB else f"{max_bytes / 1024:g} KiB"
        raise InputTooLargeError(f"{source} is larger than the limit of {limit}.")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only once it is written in full."""
    target = Path(os.path.realpath(as_path(path)))
    try:
        with TemporaryDirectory(prefix=".cachemeter-", dir=target.parent) as folder:
            draft = Path(folder) / target.name
            yield draft
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {quoted_path(path)}: {error.strerror}.") from None


def write_file(path: StrPath, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
