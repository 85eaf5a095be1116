"""Fitting the network to the examples."""

from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss

from cachemeter.prompts.values.network import sentence_starts, tokens_of
from training.examples import documentation, gibberish, shuffled_together, unmarked
from training.meanings import meanings_of
from training.model import WIDTH, Network
from training.token_table import TokenTable

_BATCH_CHARACTERS = 4000
_COMMON = 4  # A word in this many examples gets a row of its own.
_PARAGRAPHS, _GIBBERISH = 2500, 800  # constants added to each epoch
_LEARNING_RATE, _WEIGHT_DECAY = 5e-3, 0.05
_TOKEN_WEIGHT = 2
_NUDGE = 0.8


class Batch(NamedTuple):
    words: Tensor
    shapes: Tensor
    lengths: Tensor
    """Of each sentence, in tokens."""
    live_sentences: Tensor
    live_tokens: Tensor


def batch_of(marked: str, table: TokenTable) -> Batch:
    text, is_live = unmarked(marked)
    tokens = tokens_of(text)
    ends = table.characters[tokens].cumsum()
    firsts = np.minimum(ends - table.characters[tokens] + table.is_spaced[tokens], len(text) - 1)
    live = np.take(is_live, firsts) | np.take(is_live, ends - 1)
    starts = sentence_starts(tokens, vars(table))
    return Batch(
        torch.tensor(table.word_of[tokens]),
        torch.tensor(table.shape_of[tokens]),
        torch.tensor(np.diff(starts, append=len(tokens))),
        torch.tensor(np.maximum.reduceat(live, starts)).float(),
        torch.tensor(live).float(),
    )


def fitted(examples: list[str], table: TokenTable, epochs: int) -> Network:
    torch.manual_seed(0)
    random, paragraphs = Random(0), documentation()
    counts = np.zeros(len(table.words), int)
    for example in examples:
        counts[table.word_of[tokens_of(unmarked(example)[0])]] += 1
    meanings = torch.tensor(meanings_of(table.words))
    network = Network(meanings, torch.tensor(counts >= _COMMON), table.shape_of.max() + 1)
    texts: list[str] = []
    for _ in range(epochs):
        constants = random.choices(paragraphs, k=_PARAGRAPHS)
        constants += [gibberish(examples, random) for _ in range(_GIBBERISH)]
        texts += shuffled_together(examples + constants, random, _BATCH_CHARACTERS)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, total_steps=len(texts), pct_start=0.1
    )
    for text in texts:
        optimiser.zero_grad()
        batch = batch_of(text, table)
        still = torch.zeros(len(batch.words), WIDTH, requires_grad=True)
        _loss(network, batch, still).backward()
        _loss(network, batch, _worst_nudge(still.grad, batch.lengths)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
    network.eval()
    return network


def _worst_nudge(slopes: Tensor, lengths: Tensor) -> Tensor:
    """The small change to each sentence that misleads most, to be withstood as well."""
    sizes = torch.segment_reduce(slopes.square().sum(dim=1), "mean", lengths=lengths).sqrt()
    return _NUDGE * slopes / (sizes.repeat_interleave(lengths)[:, None] + 1e-12)


def _loss(network: Network, batch: Batch, nudge: Tensor) -> Tensor:
    screen, sentences, tokens = network(batch.words, batch.shapes, batch.lengths, nudge)
    # Some labels are wrong, so none is taken as certain.
    likely = 0.002 + 0.98 * batch.live_sentences
    return (
        log_loss(screen, likely)
        + log_loss(sentences, likely)
        + _TOKEN_WEIGHT * log_loss(tokens, batch.live_tokens)
    )
