"""From paths, folders, globs, archives and workbooks to plain files that DuckDB can read."""

import glob
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO
from uuid import uuid4

from cachemeter.common.errors import InputError, InputTooLargeError, quoted, quoted_path
from cachemeter.common.files import StrPath
from cachemeter.logs.loading import archives
from cachemeter.logs.loading.encodings import as_utf8
from cachemeter.logs.loading.event_streams import as_json_lines
from cachemeter.logs.loading.report import SkippedFile

# A path, or an open binary file such as an upload or standard input.
Source = StrPath | IO[bytes]

_LOG_SUFFIX = re.compile(r"\.(jsonl?|ndjson|log|txt|[ct]sv|parquet|xlsx|gz|zip)(\.\d+)?$", re.I)
_PATTERN_OR_SURROGATE = re.compile(r"[*?\[\ud800-\udfff]")
_MAX_NESTING = 3
# Claude Code saves what its tools print here, beside the transcripts.
_TOOL_OUTPUT_FOLDER = "tool-results"


@dataclass(frozen=True)
class LogFile:
    name: str
    """As the user knows it."""
    path: Path
    is_parquet: bool = False

    @cached_property
    def size_bytes(self) -> int:
        return self.path.stat().st_size


@dataclass
class Found:
    files: list[LogFile] = field(default_factory=list)
    skipped: list[SkippedFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


Sources = Source | Iterable[Source] | Found


def find_files(sources: Sources, folder: Path) -> Found:
    """Every file that `sources` hold, unpacked into `folder` where need be.

    A file is Parquet, or text that looks like UTF-8; `as_utf8(..., whole=True)` makes sure of
    the rest. A source that is missing is an error, and a file that is unreadable is skipped.
    """
    if isinstance(sources, Found):
        return sources
    one = isinstance(sources, str | os.PathLike) or hasattr(sources, "read")
    one = one or not isinstance(sources, Iterable)
    given: list[Source] = [sources] if one else list(sources)  # type: ignore[list-item, arg-type]
    if not given:
        raise InputError("Name at least one log file or folder.")
    finder = _Finder(folder)
    seen = set()
    for source in given:
        for name, path in finder.expand(source):
            status = path.stat()
            # A folder and a file inside it name that file twice, which is not twice the traffic.
            if (identity := (status.st_dev, status.st_ino or path)) not in seen:
                seen.add(identity)
                finder.add(name, path, archives.Allowance(name, status.st_size))
    return finder.found


class _Finder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.found = Found()

    def expand(self, source: Source) -> Iterator[tuple[str, Path]]:
        if not isinstance(source, str | os.PathLike):
            if not hasattr(source, "read"):
                raise InputError(f"{quoted(source)} is not a path or an open file.")
            name = getattr(source, "name", None)
            named = isinstance(name, str) and name != "<stdin>"
            yield str(name) if named else "standard input", self._saved(source)
            return
        text = os.path.expanduser(source)  # noqa: PTH111
        matches = [text] if os.path.exists(text) else sorted(glob.glob(text, recursive=True))  # noqa: PTH110, PTH207
        # A pattern also matches a link that leads nowhere.
        if not any(map(os.path.exists, matches)):
            raise InputError(f"There is no file or folder at {quoted_path(source)}.")
        for path in map(Path, matches):
            if path.is_dir():
                yield from ((str(inside), inside) for inside in _logs_under(path))
            elif path.is_file():
                yield str(path), path
            elif path.is_fifo():
                with path.open("rb") as pipe:
                    yield str(path), self._saved(pipe)

    def add(self, name: str, path: Path, allowance: archives.Allowance, depth: int = 0) -> None:
        found_before = len(self.found.files)
        try:
            self._add(name, path, allowance, depth)
        except InputError as error:
            if depth and isinstance(error, InputTooLargeError):
                raise
            del self.found.files[found_before:]
            self.found.skipped.append(SkippedFile(name, str(error)))
        except PermissionError:
            reason = f"Cannot read {quoted_path(name)}: permission denied."
            self.found.skipped.append(SkippedFile(name, reason))

    def _add(self, name: str, path: Path, allowance: archives.Allowance, depth: int) -> None:
        if depth > _MAX_NESTING:
            raise InputError(f"{quoted_path(name)} is inside too many archives.")
        with path.open("rb", buffering=0) as file:
            magic = file.read(4)
        if magic.startswith(b"\x1f\x8b"):
            unpacked = self._new_path()
            if not archives.gunzip(path, unpacked, name, allowance):
                self.found.notes.append(f"{quoted_path(name)} is cut off, so its end is missing.")
            self.add(name, unpacked, allowance, depth + 1)
        elif magic in (b"PK\x03\x04", b"PK\x05\x06"):
            for member, unpacked in self._members(name, path, allowance):
                self.add(member, unpacked, allowance, depth + 1)
        elif magic == b"PAR1":
            self.found.files.append(LogFile(name, self._plainly_named(path), is_parquet=True))
        else:
            is_plain_json = magic.startswith(b'{"')
            text = (
                path
                if is_plain_json
                else as_json_lines(as_utf8(path, self.folder, name), self.folder, name)
            )
            self.found.files.append(LogFile(name, self._plainly_named(text)))

    def _members(
        self, name: str, path: Path, allowance: archives.Allowance
    ) -> list[tuple[str, Path]]:
        with archives.open_zip(path, name, allowance) as archive:
            if "xl/workbook.xml" in archive.namelist():
                from cachemeter.logs.loading.workbooks import sheets_as_csv

                return sheets_as_csv(path, name, self.folder)
            members = []
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                if is_log_name(PurePath(member.filename)) and not member.is_dir():
                    with archive.open(member) as packed:
                        members.append((f"{name}/{member.filename}", self._saved(packed)))
        if not members:
            raise InputError(f"{quoted_path(name)} holds no log files.")
        return members

    def _saved(self, stream: IO[bytes]) -> Path:
        path = self._new_path()
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        return path

    def _plainly_named(self, path: Path) -> Path:
        """DuckDB takes * ? and [ for a pattern, and refuses a name that is not Unicode."""
        absolute = path if path.is_absolute() else self._current_folder / path
        if not _PATTERN_OR_SURROGATE.search(str(absolute)):
            return absolute
        return Path(shutil.copyfile(path, self._new_path()))

    @cached_property
    def _current_folder(self) -> Path:
        return Path.cwd()

    def _new_path(self) -> Path:
        return self.folder / uuid4().hex


def _logs_under(folder: Path) -> list[Path]:
    paths = [
        path
        for parent, _, names in os.walk(folder)
        for path in map(Path(parent).joinpath, names)
        if is_log_name(path) and path.is_file()
    ]
    if not paths:
        raise InputError(f"The folder {quoted_path(folder)} holds no log files.")
    return sorted(paths, key=str)


def is_log_name(path: PurePath) -> bool:
    """Whether a file in a folder or archive is worth reading. Excel's lock files start with ~$."""
    is_hidden = path.name.startswith((".", "~$")) or path.parent.name == _TOOL_OUTPUT_FOLDER
    return bool(_LOG_SUFFIX.search(path.name)) and not is_hidden
