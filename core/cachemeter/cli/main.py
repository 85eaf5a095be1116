"""The `cachemeter` command: its subcommands, and how it exits."""

import atexit
import gc
import os
import sys
from collections.abc import Iterable, Sequence

import typer

from cachemeter.cli import analyze, estimate, logs, prices, replay, serve
from cachemeter.cli.long_runs import exit_on_termination
from cachemeter.cli.terminal import guarded_output
from cachemeter.common.errors import InputError, quoted

app = typer.Typer(
    help="See what LLM prompt caching saves, and what it could. With no command, start the app.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (serve, analyze, estimate, logs, replay, prices):
    app.add_typer(module.commands)


def run(arguments: Sequence[str] | None = None) -> None:
    # Collecting garbage as the process ends would add a tenth to a short command's time.
    atexit.register(gc.freeze)
    given = list(sys.argv[1:] if arguments is None else arguments)
    group = typer.main.get_group(app)
    try:
        with guarded_output(), exit_on_termination():
            if not given or given[0] not in {*group.commands, "-h", "--help"}:
                _refuse_misspelt(given[0] if given else "", group.commands)
                given.insert(0, "app")
            group(given, prog_name="cachemeter")
    except InputError as error:
        print(f"cachemeter: {error}", file=sys.stderr)
        sys.exit(2)


def _refuse_misspelt(word: str, commands: Iterable[str]) -> None:
    from difflib import get_close_matches

    close = get_close_matches(word, commands, n=1)
    if close and word.isalpha() and not os.path.lexists(word):
        raise InputError(f"{quoted(word)} is not a command or a log. Did you mean {close[0]}?")
