"""A prompt in colour, and texts side by side, as HTML in which the prompt is only ever text.

Each meaning has its own underline or pattern as well as its colour. Long stretches are
shortened, so the size of the page does not grow with the size of the prompt.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from html import escape

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.colouring import Fate, Stretch
from cachemeter.prompts.text.alignment import differences
from cachemeter.prompts.text.spans import Span
from cachemeter.prompts.tokens import without_surrogates
from cachemeter.reports.theme import GREEN, GREY, ORANGE, VERMILION

_SHOWN_WHOLE_CHARACTERS = 30_000
_LONG_STRETCH_CHARACTERS = 1_200
_MAX_STRETCHES = 400
_MAX_ROWS, _MAX_IN_A_ROW = 30, 12
_CONTEXT_CHARACTERS = 90
_INVISIBLE = re.compile(
    r"[^\S \n]|[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]|(?<! ) ++(?=[\r\n]|\Z)"
)
_SYMBOLS = {"\r": "␍", "\t": "⇥", " ": "·"}
_CLASSES = {
    Fate.REUSED: "reused",
    Fate.PER_REQUEST: "value",
    Fate.WASTED: "wasted",
    Fate.NEW: "new",
}
# Apart from the HTML, since a browser restyles the whole page for each new sheet.
STYLE = f"""<style>
.cm-text {{ font: 0.82rem/1.6 "Source Code Pro", monospace; white-space: pre-wrap;
  overflow-wrap: anywhere }}
.cm-box {{ max-height: 36rem; overflow: auto; border: 1px solid {GREY}55; border-radius: 0.5rem;
  padding: 0.75rem }}
.cm-key {{ display: flex; flex-wrap: wrap; gap: 0.3rem 0.6rem; margin-bottom: 0.5rem;
  font-size: 0.85rem }}
.cm-key span {{ padding: 0 0.4rem }}
.cm-reused {{ background: {GREEN}38 }}
.cm-value {{ background: {VERMILION}55; font-weight: 700; outline: 1.5px solid {VERMILION};
  border-radius: 2px }}
.cm-wasted {{ background: {ORANGE}24; text-decoration: underline dotted {ORANGE};
  text-underline-offset: 0.25em }}
.cm-new {{ font-style: italic; opacity: 0.8 }}
.cm-note {{ display: block; font: 600 0.75rem/2 sans-serif; opacity: 0.7 }}
.cm-box del {{ background: {VERMILION}38 }}
.cm-box ins {{ background: {GREEN}38 }}
.cm-box table {{ width: 100%; table-layout: fixed; border-collapse: collapse }}
.cm-box th, .cm-box td {{ width: 16rem; padding: 0.4rem 0.6rem; text-align: left;
  vertical-align: top; border-bottom: 1px solid {GREY}44 }}
