"""The request bodies in pasted curl commands. Headers, and so API keys, are left behind."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

_START = re.compile(r"[\s\ufeff]*+(?:(?:```|#)[^\n]*+\s*+){0,3}(?:\$ )?curl(?:\.exe)?\s")
_PIECE = re.compile(
    r"""'(?P<single>[^']*+)'|\$'(?P<ansi>(?:[^'\\]++|\\.)*+)'"""
    r"""|"(?P<double>(?:[^"\\]++|\\.)*+)"|\\(?P<escaped>[^\r\n])|(?P<bare>[^\s'"\\$]++|\$)""",
    re.DOTALL,
)
_DATA_FLAG = re.compile(r"\s(?:-d|--data(?:-raw|-binary)?|--json)(?:[\s=]|\\\r?\n)*+(?=['\"$@{])")
_HEREDOC = re.compile(r"""@-[^<]{0,2000}<<-?\s*+['"]?(\w++)['"]?[^\n]*+\n(.*?)\n\s?\1\b""", re.S)
_MODEL_IN_URL = re.compile(
    r"/models/(?P<model>[\w.-]++):(?:streamG|g)enerateContent|/model/(?P<modelId>[^/\s]++)/converse"
)
_C_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Data(NamedTuple):
    """What one command posts, and where that starts in the pasted text."""

    text: str
    offset: int


def posted_data(text: str) -> Iterator[Data]:
    position = 0
    while _START.match(text) and (flag := _DATA_FLAG.search(text, position)):
        if heredoc := _HEREDOC.match(text, flag.end()):
            position = heredoc.end()
            yield Data(heredoc[2], heredoc.start(2))
            continue
        pieces, position = [], flag.end()
        while piece := _PIECE.match(text, position):
            pieces.append(_unquoted(piece))
            position = piece.end()
        yield Data("".join(pieces), flag.end())


def models_in_urls(text: str) -> list[dict[str, str]]:
    """Gemini and Bedrock name the model in the address. Each comes back as a body's field."""
    return [{str(m.lastgroup): unquote(m[m.lastindex or 0])} for m in _MODEL_IN_URL.finditer(text)]


def _unquoted(piece: re.Match[str]) -> str:
    inner = piece[piece.lastindex or 0]
    if piece.lastgroup == "double":
        return re.sub(r'\\(?:(["\\$`])|\n)', r"\1", inner)
    if piece.lastgroup == "ansi":
        return re.sub(r"\\([\\'\"nrt])", lambda found: _C_ESCAPES.get(found[1], found[1]), inner)
    return inner
