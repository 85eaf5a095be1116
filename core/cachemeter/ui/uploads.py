"""Uploads, copied out of their widget so that they outlast it."""

import io
from collections.abc import Callable
from typing import Any

import streamlit as st

Files = tuple[tuple[str, bytes], ...]
"""Each file's name and content."""


def take_uploads(label: str, key: str, take: Callable[[Files], None], **options: Any) -> None:
    state = st.session_state
    taken = state.get(f"{key}_taken", 0)

    def hand_over() -> None:
        # A new key empties the uploader.
        state[f"{key}_taken"] = taken + 1
        if files := tuple((file.name, file.getvalue()) for file in state[f"{key}_{taken}"]):
            take(files)

    options = {"accept_multiple_files": True} | options
    st.file_uploader(label, key=f"{key}_{taken}", on_change=hand_over, **options)


def opened(files: Files) -> list[io.BytesIO]:
    streams = [io.BytesIO(data) for _, data in files]
    for stream, (name, _) in zip(streams, files, strict=True):
        stream.name = name
    return streams
