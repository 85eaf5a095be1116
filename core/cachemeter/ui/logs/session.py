"""The logs that one visitor has open, and what they were loaded from."""

import gc
from dataclasses import dataclass, field, replace
from typing import Literal

import streamlit as st

from cachemeter.api import served
from cachemeter.common.errors import InputError
from cachemeter.common.files import DATA_DIR
from cachemeter.logs.explorer import Logs
from cachemeter.logs.load import load_logs
from cachemeter.logs.loading.files import Sources
from cachemeter.logs.loading.options import LoadOptions
from cachemeter.pricing.rate_card import RateCard
from cachemeter.ui.prices import price_book
from cachemeter.ui.uploads import Files, opened

DEMO_LOG = DATA_DIR / "demo" / "gateway.jsonl.gz"


@dataclass(frozen=True)
class Choice:
    """Enough to load the logs again, after a dropped connection or a change of prices."""

    kind: Literal["uploads", "demo", "served"]
    uploads: Files = ()
    options: LoadOptions = field(default_factory=LoadOptions)

    def with_options(self, **changes: object) -> "Choice":
        return replace(self, options=self.options.model_copy(update=changes))


@dataclass
class _Open:
    logs: Logs | None = None
    loaded_from: tuple[Choice, RateCard] | None = None

    def release(self) -> None:
        self.logs = self.loaded_from = None
        gc.collect()


@st.cache_resource(scope="session", on_release=_Open.release, show_spinner=False)
def _open() -> _Open:
    """Streamlit releases this as the visitor leaves; session state lingers for minutes."""
    return _Open()


def served_choice() -> Choice | None:
    logs = served.current().logs
    return Choice("served", options=logs.store.options) if logs else None


def current_choice() -> Choice | None:
    choice: Choice | None = st.session_state.get("log_choice", served_choice())
    return choice


def propose(choice: Choice) -> None:
    """Try these next. The open logs stay until they load."""
    st.session_state["log_proposal"] = choice


def proposal() -> Choice | None:
    choice: Choice | None = st.session_state.get("log_proposal")
    return choice


def withdraw() -> None:
    st.session_state.pop("log_proposal", None)
    st.session_state.pop("log_failure", None)


def close_logs() -> None:
    withdraw()
    st.session_state["log_choice"] = None
    _open().release()


def try_proposal() -> InputError | None:
    """Why the proposed logs do not load. Once they do, they are the current choice."""
    state = st.session_state
    if (choice := proposal()) is None:
        return None
    attempt = (choice, price_book().card)
    if state.get("log_failure", (None,))[0] != attempt:
        try:
            logs_for(choice)
        except InputError as error:
            # Its traceback would keep the failed load alive.
            error.__context__ = None
            state["log_failure"] = (attempt, error.with_traceback(None))
        else:
            state["log_choice"] = choice
            withdraw()
            return None
    failure: InputError = state["log_failure"][1]
    return failure


def logs_for(choice: Choice) -> Logs:
    held, card, shared = _open(), price_book().card, served.current()
    if held.logs is None or held.loaded_from != (choice, card):
        is_shared = choice == served_choice() and card == shared.book.card
        logs = shared.logs if is_shared and shared.logs else _load(choice, card)
        held.release()
        held.logs, held.loaded_from = logs, (choice, card)
    return held.logs


def _load(choice: Choice, card: RateCard) -> Logs:
    shared = served.current().logs
    sources: Sources = opened(choice.uploads)
    if choice.kind == "demo":
        sources = opened(((DEMO_LOG.name, DEMO_LOG.read_bytes()),))
    elif choice.kind == "served" and shared:
        sources = shared.store.found
    bar = st.empty()

    def show(share: float, step: str) -> None:
        bar.progress(share, f"{step}…")

    try:
        return load_logs(sources, rate_card=card, mapping=choice.options, progress=show)
    finally:
        bar.empty()
