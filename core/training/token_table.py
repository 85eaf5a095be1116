"""What is known of each o200k token before any training: its word, its shape and its size."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cachemeter.prompts.values.network import tokenizer

_LONGEST_NUMBER_KEPT = 1
_CASES = (str.islower, str.istitle, str.isupper, str.isdigit)
_LINE_END, _STOP = re.compile(r"[\n。！？।]"), re.compile(r"[.!?]['\")*]*$")


@dataclass(frozen=True)
class TokenTable:
    words: list[str]
    word_of: NDArray[np.int64]
    """Tokens that differ only in case or spacing share a word."""
    shape_of: NDArray[np.int64]
    characters: NDArray[np.int64]
    """How many characters begin in the token."""
    is_spaced: NDArray[np.bool_]
    is_line_end: NDArray[np.bool_]
    is_stop: NDArray[np.bool_]


def token_table() -> TokenTable:
    encoding = tokenizer()
    tokens = [encoding.decode_bytes([token]) for token in range(encoding.eot_token - 1)]
    texts = [token.decode(errors="replace") for token in tokens]
    words, word_of = np.unique([_word(text) for text in texts], return_inverse=True)
    return TokenTable(
        words.tolist(),
        word_of,
        np.unique([_shape(text) for text in texts], return_inverse=True)[1],
        np.array([sum(byte & 0xC0 != 0x80 for byte in token) for token in tokens]),
        np.array([text.startswith(" ") for text in texts]),
        np.array([bool(_LINE_END.search(text)) for text in texts]),
        np.array([bool(_STOP.search(text)) for text in texts]),
    )


def _word(text: str) -> str:
    word = text.strip().lower()
    if word.isdecimal() and len(word) > _LONGEST_NUMBER_KEPT:
        # People choose round figures; which uneven figure a program counted tells nothing.
        is_round = len(word.rstrip("0")) <= 1 or word in ("12", "15", "24", "25", "99", "250")
        return word if is_round or word in ("199", "201", "202") else "473"[-len(word) :]
    return word


def _shape(text: str) -> str:
    core = text.strip()
    case = next((test.__name__ for test in _CASES if test(core)), core.isalpha())
    opening = "space" if text.startswith(" ") else "joined" if core[:1].isalnum() else "mark"
    return f"{opening} {case} {min(text.count(chr(10)), 2)} {min(len(core), 3)}"
