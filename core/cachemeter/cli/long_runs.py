"""What a long command needs: a progress bar, and a tidy end when it is told to stop."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cachemeter.logs.loading.runner import Progress

_QUIET_SECONDS = 0.5


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """By default these signals end the process at once, and leave its temporary files."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    unhandled = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def progress_bar() -> Iterator["Progress | None"]:
    """On a terminal only, and only once the load has taken a noticeable time."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    bar = Bar(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("", total=1)
    started = time.monotonic()

    def show(share: float, label: str) -> None:
        bar.update(task, completed=share, description=label)
        if time.monotonic() - started > _QUIET_SECONDS:
            bar.start()

    try:
        yield show
    finally:
        bar.live.stop()
