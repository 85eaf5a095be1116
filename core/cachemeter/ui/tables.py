"""Tables of text. Unlike a data frame they paint at once, wrap, and can be selected and copied."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

import streamlit as st


def text_table(
    headers: Iterable[str], rows: Iterable[Sequence[str]], is_figure: Sequence[bool]
) -> None:
    """For a few rows whose order is part of the answer."""
    styles = [' class="cm-figure"' * figure for figure in is_figure]

    def line(tag: str, cells: Iterable[str]) -> str:
        pairs = zip(styles, cells, strict=True)
        return (
            f"<tr>{''.join(f'<{tag}{style}>{_html(cell)}</{tag}>' for style, cell in pairs)}</tr>"
        )

    body = "".join(line("td", row) for row in rows)
    table = f"<table><thead>{line('th', headers)}</thead><tbody>{body}</tbody></table>"
    # Focusable, so that a keyboard can scroll it sideways.
    st.html(f'<div class="cm-table" tabindex="0">{table}</div>')


def definitions(values: Mapping[str, str], heading: str = "") -> None:
    pairs = (f"<div><dt>{_html(name)}</dt><dd>{_html(v)}</dd></div>" for name, v in values.items())
    st.html(f'<b>{_html(heading)}</b><dl class="cm-pairs">{"".join(pairs)}</dl>')


def _html(text: str) -> str:
    return escape(text.encode(errors="replace").decode())
