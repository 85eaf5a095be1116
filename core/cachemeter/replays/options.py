"""What a user can ask of a replay, checked in one way for the library, command and page."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cachemeter.common.errors import InputError
from cachemeter.common.validation import Amount, Checked, Count, Seconds, Share

TimeUnit = Literal["s", "ms", "us", "ns"]


class ReplayOptions(Checked):
    ttl: tuple[Seconds, ...] = ()
    capacity: tuple[Count, ...] = ()
    capacity_gib: tuple[Annotated[Amount, Field(le=10**9)], ...] = ()
    bytes_per_token: Annotated[Amount, Field(ge=1)] | None = None
    block_size: Annotated[Count, Field(ge=1, le=10**7)] | None = None
    warmup: Annotated[Share, Field(lt=1)] | None = None
    separate_by: tuple[Literal["key", "project"], ...] = ()
    time_unit: TimeUnit | None = None
    model: str | None = None

    @property
    def lifetimes(self) -> list[float]:
        return [float(seconds) for seconds in self.ttl]

    @model_validator(mode="after")
    def _gib_can_be_converted(self) -> Self:
        if self.capacity_gib and self.bytes_per_token is None:
            raise InputError("`capacity_gib` needs `bytes_per_token`.")
        return self
