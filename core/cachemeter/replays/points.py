"""Single readings from the two curves."""

from dataclasses import asdict, dataclass
from typing import Any, Self

GIB = 1024**3


def share_of_input(tokens: int, input_tokens: int) -> float | None:
    return tokens / input_tokens if input_tokens else None


@dataclass(frozen=True)
class LifetimePoint:
    ttl_seconds: float
    hit_tokens: int
    hit_rate: float | None

    @classmethod
    def of(cls, ttl_seconds: float, hit_tokens: int, input_tokens: int) -> Self:
        seconds = ttl_seconds if ttl_seconds % 1 else int(ttl_seconds)
        return cls(seconds, hit_tokens, share_of_input(hit_tokens, input_tokens))


@dataclass(frozen=True)
class CapacityPoint:
    capacity_tokens: int
    hit_tokens: int
    hit_rate: float | None
    capacity_gib: float | None
    """None unless the bytes that a token takes are given."""

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        if self.capacity_gib is None:
            del fields["capacity_gib"]
        return fields
