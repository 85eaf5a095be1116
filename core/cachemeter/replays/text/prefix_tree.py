"""A radix tree of prompts. Its nodes serve as blocks that end exactly where prompts part."""

from collections.abc import Iterable, Sequence

import numpy as np

from cachemeter.replays.blocks import Blocks
from cachemeter.replays.text.pieces import PieceSymbols, Symbols
from cachemeter.replays.traffic import Integers, offsets_of

ROOT = 0


class PrefixTree:
    """A node is a number. A split adds a node above, so a number always ends at the same token."""

    def __init__(self) -> None:
        self._roots: dict[str, int] = {}
        self._parents = [ROOT]
        self._edges: list[Symbols] = [np.empty(0, np.int32)]
        self._children: dict[tuple[int, int], int] = {}
        self._after_piece: dict[tuple[int, int], int] = {}
        self.tokens = [0]
        """From the start of the prompt to the end of each node."""
        self.whole_piece_tokens = [0]
        """The same, up to the end of the last whole piece."""

    def add(self, pieces: Iterable[int], symbols: PieceSymbols) -> int:
        """The node at which this prompt ends. Each encoding has a branch of its own."""
        if symbols.encoding not in self._roots:
            branch = np.array([-1 - len(self._roots)], np.int32)
            self._roots[symbols.encoding] = self._attach(ROOT, branch, 0)
        node = self._roots[symbols.encoding]
        for piece in pieces:
            step = (node, piece)
            node = self._after_piece.get(step) or self._insert(node, symbols[piece])
            self._after_piece[step] = node
        return node

    def _insert(self, node: int, symbols: Symbols) -> int:
        piece_start = self.tokens[node]
        while len(symbols):
            child = self._children.get((node, int(symbols[0])))
            if child is None:
                leaf = self._attach(node, symbols, piece_start)
                self.whole_piece_tokens[leaf] = self.tokens[leaf]
                return leaf
            edge = self._edges[child]
            length = min(len(edge), len(symbols))
            differs = edge[:length] != symbols[:length]
            # Every piece ends with the same symbol, so neither can be a mere prefix of the other.
            shared = int(differs.argmax()) or length
            if shared < len(edge):
                upper = self._attach(node, edge[:shared], piece_start)
                self._parents[child], self._edges[child] = upper, edge[shared:]
                self._children[upper, int(edge[shared])] = child
                child = upper
            node, symbols = child, symbols[shared:]
        return node

    def _attach(self, parent: int, edge: Symbols, piece_start: int) -> int:
        node = self._children[parent, int(edge[0])] = len(self._parents)
        self._parents.append(parent)
        self._edges.append(edge)
        self.tokens.append(self.tokens[parent] + int(np.count_nonzero(edge >= 0)))
        self.whole_piece_tokens.append(piece_start)
        return node

    def paths(self, ends: Sequence[int]) -> Blocks:
        """For each prompt, the nodes from the root down to its end."""
        parents = np.array(self._parents)
        prompts, nodes = np.arange(len(ends)), np.array(ends, np.int64)
        lengths = np.zeros(len(ends), np.int64)
        steps: list[tuple[Integers, Integers]] = []
        while (below_root := nodes != ROOT).any():
            prompts, nodes = prompts[below_root], nodes[below_root]
            steps.append((prompts, nodes))
            lengths[prompts] += 1
            nodes = parents[nodes]
        offsets = offsets_of(lengths)
        ids = np.empty(offsets[-1], np.int64)
        for height, (prompts, nodes) in enumerate(steps, 1):
            ids[offsets[prompts + 1] - height] = nodes
        return Blocks(ids, offsets)