</style>"""


def coloured(prompt: Prompt, stretches: Sequence[Stretch]) -> str:
    key = "".join(f'<span class="cm-{name}">{fate}</span>' for fate, name in _CLASSES.items())
    is_long = len(prompt.text) > _SHOWN_WHOLE_CHARACTERS
    parts, heading = [], -1
    for count, (index, start, end, fate) in enumerate(_by_segment(prompt, stretches)):
        if count == _MAX_STRETCHES:
            parts.append(_note(f"… {len(prompt.text) - start:,} more characters"))
            break
        segment = prompt.segments[index]
        if index != heading and segment.path:
            parts.append(
                _note(
                    segment.path
                    if segment.role in segment.path
                    else f"{segment.path} · {segment.role}"
                )
            )
        heading = index
        text = prompt.text[start:end]
        shown = (
            _shortened(text, fate is Fate.PER_REQUEST)
            if is_long
            else _html(text, fate is Fate.PER_REQUEST)
        )
        parts.append(f'<span class="cm-{_CLASSES[fate]}" title="{fate}">{shown}</span>')
        if segment.marked and end == prompt.end_of(index):
            parts.append(_note("▲ cache marker"))
    return f'<div class="cm-key">{key}</div>{_box("".join(parts), "cm-text")}'


def side_by_side(names: Sequence[str], texts: Sequence[str], *, is_edit: bool = False) -> str:
    """A row for each difference. An edit is two texts: what was taken out, and what was put in."""
    sides = differences(texts)
    tags = ["del", "ins"] if is_edit else ['span class="cm-value"'] * len(texts)
    groups = _neighbours(sides[0])
    rows = [
        "".join(_cell(*column, group) for column in zip(texts, sides, tags, strict=True))
        for group in groups[:_MAX_ROWS]
    ]
    head = "".join(f"<th>{escape(name)}</th>" for name in names)
    table = "".join(f"<tr>{row}</tr>" for row in (head, *rows))
    left_out = sum(map(len, groups[_MAX_ROWS:]))
    ending = f"… {left_out:,} more differences" if left_out else "" if rows else "No differences."
    return _box(f"<table>{table}</table>{_note(ending)}")


def _by_segment(
    prompt: Prompt, stretches: Sequence[Stretch]
) -> Iterator[tuple[int, int, int, Fate]]:
    for start, end, fate in stretches:
        for index in range(prompt.index_at(start), prompt.index_at(end - 1) + 1):
            left, right = max(start, prompt.starts[index]), min(end, prompt.end_of(index))
            if left < right:
                yield index, left, right, fate


def _neighbours(spans: Sequence[Span]) -> list[range]:
    """The differences in rows, those that are close together in one."""
    rows: list[range] = []
    for index, (start, _) in enumerate(spans):
        is_close = index > 0 and start - spans[index - 1][1] <= 2 * _CONTEXT_CHARACTERS
        if is_close and len(rows[-1]) < _MAX_IN_A_ROW:
            rows[-1] = range(rows[-1].start, index + 1)
        else:
            rows.append(range(index, index + 1))
    return rows


def _cell(text: str, spans: Sequence[Span], tag: str, row: range) -> str:
    position = max(0, spans[row[0]][0] - _CONTEXT_CHARACTERS)
    parts = ["…" * (position > 0)]
    for start, end in spans[row.start : row.stop]:
        middle = _shortened(text[start:end], reveal=True)
        marked = f"<{tag}>{middle}</{tag.split()[0]}>" if middle else "<b>‸</b>"
        parts += [_html(text[position:start]), marked]
        position = end
    end = position + _CONTEXT_CHARACTERS
    parts += [_html(text[position:end]), "…" * (end < len(text))]
    return f'<td class="cm-text">{"".join(parts)}</td>'


def _shortened(text: str, reveal: bool) -> str:
    half = _LONG_STRETCH_CHARACTERS // 2
    if len(text) <= 3 * half:
        return _html(text, reveal)
    gap = _note(f"… {len(text) - 2 * half:,} characters …")
    return _html(text[:half], reveal) + gap + _html(text[-half:], reveal)


def visible(text: str) -> str:
    """With a symbol for each character that would not otherwise show."""
    shown = _INVISIBLE.sub(lambda found: "".join(map(_symbol, found[0])), without_surrogates(text))
    return shown if shown.strip() else shown.replace("\n", "↵\n")


def _symbol(character: str) -> str:
    base = "◌" + character if unicodedata.combining(character) else ""
    return _SYMBOLS.get(character) or f"⟨{base}U+{ord(character):04X}⟩"


def _html(text: str, reveal: bool = False) -> str:
    shown = visible(text) if reveal else without_surrogates(text).replace("\r\n", "\n")
    # As an entity, a line end survives the tidying of indentation that a page may apply.
    return escape(shown).replace("\n", "&#10;")


def _note(text: str) -> str:
    return f'<span class="cm-note">{_html(text)}</span>' if text else ""


def _box(content: str, extra_class: str = "") -> str:
    return f'<div class="cm-box {extra_class}" tabindex="0">{content}</div>'
