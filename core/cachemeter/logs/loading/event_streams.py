"""A saved stream of server-sent events as JSON Lines, with every line where it was."""

import re
from pathlib import Path
from uuid import uuid4

from cachemeter.common.files import MIB
from cachemeter.logs.loading.encodings import as_utf8

_START = re.compile(rb"\s*(?::.*\s+)*(?:data: ?\{|event: ?\w)")
_NOT_JSON = re.compile(rb"^(?:data: ?(?=\{)|[^{\n].*)", re.M)


def as_json_lines(path: Path, folder: Path, name: str) -> Path:
    """`path` itself, unless it is such a stream."""
    with path.open("rb") as source:
        if not _START.match(source.read(1024)):
            return path
    copy = folder / uuid4().hex
    with as_utf8(path, folder, name, whole=True).open("rb") as source, copy.open("wb") as output:
        while lines := source.read(MIB) + source.readline():
            output.write(_NOT_JSON.sub(b"", lines))
    return copy
