"""Runs the small network that scores each sentence, and each token in it, as live or constant.

`core/training` trains it and writes its weights. Scores are log odds.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import toktok
from numpy.typing import NDArray

from cachemeter.common.files import DATA_DIR
from cachemeter.prompts.tokens import without_surrogates

WEIGHTS_FILE = DATA_DIR / "value_network.npz"
DILATIONS = (1, 2, 4, 8)
Indexes = NDArray[np.intp]
Scores = NDArray[np.float32]
Weights = Mapping[str, NDArray[Any]]

_LONGEST_SENTENCE = 48  # tokens
_SIGHT = sum(DILATIONS)  # tokens on either side that bear on a token's score
# Rows multiplied at a time. More would start threads, which are ten times slower on a busy machine.
_BLOCK = 32
_SLACK = 1.0


def tokenizer() -> Any:
    return toktok._encoding("o200k_base")


def tokens_of(text: str) -> Indexes:
    tokens = tokenizer().encode_to_numpy(without_surrogates(text), disallowed_special=())
    return np.asarray(tokens, np.intp)


@cache
def weights() -> Weights:
    with np.load(WEIGHTS_FILE) as file:
        return dict(file)


def sentence_starts(tokens: Indexes, table: Weights) -> Indexes:
    earlier, later = tokens[:-1], tokens[1:]
    ends = table["is_stop"].take(earlier) & table["is_spaced"].take(later)
    ends |= table["is_line_end"].take(earlier)
    starts = np.flatnonzero(np.concatenate([[True], ends]))
    # One line of minified JSON must not be judged as a whole.
    pieces = -(-np.diff(starts, append=len(tokens)) // _LONGEST_SENTENCE)
    return np.repeat(starts, pieces) + _ranges(pieces * 0, pieces) * _LONGEST_SENTENCE


def screen(tokens: Indexes, starts: Indexes) -> Scores:
    """A rough score for every sentence from its words alone, at a hundredth of the cost."""
    votes = np.add.reduceat(weights()["votes"].take(tokens), starts)
    lengths = np.diff(starts, append=len(tokens))
    return np.asarray(votes / np.sqrt(lengths) + weights()["screen_bias"], np.float32)


def score(tokens: Indexes, starts: Indexes, ends: Indexes) -> tuple[Scores, Indexes, Scores]:
    """For the sentences with these bounds, in order: their scores, tokens and tokens' scores."""
    firsts = np.maximum(starts - _SIGHT, np.concatenate([[0], ends[:-1] + _SIGHT]))
    counts = np.maximum(np.minimum(ends + _SIGHT, len(tokens)) - firsts, 0)
    seen = _ranges(firsts, counts)
    lengths = ends - starts
    own, cuts = _ranges(starts, lengths), lengths.cumsum() - lengths
    states = _read(tokens[seen])[seen.searchsorted(own)]
    signs = _rectified(np.maximum.reduceat(_layer("signs", states), cuts))
    wholes = _layer("sentence", _rectified(_layer("summary", signs)))[:, 0]
    each = _layer("token", states)[:, 0]
    # A heading takes its score from what it heads, but holds no token that looks like a value.
    return np.minimum(wholes, np.maximum.reduceat(each, cuts) + _SLACK), own, each


def _read(tokens: Indexes) -> Scores:
    table = weights()
    states: Scores = table["rows"][table["row_of"][tokens]] * table["row_step"]
    states += table["shapes"][table["shape_of"][tokens]]
    count, width = states.shape
    for dilation in DILATIONS:
        around = np.zeros((count, 3, width), np.float32)
        size = np.sqrt(np.einsum("ij,ij->i", states, states) / width + 1e-5)
        scaled = np.divide(states, size[:, None], out=around[:, 1])
        around[dilation:, 0], around[:-dilation, 2] = scaled[:-dilation], scaled[dilation:]
        states += _rectified(_layer(f"mix_{dilation}", around.reshape(count, -1)))
    return states


def _layer(name: str, inputs: Scores) -> Scores:
    matrix = weights()[f"{name}.weight"]
    outputs = np.empty((len(inputs), matrix.shape[1]), np.float32)
    whole = len(inputs) - len(inputs) % _BLOCK
    blocks = outputs[:whole].reshape(-1, _BLOCK, matrix.shape[1])
    np.matmul(inputs[:whole].reshape(-1, _BLOCK, len(matrix)), matrix, out=blocks)
    np.matmul(inputs[whole:], matrix, out=outputs[whole:])
    outputs += weights()[f"{name}.bias"]
    return outputs


def _rectified(values: Scores) -> Scores:
    return np.maximum(values, 0, out=values)


def _ranges(starts: Indexes, lengths: Indexes) -> Indexes:
    """These ranges, end to end."""
    shifts: Indexes = np.repeat(starts - lengths.cumsum() + lengths, lengths)
    return np.arange(len(shifts)) + shifts
