"""The network in PyTorch. `cachemeter.prompts.values.network` runs the same sums in NumPy."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cachemeter.prompts.values.network import DILATIONS

WIDTH = 64
_DROPOUT = 0.1
_NOISE = 0.2
# Hiding a word's own row, or the whole word, keeps the network from learning examples by heart.
_OWN_ROW_HIDDEN, _WORD_HIDDEN = 0.3, 0.05


class Network(nn.Module):
    def __init__(self, meanings: Tensor, is_common: Tensor, shapes: int) -> None:
        super().__init__()
        self.meanings = meanings
        self.own_row = is_common.cumsum(0) * is_common
        # The last column of a word or a shape is its vote in the screen.
        self.projection = nn.Linear(meanings.shape[1], WIDTH + 1)
        self.own = nn.Embedding(int(is_common.sum()) + 1, WIDTH + 1, padding_idx=0)
        self.shapes = nn.Embedding(shapes, WIDTH + 1)
        nn.init.zeros_(self.own.weight)
        nn.init.normal_(self.shapes.weight, std=0.2)
        self.layers = nn.ModuleDict(
            {
                **{f"mix_{dilation}": nn.Linear(3 * WIDTH, WIDTH) for dilation in DILATIONS},
                "token": nn.Linear(WIDTH, 1),
                "signs": nn.Linear(WIDTH, 2 * WIDTH),
                "summary": nn.Linear(2 * WIDTH, WIDTH),
                "sentence": nn.Linear(WIDTH, 1),
            }
        )
        self.screen_bias = nn.Parameter(torch.zeros(1))

    def word_vectors(self, words: Tensor) -> Tensor:
        meanings, rows = self.meanings[words], self.own_row[words]
        if not self.training:
            return self.projection(meanings) + self.own(rows)
        vectors = self.projection(meanings + _NOISE * torch.randn_like(meanings))
        vectors = vectors + self.own(rows * (torch.rand(len(rows)) > _OWN_ROW_HIDDEN))
        return vectors * (torch.rand(len(rows), 1) > _WORD_HIDDEN)

    def forward(
        self, words: Tensor, shapes: Tensor, lengths: Tensor, nudge: Tensor
    ) -> tuple[Tensor, ...]:
        """The screen's score and the full score of each sentence, and the score of each token."""
        states, votes = (self.word_vectors(words) + self.shapes(shapes)).split(WIDTH, dim=1)
        screen = torch.segment_reduce(votes, "sum", lengths=lengths) / lengths[:, None].sqrt()
        states = states + nudge
        for dilation in DILATIONS:
            scaled = self._dropped(functional.rms_norm(states, [WIDTH], eps=1e-5))
            padded = functional.pad(scaled, (0, 0, dilation, dilation))
            around = torch.cat([padded[: len(states)], scaled, padded[2 * dilation :]], dim=1)
            states = states + self.layers[f"mix_{dilation}"](around).relu()
        signs = torch.segment_reduce(self.layers["signs"](states).relu(), "max", lengths=lengths)
        sentences = self.layers["sentence"](self.layers["summary"](self._dropped(signs)).relu())
        return screen[:, 0] + self.screen_bias, sentences[:, 0], self.layers["token"](states)[:, 0]

    def _dropped(self, states: Tensor) -> Tensor:
        return functional.dropout(states, _DROPOUT, self.training)
