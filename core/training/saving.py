"""Writing the trained network as the small file that the product reads."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from training.model import WIDTH, Network
from training.token_table import TokenTable

_ROWS = 32_768


@torch.inference_mode()
def save(network: Network, table: TokenTable, path: Path) -> None:
    vectors, votes = network.word_vectors(torch.arange(len(table.words))).split(WIDTH, dim=1)
    shapes, shape_votes = network.shapes.weight.split(WIDTH, dim=1)
    rows, row_of = _commonest_rows(vectors, network.own_row > 0, table)
    step = rows.abs().max() / 127
    token_votes = votes[table.word_of, 0] + shape_votes[table.shape_of, 0]
    arrays = {
        "characters": table.characters.astype(np.uint8),
        "is_spaced": table.is_spaced,
        "is_line_end": table.is_line_end,
        "is_stop": table.is_stop,
        "row_of": row_of[table.word_of].numpy().astype(np.uint16),
        "shape_of": table.shape_of.astype(np.uint8),
        "rows": (rows / step).round().numpy().astype(np.int8),
        "row_step": step.numpy(),
        "shapes": shapes.numpy(),
        # Rounded, so that it compresses.
        "votes": ((token_votes * 16).round() / 16).numpy(),
        "screen_bias": network.screen_bias.numpy(),
        **{name: weights.t().numpy().copy() for name, weights in network.layers.named_parameters()},
    }
    np.savez_compressed(path, allow_pickle=False, **arrays)


def _commonest_rows(vectors: Tensor, is_common: Tensor, table: TokenTable) -> tuple[Tensor, Tensor]:
    """The rows of the commonest words, and for every word the nearest of them."""
    first_tokens = torch.tensor(np.unique(table.word_of, return_index=True)[1])
    rows = vectors[(first_tokens * ~is_common).argsort(stable=True)[:_ROWS]]
    return rows, torch.cat([torch.cdist(some, rows).argmin(dim=1) for some in vectors.split(2048)])
