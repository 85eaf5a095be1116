"""Analysing files, and reporting each finding at its file, line and column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_snake

from cachemeter.cli.console import read_argument
from cachemeter.common.errors import InputError, fields_named, quoted_path
from cachemeter.common.files import refuse_over, write_file
from cachemeter.common.formatting import count, counted, money, percent
from cachemeter.common.validation import parse_json
from cachemeter.pricing.book import PriceBook
from cachemeter.prompts import wording
from cachemeter.prompts.analysis import MAX_BYTES, run_analysis
from cachemeter.prompts.findings import Evidence, Finding
from cachemeter.prompts.places import Place, SourceFile
from cachemeter.prompts.reading import Given, read_requests
from cachemeter.prompts.request import MAX_SAMPLES, AnalyzeRequest
from cachemeter.prompts.result import Analysis
from cachemeter.prompts.rewrite import spelt
from cachemeter.prompts.tokens import utf8_size

# JSON can spell one byte of text with six, as in \u0001.
_MAX_REQUEST_BYTES = 7 * MAX_BYTES
_ANALYZE_BODY = re.compile(r'\s*\{\s*"(?:prompt"\s*:\s*"|variants"\s*:\s*\[)')


@dataclass(frozen=True)
class Report:
    analysis: Analysis
    name: str
    sources: Sequence[tuple[SourceFile, Given]] = ()
    """One for each request, where they came from files."""

    def to_dict(self) -> dict[str, Any]:
        document = self.analysis.to_dict()
        findings = zip(self.analysis.findings, document["findings"], strict=True)
        for finding, written in findings if self.sources else ():
            for evidence, fields in zip(finding.evidence, written["evidence"], strict=True):
                fields |= {"file": self._file(evidence), **self._place(evidence)._asdict()}
        return document

    def lines(self, brief: bool) -> Iterator[str]:
        analysis = self.analysis
        for finding in analysis.findings:
            yield from self._finding_lines(finding)
        if brief:
            yield f"{self.name}: {analysis.headline}"
            return
        yield analysis.headline
        yield (
            f"Of {counted(analysis.now.total, 'token')}, {count(analysis.now.cached)} are reused "
            f"now ({percent(analysis.current_reuse_ratio)}) and {count(analysis.fixed.cached)} "
            f"could be ({percent(analysis.potential_reuse_ratio)})."
        )
        yield ""
        yield f"Model: {analysis.model.id}. {analysis.quote.source}"
        yield from (wording.basis(analysis.repair.given), *analysis.notes)

    def write_rewrite(self, path: Path) -> None:
        rewrite = self.analysis.rewrite
        is_several_bodies = len(rewrite.requests) > 1 and not isinstance(rewrite.requests[0], str)
        text = spelt(rewrite.requests) if is_several_bodies else rewrite.text
        write_file(path, text.encode(errors="backslashreplace"))

    def _finding_lines(self, finding: Finding) -> Iterator[str]:
        usd = finding.wasted_usd_per_request
        cost = f"{money(usd * 1_000)} per 1,000 requests" if usd is not None else "cost unknown"
        where = self._where(finding.evidence[0])
        yield f"{where}: {finding.severity}: {finding.title} [{finding.id}]"
        tokens = finding.wasted_tokens_per_request
        yield (
            f"  Wastes {counted(tokens, 'token')} a request, {cost}."
            if tokens
            else f"  {finding.detail}"
        )
        for evidence in finding.evidence:
            path = f" in {evidence.path}" if evidence.path else ""
            text = "" if self.analysis.request.redact else f": {evidence.text[:80]!r}"
            yield f"  {self._where(evidence)}: {evidence.label}{path}{text}"
        yield f"  Fix: {finding.fix}"
        yield ""

    def _where(self, evidence: Evidence) -> str:
        if not self.sources:
            return f"{self.name} (byte {evidence.start})"
        return ":".join(map(str, (self._file(evidence), *self._place(evidence))))

    def _file(self, evidence: Evidence) -> str:
        return self.sources[evidence.request][0].name

    def _place(self, evidence: Evidence) -> Place:
        source, given = self.sources[evidence.request]
        return source.place(evidence, given, self.analysis.repair.given.as_given[evidence.request])


@dataclass(frozen=True)
class Job:
    flags: dict[str, Any]
    """The request fields that were given as flags, as they were typed."""
    book: PriceBook
    vocabulary: Path | None

    def on_files(self, names: Sequence[str]) -> Report:
        sources: list[tuple[SourceFile, Given]] = []
        size = 0
        for name in names:
            text, shown = read_argument(name, MAX_BYTES), _shown(name)
            refuse_over(size := size + utf8_size(text), MAX_BYTES, "The text to analyse")
            if not text.strip():
                raise InputError(f"{shown} is empty.")
            if name.endswith(".json") and _ANALYZE_BODY.match(text) and '"model"' not in text:
                raise InputError(f"{shown} is a request to the analyser. Give it with --request.")
            source = SourceFile("<stdin>" if name == "-" else name, text)
            sources += [(source, given) for given in read_requests(text, shown)]
            if len(sources) > MAX_SAMPLES:
                raise InputError(
                    f"At most {MAX_SAMPLES} requests can be compared. Give fewer, or use --each "
                    "to analyse each file on its own."
                )
        with fields_named(_as_flag):
            fields = {"requests": [given.request for _, given in sources], **self.flags}
            analysis = self._run(AnalyzeRequest.check(fields, typed=True))
        return Report(analysis, sources[0][0].name, sources)

    def on_request(self, name: str) -> Report:
        request = AnalyzeRequest.check(
            parse_json(read_argument(name, _MAX_REQUEST_BYTES), _shown(name))
        )
        with fields_named(_as_flag):
            typed = AnalyzeRequest.check({"prompt": "-", **self.flags}, typed=True)
        flagged = {field: getattr(typed, field) for field in typed.model_fields_set - {"prompt"}}
        return Report(self._run(request.model_copy(update=flagged)), name)

    def _run(self, request: AnalyzeRequest) -> Analysis:
        return run_analysis(request, self.book, vocabulary=self.vocabulary)


def _shown(name: str) -> str:
    return "Standard input" if name == "-" else quoted_path(name)


def _as_flag(field: str) -> str:
    name = to_snake(field.removeprefix("pricing.")).replace("_", "-")
    return f"--{name.replace('constants', 'accept')}"
