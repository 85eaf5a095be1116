"""A replay as text for a terminal."""

from typing import TYPE_CHECKING

from cachemeter.cli.console import print_table, say
from cachemeter.common.formatting import counted
from cachemeter.replays.divergences.places import NOTHING_TO_FIX
from cachemeter.replays.result import Replay
from cachemeter.reports import replay_tables as tables

if TYPE_CHECKING:
    from cachemeter.replays.divergences.fixes import Fix

_LISTED_REJECTIONS = 10


def print_replay(replay: Replay, fix: "Fix | None") -> None:
    say(replay.verdict)
    if replay.lifetime_curve:
        print_table(tables.lifetime_table(replay))
    if replay.capacity_curve:
        print_table(tables.capacity_table(replay))
    for bill in replay.bills:
        say("", bill.verdict)
        print_table(tables.bill_table(bill))
        say("", *(f"- {note}" for note in bill.notes))
    for entry in replay.money.unpriced:
        say("", f"No bill for {counted(entry.requests, 'request')}. {entry.reason}")
    if replay.money.observed:
        print_table(tables.observed_table(replay))
    if replay.divergences:
        _print_divergences(replay, fix)
    elif replay.log.kind == "prompts":
        say("", NOTHING_TO_FIX)
    say("", *(f"- {note}" for note in replay.notes))
    for rejection in replay.log.reading.rejections[1:_LISTED_REJECTIONS]:
        say(f"{rejection.file}:{rejection.line}: {rejection.reason}")


def _print_divergences(replay: Replay, fix: "Fix | None") -> None:
    say("", "Where requests that should share a prefix diverge:")
    print_table(tables.divergence_table(replay))
    for rank, divergence in enumerate(replay.divergences[:3], 1):
        say("", f"{rank}. {divergence.place}")
        say(*(f"   {e.file}:{e.line}: {e.excerpt}" for e in divergence.examples))
    say("", fix.verdict if fix else "Add --fix 1, or --fix all, to replay with the fix applied.")
