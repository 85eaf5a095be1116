"""A starting vector for each word, so that the network generalises to words it never saw."""

from typing import get_args

import numpy as np
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from cachemeter.prompts.values.vocabulary import Sense, senses_in

# Apache-2.0. It places a word near its translations, so examples in one language teach the rest.
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_COMPONENTS = 256
_SENSE_WEIGHT = 5


def meanings_of(words: list[str]) -> NDArray[np.float32]:
    """A row for each word: its pretrained embedding, then its senses in data/vocabulary."""
    names = get_args(Sense)
    senses = np.array([[name in found for name in names] for found in map(senses_in, words)])
    return np.hstack([_embeddings(words), senses * _SENSE_WEIGHT]).astype(np.float32)


def _embeddings(words: list[str]) -> NDArray[np.float32]:
    table = AutoModel.from_pretrained(ENCODER).get_input_embeddings().weight.detach().numpy()
    spellings = AutoTokenizer.from_pretrained(ENCODER)(words).input_ids
    vectors = np.stack([table[pieces[1:-1] or pieces].mean(axis=0) for pieces in spellings])
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    # Half whitened: the minor components hold the grammar that the main ones leave out.
    kept = vectors @ (axes / np.abs(variances) ** 0.25)[:, -_COMPONENTS:]
    return np.asarray(kept / kept.std())
