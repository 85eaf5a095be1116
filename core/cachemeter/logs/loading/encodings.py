"""DuckDB reads UTF-8 only, so any other text is copied into it."""

import codecs
import shutil
from pathlib import Path
from uuid import uuid4

from cachemeter.common.errors import InputError, quoted_path
from cachemeter.common.files import MIB, encoding_of

_HEAD_BYTES = 4096


def as_utf8(path: Path, folder: Path, name: str, *, whole: bool = False) -> Path:
    """`path`, or a UTF-8 copy in `folder`. Only the start is looked at, unless `whole`."""
    encoding = _other_encoding(path, name, whole)
    if encoding is None:
        return path
    copy = folder / uuid4().hex
    with (
        path.open(encoding=encoding, errors="replace") as source,
        copy.open("w", encoding="utf-8", newline="") as output,
    ):
        shutil.copyfileobj(source, output, MIB)
    return copy


def _other_encoding(path: Path, name: str, whole: bool) -> str | None:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as file:
        chunk = file.read(_HEAD_BYTES)
        if chunk.startswith(codecs.BOM_UTF8):
            return "utf-8-sig"
        try:
            if b"\0" in chunk:
                raise UnicodeError
            while chunk:
                decoder.decode(chunk)
                chunk = file.read(MIB) if whole else b""
        except UnicodeError:
            try:
                return encoding_of(chunk, quoted_path(name))
            except InputError:
                raise InputError(
                    f"{quoted_path(name)} is not JSON, CSV, Parquet, xlsx, gzip or zip."
                ) from None
    # A file that is cut off within a character is still UTF-8.
    return "utf-8" if whole and decoder.getstate()[0] else None
