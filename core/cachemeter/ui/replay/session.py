"""One visitor's log and its latest replay, kept so that a repaint recomputes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING, Literal

import streamlit as st

from cachemeter.common.errors import InputError
from cachemeter.common.files import DATA_DIR
from cachemeter.replays.options import ReplayOptions
from cachemeter.replays.reading.log import Progress, ReplayLog
from cachemeter.replays.reading.opening import open_log
from cachemeter.replays.result import Replay
from cachemeter.replays.run import run_replay
from cachemeter.ui.logs import session as logs_session
from cachemeter.ui.prices import price_book
from cachemeter.ui.uploads import Files, opened

if TYPE_CHECKING:
    from cachemeter.replays.divergences.fixes import Fix

DEMO_LOG = DATA_DIR / "demo" / "prompts.jsonl.gz"

_SECONDS_BETWEEN_UPDATES = 0.2


@dataclass(frozen=True)
class Choice:
    kind: Literal["demo", "uploads", "logs"] = "demo"
    uploads: Files = ()
    logs: logs_session.Choice | None = None
    """What was open on the Logs page."""

    @property
    def is_demo(self) -> bool:
        return (self.logs or self).kind == "demo"


@dataclass
class _Held:
    choice: Choice | None = None
    log: ReplayLog | None = None
    replay: Replay | None = None
    fixes: dict[tuple[int, ...], "Fix"] = field(default_factory=dict)

    def release(self) -> None:
        self.choice = self.log = self.replay = None
        self.fixes = {}


@st.cache_resource(scope="session", on_release=_Held.release, show_spinner=False)
def _held() -> _Held:
    return _Held()


def choice() -> Choice:
    chosen: Choice = st.session_state.get("replay_choice", Choice())
    return chosen


def propose(proposed: Choice) -> None:
    """The open log stays until this one has been read."""
    st.session_state["replay_proposal"] = proposed
    forget_refusal()


def refusal() -> str | None:
    """Why the log that was last chosen cannot be replayed."""
    message: str | None = st.session_state.get("replay_refusal")
    return message


def forget_refusal() -> None:
    st.session_state.pop("replay_refusal", None)


def take_proposal() -> None:
    state = st.session_state
    if (proposed := state.get("replay_proposal")) is None:
        return
    # A rerun in the middle of a read must find the proposal again, so only an outcome clears it.
    try:
        _log_for(proposed)
    except InputError as error:
        state["replay_refusal"] = str(error)
    else:
        state["replay_choice"] = proposed
    del state["replay_proposal"]


def current_replay(options: ReplayOptions) -> Replay:
    held, log, card = _held(), _log_for(choice()), price_book().card
    if held.replay is None or (held.replay.options, held.replay.rate_card) != (options, card):
        with _progress_bar() as progress:
            held.replay, held.fixes = run_replay(log, options, card, progress), {}
    return held.replay


def known_fix(ranks: tuple[int, ...]) -> "Fix | None":
    return _held().fixes.get(ranks)


def run_fix(replay: Replay, ranks: tuple[int, ...]) -> "Fix":
    with st.spinner("Replaying with the fix…", show_time=True), _progress_bar() as progress:
        fix = _held().fixes[ranks] = replay.with_fix(*ranks, progress=progress)
    return fix


def _log_for(wanted: Choice) -> ReplayLog:
    held = _held()
    if held.log is None or held.choice != wanted:
        with _progress_bar() as progress:
            if wanted.logs:
                log = open_log(logs_session.logs_for(wanted.logs), progress)
            else:
                files = wanted.uploads or ((DEMO_LOG.name, DEMO_LOG.read_bytes()),)
                log = open_log(opened(files), progress)
        held.release()
        held.choice, held.log = wanted, log
    return held.log


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    bar, last_shown = st.empty(), monotonic()

    def show(share: float, step: str) -> None:
        nonlocal last_shown
        if monotonic() - last_shown > _SECONDS_BETWEEN_UPDATES:
            bar.progress(share, f"{step}…")
            last_shown = monotonic()

    try:
        yield show
    finally:
        bar.empty()
