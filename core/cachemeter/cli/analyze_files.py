"""Analysing prompt files, or a file that holds a request to the analyser."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cachemeter.cli.analyze_report import Report
from cachemeter.cli.console import flag_for, read_argument, source_name
from cachemeter.common.errors import InputError, fields_named
from cachemeter.common.files import refuse_over
from cachemeter.common.validation import parse_json, snake_case
from cachemeter.pricing.book import PriceBook
from cachemeter.prompts.analysis import MAX_BYTES, run_analysis
from cachemeter.prompts.places import SourceFile
from cachemeter.prompts.reading import Given, read_requests
from cachemeter.prompts.request import MAX_SAMPLES, AnalyzeRequest
from cachemeter.prompts.result import Analysis
from cachemeter.prompts.tokens import utf8_size

# JSON can spell one byte of text with six, as in \u0001.
_MAX_REQUEST_BYTES = 7 * MAX_BYTES
_ANALYZE_BODY = re.compile(r'\s*\{\s*"(?:prompt"\s*:\s*"|variants"\s*:\s*\[)')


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
            text, shown = read_argument(name, MAX_BYTES), source_name(name)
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
            parse_json(read_argument(name, _MAX_REQUEST_BYTES), source_name(name))
        )
        with fields_named(_as_flag):
            typed = AnalyzeRequest.check({"prompt": "-", **self.flags}, typed=True)
        flagged = {field: getattr(typed, field) for field in typed.model_fields_set - {"prompt"}}
        return Report(self._run(request.model_copy(update=flagged)), name)

    def _run(self, request: AnalyzeRequest) -> Analysis:
        return run_analysis(request, self.book, vocabulary=self.vocabulary)


def _as_flag(field: str) -> str:
    return flag_for(snake_case(field.removeprefix("pricing.")).replace("constants", "accept"))
