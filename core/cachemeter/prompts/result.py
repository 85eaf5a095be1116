"""The result of an analysis, and its form on the wire."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from cachemeter.common.formatting import rounded
from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.estimates.request import SECONDS_PER_MONTH
from cachemeter.estimates.traffic import warm_chance
from cachemeter.pricing.model import Model, Quote
from cachemeter.pricing.rates import Rates
from cachemeter.prompts import wording
from cachemeter.prompts.findings import Evidence, Finding
from cachemeter.prompts.repair import Repair
from cachemeter.prompts.request import AnalyzeRequest
from cachemeter.prompts.reuse import Meter, Reuse
from cachemeter.prompts.rewrite import Rewrite


@dataclass(frozen=True, repr=False)
class Analysis:
    request: AnalyzeRequest
    model: Model
    quote: Quote
    meter: Meter
    now: Reuse
    fixed: Reuse
    """Of the request as it was sent: text that a fix puts back is in `rewrite.reuse` alone."""
    findings: tuple[Finding, ...]
    wasted_usd_per_request: Decimal | None
    rewrite: Rewrite
    repair: Repair = field(compare=False)

    def __repr__(self) -> str:
        return f"<Analysis: {self.headline}>"

    @property
    def recoverable_tokens(self) -> int:
        return self.fixed.cached - self.now.cached

    @property
    def has_fix(self) -> bool:
        return self.rewrite.sample is not self.repair.given

    @property
    def current_reuse_ratio(self) -> float:
        return self.now.cached / max(self.now.total, 1)

    @property
    def potential_reuse_ratio(self) -> float:
        return self.fixed.cached / max(self.now.total, 1)

    @property
    def method(self) -> str:
        return "measured" if self.repair.given.is_measured else "heuristic"

    @property
    def tokens_short(self) -> int | None:
        """How far the fixed prefix is under the model's minimum, where that is known."""
        return self.meter.tokens_short(self.rewrite.reuse.shared)

    @property
    def is_near_minimum(self) -> bool:
        """Whether the model's own tokenizer could put the prefix on the other side of it."""
        is_guess = self.meter.counter.is_stand_in and self.request.provider_tokens is None
        least = self.meter.minimum
        return bool(is_guess and least and 0.7 * least <= self.rewrite.reuse.shared <= 1.2 * least)

    @property
    def warm_share(self) -> float | None:
        """Of requests that arrive at random, those that come before the cache has lapsed."""
        rules, requests = self.model.rules, self.request.requests_per_month
        lifetime = self.repair.given.long_lifetime_seconds(rules) or rules.lifetime_seconds
        if not requests or not lifetime:
            return None
        return warm_chance(float(requests) / SECONDS_PER_MONTH, lifetime)

    @property
    def headline(self) -> str:
        return wording.headline(self)

    @property
    def notes(self) -> list[str]:
        return [*wording.cautions(self), *wording.assumptions(self)]

    def monthly(self, usd_per_request: Decimal | None) -> Decimal | None:
        requests = self.request.requests_per_month
        return None if usd_per_request is None or requests is None else usd_per_request * requests

    def workloads(self) -> tuple[MeasuredWorkload, MeasuredWorkload]:
        """The prompt as it stands and as fixed, for an estimate. Its output size is unknown."""
        requests = self.request.requests_per_month
        added = self.fixed.total - self.now.total

        def workload(name: str, reuse: Reuse, extra_read: int) -> MeasuredWorkload:
            total = max(reuse.total, 1)
            return MeasuredWorkload(
                name,
                self.model.id,
                None if requests is None else float(requests),
                total,
                None,
                (reuse.cached + extra_read) / total,
                reuse.written / total,
                self.repair.given.long_lifetime_seconds(self.model.rules),
                self.request.pricing,
            )

        return workload("Prompt as it stands", self.now, 0), workload(
            "Prompt once fixed", self.fixed, added
        )

    def to_dict(self) -> dict[str, Any]:
        """The response of POST /v1/cost/analyze."""
        given, rules = self.repair.given, self.model.rules
        return {
            "object": "cost.analysis",
            "model": self.model.id,
            "basis": {
                "samples": len(given.prompts),
                "method": self.method,
                "note": wording.basis(given),
                "format": given.prompts[0].dialect.name,
            },
            "prompt": {
                "totalTokens": self.now.total,
                "cachedTokens": self.now.cached,
                "potentialCachedTokens": self.fixed.cached,
                "recoverableTokens": self.recoverable_tokens,
                "currentReuseRatio": _number(self.current_reuse_ratio, 4),
                "potentialReuseRatio": _number(self.potential_reuse_ratio, 4),
            },
            "findings": [self._finding(finding) for finding in self.findings],
            "summary": {
                "wastedTokensPerRequest": self.recoverable_tokens,
                **self._dollars(self.wasted_usd_per_request, "projectedMonthlyWasteUsd"),
                "headline": self.headline,
            },
            "tokenizer": {
                "encoding": self.meter.counter.encoding,
                "standIn": self.meter.counter.is_stand_in,
                "scale": _number(self.meter.scale, 4),
            },
            "provider": {
                "minimumPrefixTokens": rules.minimum_prefix_tokens,
                "granularityTokens": rules.granularity_tokens,
                "markers": rules.markers,
                "tokensShort": self.tokens_short,
                "nearMinimum": self.is_near_minimum,
                "sources": [{"text": s.text, "checked": str(s.checked)} for s in rules.sources],
            },
            "rewrite": self._rewrite(),
            "pricing": self._pricing(),
            "notes": self.notes,
            "disclaimer": self.quote.source,
        }

    def _dollars(self, usd: Decimal | None, monthly_name: str) -> dict[str, float | None]:
        dollars = {"wastedUsdPer1kRequests": _number(None if usd is None else usd * 1_000, 4)}
        if self.request.requests_per_month is not None:
            dollars[monthly_name] = _number(self.monthly(usd), 2)
        return dollars

    def _finding(self, finding: Finding) -> dict[str, Any]:
        return {
            "id": finding.id,
            "title": finding.title,
            "severity": finding.severity.value,
            "detail": finding.detail,
            "confidence": self.method,
            "evidence": [self._evidence(evidence) for evidence in finding.evidence],
            "wastedTokensPerRequest": finding.wasted_tokens_per_request,
            **self._dollars(finding.wasted_usd_per_request, "wastedUsdPerMonth"),
            "fix": {
                "summary": finding.fix,
                **self._quoting(before=finding.before, after=finding.after),
            },
        }

    def _evidence(self, evidence: Evidence) -> dict[str, Any]:
        return {
            "kind": evidence.kind,
            "label": evidence.label,
            **self._quoting(text=evidence.text),
            "start": evidence.start,
            "end": evidence.end,
            **({"path": evidence.path} if evidence.path else {}),
            **({"request": evidence.request} if self.repair.given.is_measured else {}),
        }

    def _rewrite(self) -> dict[str, Any]:
        """Its input field is named as in a request, so that it can be sent back to be checked."""
        rewrite, first = self.rewrite, self.repair.given.prompts[0]
        figures = {"totalTokens": rewrite.reuse.total, "cachedTokens": rewrite.reuse.cached}
        if self.request.redact:
            return figures
        requests, given = rewrite.requests, dict[str, Any]()
        if first.is_text and len(requests) > 1:
            given["variants"] = requests
        elif first.is_body or len(requests) > 1:
            given["requests"] = requests
        else:
            given["prompt" if first.is_text else "messages"] = requests[0]
        marked = rewrite.with_marker
        return figures | given | ({"withMarker": marked} if marked else {})

    def _pricing(self) -> dict[str, float | None]:
        own = self.request.pricing
        # The defaults for what the user left out are in the notes, and are not prices of theirs.
        is_own = own is not None and own.input_per_million is not None
        rates: Rates = own.rates if own and is_own else self.quote.rates
        prices = {
            "inputPerMillion": rates.input,
            "outputPerMillion": rates.output,
            "cacheReadPerMillion": rates.cache_read,
            "cacheWritePerMillion": rates.cache_write,
        }
        return {
            name: None if price is None else float(price)
            for name, price in prices.items()
            if price is not None or not (is_own and name.startswith("cache"))
        }

    def _quoting(self, **texts: str) -> dict[str, str]:
        return {} if self.request.redact else texts


def _number(value: Decimal | float | None, places: int) -> float | None:
    return None if value is None else float(rounded(value, places))
