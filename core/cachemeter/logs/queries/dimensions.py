"""What requests can be grouped and filtered by. Each dimension's SQL is written here, once."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.queries.filters import Value
from cachemeter.logs.queries.profile import Profile

TAG_PREFIX = "tag:"
# A longer tag may be a piece of a prompt, which a finding or a report must not hold.
LONGEST_SHOWN_TAG = 40
_PHRASES = {
    "input_size": "{} in",
    "output_size": "{} out",
    "cache": "cache {}",
    "reasoning": "reasoning: {}",
}


class Member(NamedTuple):
    """One group of one dimension."""

    value: Value
    label: str
    is_other: bool = False


OTHERS = Member(None, "All others", is_other=True)


@dataclass(frozen=True)
class Dimension:
    name: str
    label: str
    sql: str
    column: str
    """The column of the request table without which this says nothing."""
    absent: str = "Not recorded"
    """What a row with no value means."""
    levels: tuple[str, ...] = ()
    """Where the SQL gives a position in this list, which groups faster than text."""
    parameters: tuple[tuple[str, object], ...] = ()

    @property
    def phrase(self) -> str:
        """A template for a value that must be understood without its heading."""
        return _PHRASES.get(self.name, "{}")

    def member(self, result: Value, profile: Profile) -> Member:
        """The group that a result of the SQL stands for."""
        value = self.levels[int(result)] if self.levels and result is not None else result
        return Member(value, self.describe(value, profile))

    def stored(self, value: Value) -> Value:
        """What the SQL gives for a value that the user names."""
        if value is None:
            return None
        if self.levels:
            if value not in self.levels:
                choices = ", ".join(map(quoted, self.levels))
                raise InputError(f"`where`: {self.name} is one of {choices}.")
            return self.levels.index(str(value))
        if self.name != "status":
            return str(value)
        if not (str(value).isdecimal() and len(str(value)) <= 3):
            raise InputError(f"`where`: {quoted(value)} is not a status code.")
        return int(value)

    def describe(self, value: Value, profile: Profile) -> str:
        if value is None:
            return self.absent
        if self.name in ("key", "project") and (found := profile.named(self.name).get(str(value))):
            return found.label
        return str(value) or "(blank)"


def _column(name: str, label: str, column: str = "", absent: str = "Not recorded") -> Dimension:
    return Dimension(name, label, column or name, column or name, absent)


def _flag(name: str, label: str, column: str, test: str, no: str, yes: str) -> Dimension:
    return Dimension(name, label, f"({test})::TINYINT", column, "Not reported", (no, yes))


def _bands(name: str, label: str, column: str, edges: tuple[int, ...]) -> Dimension:
    """A bucket's tokens are those of many requests, so it has no size."""
    steps = " + ".join(f"({column} >= {edge})::TINYINT" for edge in edges)
    inner = (f"{low:,} to {high - 1:,}" for low, high in pairwise(edges))
    levels = (f"under {edges[0]:,}", *inner, f"{edges[-1]:,} or more")
    sql = f"CASE WHEN bucket_seconds IS NULL THEN {steps} END"
    return Dimension(name, label, sql, column, levels=levels)


_ERROR_CAUSE = """
    CASE WHEN NOT succeeded THEN coalesce(
        nullif(termination_reason, 'success'), 'HTTP ' || nullif(status, 200), error, 'not stated'
    ) END
"""

DIMENSIONS = {
    dimension.name: dimension
    for dimension in (
        _column("model", "Model"),
        _column("key", "Key", "key_id", "No key"),
        _column("project", "Project", "project_id", "No project"),
        _column("provider", "Provider"),
        _column("user", "User", "user_id"),
        _column("conversation", "Conversation", "conversation_id"),
        _column("client", "Client"),
        _column("status", "Status"),
        _flag("outcome", "Outcome", "succeeded", "succeeded", "failed", "succeeded"),
        Dimension("error_cause", "Error cause", _ERROR_CAUSE, "succeeded", "No error"),
        _column("upstream_model", "Upstream model"),
        _column("service_tier", "Service tier"),
        _column("region", "Region"),
        _flag("streaming", "Streaming", "streamed", "streamed", "not streamed", "streamed"),
        _bands("input_size", "Input tokens", "input_tokens", (1_000, 4_000, 16_000, 64_000)),
        _bands("output_size", "Output tokens", "output_tokens", (100, 500, 2_000)),
        _flag("cache", "Cache use", "cache_read_tokens", "cache_read_tokens > 0", "miss", "hit"),
        _flag("reasoning", "Reasoning", "reasoning_tokens", "reasoning_tokens > 0", "no", "yes"),
        _flag("billing", "Billing", "is_byok", "is_byok", "direct", "BYOK"),
        _column("currency", "Currency", absent="Unpriced"),
        _column("format", "Log format"),
        _column("file", "File"),
    )
}
_OTHER_NAMES = {"session": "conversation", "api_key": "key", "user_agent": "client"}


def find_dimension(name: str, field: str) -> Dimension:
    """A built-in dimension, or a metadata tag as tag:NAME. `field` is what an error blames."""
    name = re.sub(r"^(metadata|tag)[.:]", TAG_PREFIX, name)
    if name.startswith(TAG_PREFIX) and name.isprintable():
        tag = name.removeprefix(TAG_PREFIX)
        parameter = f"tag_{sha256(tag.encode()).hexdigest()[:12]}"
        pointer = "/" + tag.replace("~", "~0").replace("/", "~1")
        sql = f"json_extract_string(metadata, ${parameter})"
        return Dimension(
            name, f"Tag: {tag}", sql, "metadata", "No tag", (), ((parameter, pointer),)
        )
    spelt = name.strip().lower().replace("-", "_").removesuffix("_id")
    if found := DIMENSIONS.get(_OTHER_NAMES.get(spelt, spelt)):
        return found
    close = get_close_matches(spelt[:40], DIMENSIONS, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"Use {', '.join(DIMENSIONS)} or tag:NAME."
    raise InputError(f"`{field}`: {quoted(name)} is not a dimension. {hint}")


def find_dimensions(names: str | Sequence[str] | None, field: str) -> tuple[Dimension, ...]:
    """Several, as a list or as text with commas between."""
    listed = names.split(",") if isinstance(names, str) else names or ()
    found = (find_dimension(name.strip(), field) for name in listed if name.strip())
    return tuple(dict.fromkeys(found))


def parameters_of(dimensions: Iterable[Dimension]) -> dict[str, object]:
    return dict(pair for dimension in dimensions for pair in dimension.parameters)


def available_dimensions(profile: Profile) -> dict[str, Dimension]:
    """Those that this log has the fields for, its tags included."""
    present = [dimension for dimension in DIMENSIONS.values() if profile.has(dimension.column)]
    tags = [find_dimension(TAG_PREFIX + tag, "by") for tag in profile.tags if tag.isprintable()]
    return {dimension.name: dimension for dimension in (*present, *tags)}
