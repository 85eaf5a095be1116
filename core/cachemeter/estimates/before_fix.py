"""A fixed workload beside the same one before its fix, at one volume and on the same terms."""

from dataclasses import dataclass, replace
from typing import Any

from cachemeter.estimates.comparison import Comparison
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.fields import nested, typed_inputs
from cachemeter.estimates.request import EstimateRequest

_SHARES = ("cacheHitRate", "cacheWriteRate")


@dataclass(frozen=True)
class BeforeFix:
    """Both sides' inputs, by path and as typed."""

    before: dict[str, Any]
    after: dict[str, Any]

    def beside(self, fixed: Estimate) -> Estimate | None:
        """With the bill before as its baseline. None once the inputs describe something else."""
        request = fixed.request
        typed = typed_inputs(request)
        changed = {p for p in self.before | self.after if self.before.get(p) != self.after.get(p)}
        measured = (changed | {"inputTokensPerRequest"}) - set(_SHARES)
        is_edited = any(typed.get(path) != self.after.get(path) for path in measured)
        if is_edited or request.baseline or request.traffic:
            return None
        own = {path: self.before.get(path) for path in (*changed, *_SHARES)}
        before = fixed.rerun(EstimateRequest.check(nested(typed | own), typed=True))
        return replace(fixed, baseline=replace(before.candidate, label="Before the fix"))


def fix_verdict(fix: Comparison, bill: str = "bill") -> str:
    show, saved = fix.currency.show, fix.monthly_saving_usd
    before, after = show(fix.baseline.monthly_usd), show(fix.candidate.monthly_usd)
    if not saved:
        return f"The fix leaves the {bill} at {before} a month."
    change = "saves" if saved > 0 else "adds"
    return f"The fix {change} {show(abs(saved))} a month: the {bill} goes from {before} to {after}."
