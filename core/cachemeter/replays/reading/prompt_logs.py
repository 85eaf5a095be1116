"""Logs that hold prompts, messages or request bodies, laid out as the prompt analyser does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isnan
from typing import NamedTuple, Self

import numpy as np

from cachemeter.common.errors import InputError
from cachemeter.common.formatting import percent
from cachemeter.logs.loading.files import LogFile
from cachemeter.prompts.bodies import Request, lay_out
from cachemeter.prompts.tokens import counter_for, without_surrogates
from cachemeter.replays.divergences.partners import Partners, find_partners
from cachemeter.replays.options import ReplayOptions, TimeUnit
from cachemeter.replays.reading.clock import NO_TIME, read_clock, stamp
from cachemeter.replays.reading.log import Progress, Reading, ReplayLog
from cachemeter.replays.reading.prompt_rows import (
    is_other_span,
    logged_fields,
    request_in,
    usage_in,
)
from cachemeter.replays.reading.records import JSON_FAULTS, NOT_JSON, decoded, read_batches
from cachemeter.replays.reading.usage import Usage, token_counts
from cachemeter.replays.text.pieces import Outline, Pieces
from cachemeter.replays.text.tokenising import Tokenised, tokenise
from cachemeter.replays.traffic import UNREPORTED, Integers, Labels, Reuse, Traffic

_FAILED = ("4", "5", "fail", "error")


class LoggedRequest(NamedTuple):
    file: str
    line: int
    record: bytes
    """Kept as logged, which takes less room than its parsed body."""
    outline: Outline
    stamp: float
    model: str | None
    key: object
    project: object
    usage: Usage


@dataclass(repr=False)
class PromptLog(ReplayLog):
    kind = "prompts"

    reading: Reading
    pieces: Pieces
    requests: list[LoggedRequest]
    usual_unit: TimeUnit = "s"
    counts: Integers = field(default_factory=lambda: np.empty((4, 0), np.int64))
    """What the provider counted for each request: all input, reads, writes and output."""
    _tokenised: dict[object, Tokenised] = field(default_factory=dict, init=False)
    _partners: dict[object, Partners] = field(default_factory=dict, init=False)

    def request(self, index: int) -> Request:
        return request_in(decoded(self.requests[index].record)) or ""

    def rewritten(self, changes: Mapping[int, LoggedRequest]) -> Self:
        return replace(self, requests=[changes.get(n, old) for n, old in enumerate(self.requests)])

    def tokenised(self, options: ReplayOptions, progress: Progress) -> Tokenised:
        models = Labels.of([request.model for request in self.requests])
        counters = [counter_for(options.model or name) for name in models.names]
        key = tuple((counter.encoding, counter.is_stand_in) for counter in counters)
        if key not in self._tokenised:
            prompts = [request.outline for request in self.requests]
            self._tokenised = {key: tokenise(self.pieces, prompts, counters, models, progress)}
            self._partners = {}
        return self._tokenised[key]

    def partners(self, reuse: Reuse, options: ReplayOptions, progress: Progress) -> Partners:
        """Kept, since they do not depend on lifetimes, capacities, the warm-up or prices."""
        tokenised = self.tokenised(options, progress)
        key = (options.separate_by, options.block_size, options.time_unit)
        if key not in self._partners:
            self._partners = {key: find_partners(reuse, tokenised, progress)}
        return self._partners[key]

    def reuse(self, options: ReplayOptions, progress: Progress) -> Reuse:
        tokenised = self.tokenised(options, progress)
        requests = self.requests
        stamps = np.array([request.stamp for request in requests])
        clock = read_clock(stamps, options.time_unit, self.usual_unit)
        reported_input, read, written, output = self.counts
        labels = {
            name: Labels.of([getattr(request, name) for request in requests])
            for name in ("model", "key", "project")
        }
        # Where a model's cache counts can exceed its input, that input leaves them out.
        cached, models = read.clip(min=0) + written.clip(min=0), labels["model"].codes
        is_reported = reported_input != UNREPORTED
        is_beside = np.isin(models, models[is_reported & (cached > reported_input)]) & is_reported
        traffic = Traffic(
            microseconds=clock.microseconds,
            dated=clock.dated,
            input_tokens=tokenised.input_tokens,
            output_tokens=output,
            reported_input_tokens=reported_input + cached * is_beside,
            reported_read_tokens=read,
            labels=labels,
        )
        schedule = traffic.schedule(options.separate_by)
        reuse = tokenised.reuse(traffic, schedule, options.block_size or 1)
        notes = (*clock.notes, *reuse.notes)
        return replace(reuse, notes=notes, approximation=_if_incomplete(traffic))


def _if_incomplete(traffic: Traffic) -> str | None:
    """Tracing tools often cut prompts short, or leave out tools and stored history."""
    reported = traffic.reported_input_tokens > 0
    logged, billed = (
        traffic.input_tokens[reported].sum(),
        traffic.reported_input_tokens[reported].sum(),
    )
    if 2 * logged >= billed:
        return None
    share = percent(float(logged / billed))
    return (
        f"This is an approximation. The logged prompts hold only {share} of "
        "the tokens that the provider counted, and the rest is taken to repeat as they do."
    )


def read_prompt_log(files: Sequence[LogFile], reading: Reading, progress: Progress) -> PromptLog:
    log = PromptLog(reading, Pieces(), [])
    seen: set[object] = set()
    for file, batch in read_batches(files, progress):
        for line, record in batch:
            try:
                _read_row(log, file.name, line, record, seen)
            except InputError as error:
                reading.reject(file.name, line, str(error))
            except JSON_FAULTS:
                reading.reject(file.name, line, NOT_JSON)
    untimed = [request for request in log.requests if isnan(request.stamp)]
    if len(untimed) < len(log.requests):
        for request in untimed:
            reading.reject(request.file, request.line, NO_TIME)
        log.requests = [request for request in log.requests if not isnan(request.stamp)]
    if not log.requests:
        raise reading.nothing_read()
    log.counts = token_counts([r.usage for r in log.requests], [r.model for r in log.requests])
    return log


def _read_row(log: PromptLog, file: str, line: int, record: bytes, seen: set[object]) -> None:
    parsed = decoded(record)
    row = parsed if isinstance(parsed, dict) else {}
    fields = logged_fields(row)
    usage = usage_in(row)
    if is_other_span(row):
        log.reading.left_out["that trace something other than a model's call"] += 1
        return
    is_counted = usage.as_logged or usage.input_tokens > 0
    if str(fields.get("status")).lower().startswith(_FAILED) and not is_counted:
        log.reading.left_out["that failed"] += 1
        return
    if (request := request_in(parsed)) is None:
        raise InputError("It has no prompt, messages or request body.")
    prompt = lay_out(request)
    time = stamp(fields.get("timestamp"))
    if "timestamp_ms" in row:
        log.usual_unit = "ms"
    outline = log.pieces.outline(prompt)
    if "request_id" in fields:
        identity = (fields["request_id"], str(time), outline)
        if identity in seen:
            log.reading.left_out["that repeat another's id"] += 1
            return
        seen.add(identity)
    model = without_surrogates(str(fields.get("model") or prompt.model or "")).strip() or None
    key, project = fields.get("key_id"), fields.get("project_id")
    log.requests.append(
        LoggedRequest(file, line, record, outline, time, model, key, project, usage)
    )
