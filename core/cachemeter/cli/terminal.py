"""Output that survives a narrow encoding, a reader that leaves early and a full disk."""

import codecs
import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cachemeter.common.errors import InputError

# What a shell reports for SIGPIPE. Typer would exit 1, which means a failed gate.
_CLOSED_PIPE = 141
_PLAIN = str.maketrans("─–—−“”‘’×·", "----\"\"''x.") | str.maketrans({"…": "...", "→": "->"})


@contextmanager
def guarded_output() -> Iterator[None]:
    codecs.register_error("plain", _plainly)
    # A closed stream is None, and `print` would send notes for it into the JSON.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="plain")
    try:
        try:
            yield
        finally:
            print(end="", flush=True)
    except (OSError, SystemExit) as stop:
        cause = stop if isinstance(stop, OSError) else stop.__context__
        if not (isinstance(cause, OSError) and cause.errno in (errno.EPIPE, errno.ENOSPC)):
            raise
        # Python flushes once more as it ends, and would report the failure again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if cause.errno == errno.EPIPE:
            sys.exit(_CLOSED_PIPE)
        raise InputError(f"Cannot write the output: {cause.strerror}.") from None


def _plainly(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text = error.object[error.start : error.end].translate(_PLAIN)
    return text.encode("ascii", "backslashreplace").decode(), error.end
