"""A report as one HTML file that opens offline and runs no script."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import pandas as pd
import vl_convert

from cachemeter.reports.drawing import Drawing
from cachemeter.reports.table import Table

CHART_WIDTH = 720
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2733; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.2rem; }
img { max-width: 100%; }
dl { display: flex; flex-wrap: wrap; gap: .8rem; }
dl div { border: 1px solid #d9dee4; border-radius: .5rem; padding: .6rem 1rem; }
dt { color: #56616e; font-size: .85rem; }
dd { margin: 0; font-size: 1.4rem; }
table { border-collapse: collapse; display: block; overflow-x: auto;
        font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #d9dee4; text-align: right; }
th:first-child, td:first-child { text-align: left; }
"""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Figures:
    """Headline figures, already formatted, by label."""

    values: dict[str, str]


Block = str | list[str] | Heading | Figures | Drawing | Table


def html_report(title: str, blocks: Iterable[Block]) -> str:
    """Text becomes a paragraph and a list of texts a list. Everything is escaped."""
    body = "\n".join(map(_render, blocks))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title>
<style>{_STYLE}</style>
<h1>{escape(title)}</h1>
{body}
</html>
"""


def _render(block: Block) -> str:
    match block:
        case str():
            return f"<p>{escape(block)}</p>"
        case list():
            return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in block)}</ul>"
        case Heading(text, level):
            return f"<h{level}>{escape(text)}</h{level}>"
        case Figures(values):
            pairs = (f"<dt>{escape(name)}</dt><dd>{escape(v)}</dd>" for name, v in values.items())
            return f"<dl>{''.join(f'<div>{pair}</div>' for pair in pairs)}</dl>"
        case Drawing(layout, datasets, description):
            spec = layout | {"datasets": datasets, "width": CHART_WIDTH}
            svg = b64encode(
                vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()
            ).decode()
            return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{svg}">'
        case Table():
            return pd.DataFrame(block.rows, columns=block.headers).to_html(index=False, border=0)
