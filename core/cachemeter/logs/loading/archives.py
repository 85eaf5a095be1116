"""Unpacking gzip and zip files, up to a limit."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from cachemeter.common.errors import InputError, InputTooLargeError, quoted_path
from cachemeter.common.files import MIB

# Logs compress 5 to 30 times. A file built to fill the disk compresses about 1,000 times.
MAX_EXPANSION = 100
ALWAYS_ALLOWED_BYTES = 256 * MIB
MAX_MEMBERS = 100_000
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, NotImplementedError, UnicodeError)


class Allowance:
    """How much more one archive, with any archives inside it, may unpack to."""

    def __init__(self, name: str, packed_bytes: int) -> None:
        self._name = name
        self._limit = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed_bytes)
        self._bytes = 0
        self._members = 0

    def spend(self, size_bytes: int, members: int = 0) -> None:
        self._bytes += size_bytes
        self._members += members
        if self._bytes > self._limit or self._members > MAX_MEMBERS:
            raise InputTooLargeError(
                f"{quoted_path(self._name)} unpacks to more than its limit of "
                f"{self._limit / MIB:,.0f} MiB or {MAX_MEMBERS:,} files. "
                "If you trust it, unpack it yourself and load the result."
            )


def gunzip(packed: Path, target: Path, name: str, allowance: Allowance) -> bool:
    """Whether the file was whole. One that is cut off still gives what it holds."""
    with _damage_named(name), gzip.open(packed) as source, target.open("wb") as output:
        with suppress(EOFError):
            _copy(source, output, allowance)
            return True
        return False


@contextmanager
def open_zip(packed: Path, name: str, allowance: Allowance) -> Iterator[zipfile.ZipFile]:
    """zipfile never gives more than a member's stated size, so the sizes can be trusted."""
    with _damage_named(name), zipfile.ZipFile(packed) as archive:
        members = archive.infolist()
        allowance.spend(sum(member.file_size for member in members), len(members))
        if any(member.flag_bits & 1 for member in members):
            raise InputError(f"{quoted_path(name)} has a password. Unpack it first.")
        yield archive


def _copy(source: BufferedIOBase, output: IO[bytes], allowance: Allowance) -> None:
    while chunk := source.read1(MIB):
        allowance.spend(len(chunk))
        output.write(chunk)


@contextmanager
def _damage_named(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, EOFError):
        raise InputError(f"{quoted_path(name)} is a damaged archive.") from None
