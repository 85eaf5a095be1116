"""Counting tokens offline, in the model's own encoding where one is public."""

import base64
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import toktok

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.files import MIB, StrPath, read_text

_BUILT_IN = ("o200k_base", "o200k_harmony", "cl100k_base")
_STAND_IN = "o200k_base"
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_VOCABULARY_BYTES = 64 * MIB
# A vocabulary file has no rule for cutting text into words. Qwen and Llama 3 share this one,
# but for the number of digits in a word.
_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,%d}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# tiktoken's pattern runs out of stack on a very long word, so it reads this much at a time.
_CHUNK = re.compile(r"(?s).{1,20000}(?:\Z|(?<=\S)(?= ))|.{1,20000}")


@dataclass(frozen=True)
class TokenCounter:
    """Special-token strings count as the text they are, and a lone surrogate as U+FFFD."""

    encoding: str
    is_stand_in: bool
    """True unless the encoding is known to be the model's own."""
    _encode: Callable[[str], list[int]]
    _count: Callable[[Sequence[str]], list[int]]

    def count(self, text: str) -> int:
        return self.count_each([text])[0]

    def count_each(self, texts: Sequence[str]) -> list[int]:
        try:
            return self._count(texts)
        except UnicodeEncodeError:
            return self._count([without_surrogates(text) for text in texts])

    def encode(self, text: str) -> list[int]:
        try:
            return self._encode(text)
        except UnicodeEncodeError:
            return self._encode(without_surrogates(text))


def counter_for(model: str | None, vocabulary: StrPath | None = None) -> TokenCounter:
    """`vocabulary` is a file in tiktoken's format, which is taken to be the model's own."""
    if vocabulary is not None:
        return _from_file(vocabulary)
    name = (model or "").lower().rpartition("/")[2]
    if "qwen" in name:
        return _built_in("qwen3.5", is_stand_in="qwen3.5" not in name)
    from tiktoken.model import encoding_name_for_model

    try:
        own = encoding_name_for_model(name)
    except KeyError:
        own = None
    return _built_in(own, False) if own in _BUILT_IN else _built_in(_STAND_IN, True)


def without_surrogates(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def _built_in(encoding: Any, is_stand_in: bool) -> TokenCounter:
    return TokenCounter(
        encoding,
        is_stand_in,
        lambda text: toktok._encoding(encoding).encode_ordinary(text),
        # Starting threads costs more than counting a few texts.
        lambda texts: toktok.batch_count(texts, encoding, threads=int(len(texts) < 1_000)),
    )


def _from_file(path: StrPath) -> TokenCounter:
    import tiktoken

    # tiktoken's own loader would fetch a URL, and keeps a copy of what it reads.
    lines = read_text(path, _MAX_VOCABULARY_BYTES).splitlines()
    try:
        pairs = (line.split() for line in lines if line.strip())
        ranks = {base64.b64decode(token, validate=True): int(rank) for token, rank in pairs}
    except ValueError:
        ranks = {}
    has_every_byte = all(bytes([byte]) in ranks for byte in range(256))
    if not has_every_byte or len({r for r in ranks.values() if 0 <= r < 2**31}) != len(ranks):
        raise InputError(
            f"{quoted(path, limit=200)} is not a tiktoken vocabulary: that has a line for "
            "each token, single bytes included, with its base64 and its own rank."
        )
    words = _WORDS % (3 if b"10" in ranks else 1)
    name = Path(path).name
    encoding = tiktoken.Encoding(name, pat_str=words, mergeable_ranks=ranks, special_tokens={})

    def encode(text: str) -> list[int]:
        return [token for part in _CHUNK.findall(text) for token in encoding.encode_ordinary(part)]

    return TokenCounter(name, False, encode, lambda texts: [len(encode(text)) for text in texts])
