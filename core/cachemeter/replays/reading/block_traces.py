"""Traces of block ids, in Mooncake's format: one request a row, one id for each block."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import count
from operator import attrgetter, iadd
from typing import Annotated, Any

import msgspec
import numpy as np

from cachemeter.common.errors import InputError
from cachemeter.common.formatting import counted
from cachemeter.logs.loading.files import LogFile
from cachemeter.replays.blocks import Blocks, find_runs
from cachemeter.replays.options import ReplayOptions
from cachemeter.replays.reading.clock import LARGEST_STAMP, NO_TIME, Stamps, read_clock, stamp
from cachemeter.replays.reading.log import Progress, Reading, ReplayLog
from cachemeter.replays.reading.records import JSON_FAULTS, NOT_JSON, Batch, read_batches
from cachemeter.replays.traffic import (
    UNREPORTED,
    Integers,
    Labels,
    Reuse,
    Runs,
    Traffic,
    offsets_of,
)

DEFAULT_BLOCK_SIZE = 512

_Tokens = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
_Name = str | int | None
_EXPECTED = {
    "hash_ids": "a list of whole numbers or strings",
    "timestamp": "a number from 0 up, or a date",
    "block_size": "a whole number from 1 up",
    **dict.fromkeys(("input_length", "output_length", "cached_tokens"), "a count of tokens"),
}


class _Row(msgspec.Struct, gc=False):
    hash_ids: list[int | str]
    input_length: _Tokens
    timestamp: Annotated[float, msgspec.Meta(ge=0, le=LARGEST_STAMP)] | str | None = None
    output_length: _Tokens | None = None
    cached_tokens: _Tokens | None = None
    block_size: Annotated[int, msgspec.Meta(ge=1, le=10**7)] | None = None
    model: _Name = None
    key: _Name = None
    key_id: _Name = None
    api_key_id: _Name = None
    project: _Name = None
    project_id: _Name = None


_decode = msgspec.json.Decoder(_Row, strict=False).decode
_context = attrgetter("block_size", "model", "key_id", "api_key_id", "key", "project_id", "project")


@dataclass(repr=False)
class BlockTrace(ReplayLog):
    kind = "block_trace"

    reading: Reading
    blocks: Blocks
    stamps: Stamps
    input_tokens: Integers
    output_tokens: Integers
    read_tokens: Integers
    labels: dict[str, Labels]
    stated_sizes: set[int]

    def reuse(self, options: ReplayOptions, progress: Progress) -> Reuse:
        clock = read_clock(self.stamps, options.time_unit, usual_unit="ms")
        traffic = Traffic(
            microseconds=clock.microseconds,
            dated=clock.dated,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            reported_input_tokens=self.input_tokens,
            reported_read_tokens=self.read_tokens,
            labels=self.labels,
        )
        size, id_counts = self._block_size(options.block_size), np.diff(self.blocks.offsets)
        doubt, notes = None, list(clock.notes)
        if wrong := _misfits(id_counts, self.input_tokens, size):
            misfit = (
                f"In {wrong:,} of {counted(len(id_counts), 'row')}, the length does not match the "
                f"number of ids at {size:,} tokens a block."
            )
            better = 2 * wrong > len(id_counts) and _fitting_size(id_counts, self.input_tokens)
            if not better:
                notes.append(f"{misfit} Tokens with no id never hit.")
            elif options.block_size or self.stated_sizes:
                doubt = f"{misfit} A block size of {better} fits them."
            else:
                raise InputError(f"{misfit} Set `block_size`: {better} would fit.")
        schedule = traffic.schedule(options.separate_by)
        progress(0, "Matching prefixes")
        runs, chained = find_runs(self.blocks, schedule)
        if not chained:
            notes.append(
                "Some ids follow different prefixes in different rows. A block counts as the "
                "same only after the same blocks, as in a real cache."
            )
        runs = Runs(runs.request, runs.previous, runs.start * size, runs.end * size)
        return Reuse(
            traffic, schedule, runs, id_counts * size, size, approximation=doubt, notes=tuple(notes)
        )

    def _block_size(self, asked: int | None) -> int:
        stated = " and ".join(map(str, sorted(self.stated_sizes)[:5]))
        if len(self.stated_sizes) > 1:
            raise InputError(f"The rows state block sizes of {stated}. Replay each on its own.")
        if asked and self.stated_sizes - {asked}:
            raise InputError(f"`block_size` is {asked}, but the rows state {stated}.")
        return asked or next(iter(self.stated_sizes), DEFAULT_BLOCK_SIZE)


def _misfits(id_counts: Integers, lengths: Integers, size: int) -> int:
    """A trace may give a partial last block an id, or not."""
    return int(((id_counts < lengths // size) | (id_counts > -(-lengths // size))).sum())


def _fitting_size(id_counts: Integers, lengths: Integers) -> int | None:
    """A block size that nine rows in ten agree with, by preference a power of two."""
    smallest = int(np.max(-(-lengths // id_counts.clip(min=1)), initial=1, where=id_counts > 0))
    sizes = [*(2**power for power in range(17)), smallest]
    wrong = [_misfits(id_counts, lengths, size) for size in sizes]
    is_found = id_counts.any() and 10 * min(wrong) <= len(lengths)
    return sizes[wrong.index(min(wrong))] if is_found else None


def read_block_trace(files: Sequence[LogFile], reading: Reading, progress: Progress) -> BlockTrace:
    # An unsigned array fills three times as fast as a signed one.
    ids = array("Q")
    # Rows repeat a few sets of names, so each set is numbered and kept once.
    contexts: dict[tuple[Any, ...], int] = defaultdict(count().__next__)
    parts = [np.empty((6, 0))]
    untimed: list[tuple[str, int]] = []
    for file, batch in read_batches(files, progress):
        rows = _rows(file.name, batch, reading, untimed)
        joined: list[Any] = reduce(iadd, [row.hash_ids for row in rows], [])
        try:
            ids.fromlist(joined)
        except (TypeError, OverflowError):
            ids.fromlist(list(map(_as_number, joined)))
        columns = (
            [row.timestamp for row in rows],
            [len(row.hash_ids) for row in rows],
            [row.input_length for row in rows],
            [UNREPORTED if row.output_length is None else row.output_length for row in rows],
            [UNREPORTED if row.cached_tokens is None else row.cached_tokens for row in rows],
            [contexts[context] for context in map(_context, rows)],
        )
        parts.append(np.array(columns, float))

    table = np.concatenate(parts, axis=1)
    if not table.size:
        raise reading.nothing_read()
    blocks = Blocks(np.frombuffer(ids, np.int64), offsets_of(table[1].astype(np.int64)))
    if 0 < len(untimed) < table.shape[1]:
        for name, line in untimed:
            reading.reject(name, line, NO_TIME)
        timed = np.flatnonzero(~np.isnan(table[0]))
        blocks, table = blocks.select(timed), table[:, timed]
    input_tokens, output_tokens, read_tokens, codes = table[2:].astype(np.int64)
    sizes, models, key_ids, api_key_ids, keys, project_ids, projects = zip(*contexts, strict=True)
    return BlockTrace(
        reading=reading,
        blocks=blocks,
        stamps=table[0].copy(),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        read_tokens=read_tokens,
        labels={
            "model": _labels(codes, models),
            "key": _labels(codes, key_ids, api_key_ids, keys),
            "project": _labels(codes, project_ids, projects),
        },
        stated_sizes=set(sizes) - {None},
    )


def _rows(file: str, batch: Batch, reading: Reading, untimed: list[tuple[str, int]]) -> list[_Row]:
    rows = []
    for line, record in batch:
        try:
            row = _decode(record)
            if type(row.timestamp) is not float:
                row.timestamp = stamp(row.timestamp)
                if np.isnan(row.timestamp):
                    untimed.append((file, line))
            rows.append(row)
        except (InputError, *JSON_FAULTS) as error:
            reading.reject(file, line, _reason(error))
    return rows


def _reason(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if not isinstance(error, msgspec.ValidationError):
        return NOT_JSON
    if missing := re.search(r"missing required field `(\w+)`", str(error)):
        return f"It has no {missing[1]}."
    if wrong := re.search(r"at `\$\.(\w+)", str(error)):
        return f"Its {wrong[1]} must be {_EXPECTED.get(wrong[1], 'text')}."
    return "It is not a JSON object."


def _as_number(block_id: int | str) -> int:
    """An id in 64 bits. 7 and "7" are the same id; any other text or number is hashed."""
    text = str(block_id)
    is_plain = len(text) <= 20 and text.isdecimal() and str(int(text)) == text
    return int(text) if is_plain and int(text) < 2**64 else hash(text) % 2**64


def _labels(contexts: Integers, *spellings: Sequence[_Name]) -> Labels:
    """Each row's name, from the first spelling of the field that its context has."""
    alternatives = zip(*spellings, strict=True)
    labels = Labels.of([next((n for n in names if n is not None), None) for names in alternatives])
    return Labels(labels.names, labels.codes[contexts])
