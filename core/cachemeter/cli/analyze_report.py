"""An analysis as text or JSON, with each finding at its file, line and column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cachemeter.common.files import write_file
from cachemeter.common.formatting import count, counted, money, percent
from cachemeter.prompts import wording
from cachemeter.prompts.findings import Evidence, Finding
from cachemeter.prompts.places import Place, SourceFile
from cachemeter.prompts.reading import Given
from cachemeter.prompts.result import Analysis
from cachemeter.prompts.rewrite import spelt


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
