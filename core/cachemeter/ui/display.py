"""Showing results and errors so that users' text stays text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from cachemeter.common.errors import InputError

DEMO, EXAMPLE = "Synthetic demo", "Example"

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji and arrows after it has undone the escapes. A word joiner stops it.
_FOUND_ANYWAY = re.compile(
    r"(?<=www)(?=\.)|(?<=[:@])(?=\S)(?!\d\d\b)|(?<=-)(?=[->])|(?<=[<>])(?=[-=])", re.I
)


def plain(text: str) -> str:
    """Text for anything that renders Markdown: labels, captions, metrics, alerts and help."""
    printable = " ".join(text.encode(errors="replace").decode().split())
    return _PUNCTUATION.sub(r"\\\g<0>", _FOUND_ANYWAY.sub("\u2060", printable))


def label_answers(label: str | None) -> None:
    """For the rest of this run, say that the data is not the visitor's own."""
    st.session_state["answer_label"] = label


def answer_label() -> str | None:
    label: str | None = st.session_state.get("answer_label")
    return label


def answer(sentence: str) -> None:
    """The sentence that a page leads with."""
    label = answer_label()
    st.subheader(plain(f"{label}: {sentence}" if label else sentence), anchor=False)


def refuse(message: str, way_back: str, on_click: Callable[[], None] | None = None) -> NoReturn:
    """End the run, because earlier results under this error would pass for the refused data's."""
    with errors_shown(stop=False):
        raise InputError(message)
    st.button(plain(way_back), icon=":material/undo:", key="way_back", on_click=on_click)
    st.stop()


def heading(text: str) -> None:
    st.markdown(f"**{plain(text)}**")


def figures(values: Mapping[str, str]) -> None:
    with st.container(horizontal=True, gap="medium"):
        for label, value in values.items():
            st.metric(label, plain(value), width="content")


def captions(notes: Iterable[str]) -> None:
    if lines := [plain(note) for note in notes]:
        st.caption("  \n".join(lines))


@contextmanager
def errors_shown(*, stop: bool = True) -> Iterator[None]:
    """Show bad input as one message and, by default, end the run there."""
    try:
        yield
    except InputError as error:
        st.error(plain(str(error).replace("`", "")), icon=":material/error:")
        if stop:
            st.stop()
