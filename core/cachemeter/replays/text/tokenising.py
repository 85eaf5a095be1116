"""From a log's prompts to the runs of tokens that they reuse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cachemeter.prompts.tokens import TokenCounter
from cachemeter.replays.blocks import Blocks, find_runs
from cachemeter.replays.reading.log import Progress
from cachemeter.replays.text.pieces import SETTING, Outline, Pieces, PieceSymbols
from cachemeter.replays.text.prefix_tree import PrefixTree
from cachemeter.replays.traffic import Integers, Labels, Reuse, Runs, Schedule, Traffic

_REQUESTS_PER_REPORT = 500


@dataclass(frozen=True)
class Tokenised:
    """Each prompt as a path through a prefix tree."""

    prompts: Sequence[Outline]
    paths: Blocks
    node_tokens: Integers
    node_whole_piece_tokens: Integers
    input_tokens: Integers
    marked_tokens: Integers
    counters: Sequence[TokenCounter]
    symbols: Sequence[PieceSymbols]
    """Like `counters`, by the code of the request's model."""
    has_uncounted: bool

    def reuse(self, traffic: Traffic, schedule: Schedule, block_size: int) -> Reuse:
        """Only whole blocks are kept, as in vLLM."""
        splittable = np.array([prompt.is_text for prompt in self.prompts])
        runs, _ = find_runs(self.paths, schedule)
        first_node = self.paths.offsets[runs.request]
        last_nodes = self.paths.ids[first_node + runs.end - 1]
        start = self.node_tokens[self.paths.ids[first_node + runs.start - 1]] * (runs.start > 0)
        end = self.node_tokens[last_nodes]
        return Reuse(
            traffic,
            schedule,
            Runs(runs.request, runs.previous, start - start % block_size, end - end % block_size),
            stored_tokens=self.input_tokens - self.input_tokens % block_size,
            block_size=block_size,
            marker_ends=np.where(
                splittable[runs.request], end, self.node_whole_piece_tokens[last_nodes]
            ),
            marked_tokens=self.marked_tokens,
            notes=tuple(self._notes()),
        )

    def _notes(self) -> Iterator[str]:
        kinds = {False: "the model's own encoding", True: "a stand-in for the model's own"}
        used = dict.fromkeys(f"{c.encoding}, {kinds[c.is_stand_in]}" for c in self.counters)
        yield f"Tokens are counted with {' and with '.join(used)}."
        if self.has_uncounted:
            yield "Images, files and encrypted reasoning are compared, but count for no tokens."


def tokenise(
    pieces: Pieces,
    prompts: Sequence[Outline],
    counters: Sequence[TokenCounter],
    models: Labels,
    progress: Progress,
) -> Tokenised:
    by_encoding = {counter.encoding: PieceSymbols(pieces, counter) for counter in counters}
    symbols = [by_encoding[counter.encoding] for counter in counters]
    tree = PrefixTree()
    ends, marked_ends = [], []
    for index, (prompt, model) in enumerate(zip(prompts, models.codes.tolist(), strict=True)):
        if index % _REQUESTS_PER_REPORT == 0:
            progress(index / len(prompts), "Counting tokens")
        ends.append(tree.add(prompt.pieces, symbols[model]))
        is_cut = 0 < prompt.marked < len(prompt.pieces)
        marked = prompt.pieces[: prompt.marked]
        marked_ends.append(tree.add(marked, symbols[model]) if is_cut else ends[-1])
    node_tokens = np.array(tree.tokens)
    used = (pieces[number] for table in by_encoding.values() for number in table)
    return Tokenised(
        prompts=prompts,
        paths=tree.paths(ends),
        node_tokens=node_tokens,
        node_whole_piece_tokens=np.array(tree.whole_piece_tokens),
        input_tokens=node_tokens[ends],
        marked_tokens=node_tokens[marked_ends],
        counters=counters,
        symbols=symbols,
        has_uncounted=any(not piece.counted and piece.role != SETTING for piece in used),
    )
