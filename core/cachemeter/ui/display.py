"""Showing results and errors so that users' text stays text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import streamlit as st

from cachemeter.common.errors import InputError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji and arrows after it has undone the escapes. A word joiner stops it.
_FOUND_ANYWAY = re.compile(
    r"(?<=www)(?=\.)|(?<=[:@])(?=\S)(?!\d\d\b)|(?<=-)(?=[->])|(?<=[<>])(?=[-=])", re.I
)


def plain(text: str) -> str:
    """Text for anything that renders Markdown: labels, captions, metrics, alerts and help."""
    printable = " ".join(text.encode(errors="replace").decode().split())
    return _PUNCTUATION.sub(r"\\\g<0>", _FOUND_ANYWAY.sub("\u2060", printable))


def answer(sentence: str) -> None:
    """The sentence that a page leads with."""
    st.subheader(plain(sentence), anchor=False)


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
