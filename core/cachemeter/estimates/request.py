"""What an estimate is asked: the body of POST /v1/cost/estimate."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    ValidationInfo,
    model_validator,
)

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.quantities import parse_day
from cachemeter.common.validation import Amount, Checked, Count, Price, Seconds, Share
from cachemeter.estimates.currency import Currency
from cachemeter.pricing.own_rates import OwnRates

HOURS_PER_MONTH = 730
SECONDS_PER_MONTH = HOURS_PER_MONTH * 3600
# Shares that were measured or echoed as floats can add up to a hair over 1.
_SHARE_SLACK = Decimal("1e-9")


def _whole_unless_a_mean(tokens: Decimal, info: ValidationInfo) -> Decimal:
    """HTTP takes whole tokens, except beside `cacheWriteRate`, as in a result that is sent back."""
    is_typed = info.context and info.context["typed"]
    if tokens % 1 and not is_typed and info.data.get("cache_write_rate") is None:
        raise InputError(f"{tokens} is not a whole number.")
    return tokens


def _not_zero(value: Decimal) -> Decimal:
    if value < Decimal("1e-9"):
        raise InputError(f"{value} is too small." if value else "It must be more than 0.")
    return value


def _one_line(name: str) -> str:
    if not (line := " ".join(name.split())):
        raise InputError("It must not be blank.")
    if len(line) > 200 or any(c < " " or "\ud800" <= c <= "\udfff" for c in line):
        raise InputError(f"{quoted(line)} must be plain text of at most 200 characters.")
    return line


def _day(value: object) -> date:
    day = value if isinstance(value, date) else parse_day(str(value))
    if not 2020 <= day.year <= 2100:
        raise InputError(f"{day} is outside the years 2020 to 2100.")
    return day


Name = Annotated[str, AfterValidator(_one_line)]
NameOrBlank = Annotated[str, AfterValidator(lambda text: text.strip() and _one_line(text))]
Day = Annotated[date, BeforeValidator(_day)]
Tokens = Annotated[Amount, AfterValidator(_whole_unless_a_mean)]
Volume = Annotated[Amount, AfterValidator(lambda volume: volume and _not_zero(volume))]
Lifetime = Annotated[Seconds, AfterValidator(_not_zero)]
Discount = Annotated[Share, Field(lt=1)]


class Conversation(Checked):
    """Each turn sends the whole history again. The request's input is that of the first turn."""

    turns: Annotated[Count, Field(ge=1, le=100_000, description="the requests in a conversation")]
    tokens_per_turn: Count = Field(description="what each turn adds: the last reply and a message")
    pause_seconds: Seconds = Field(description="the time from one turn to the next")


class Traffic(Checked):
    """The shape of the traffic, from which the hit rate is derived."""

    prefix_tokens: Count = Field(description="the tokens at the start that requests share")
    distinct_prefixes: Annotated[Count, Field(ge=1)] = 1
    ttl_seconds: Lifetime | None = None
    active_hours_per_day: Annotated[Price, Field(le=24), AfterValidator(_not_zero)] = Decimal(24)
    conversation: Conversation | None = None
    explicit_cache: StrictBool = False
    storage_per_million_hour: Price | None = None


class Terms(Checked):
    """How one side of the comparison is bought, and how it uses its cache."""

    model: Annotated[str, Field(max_length=500)] | None = None
    cache_hit_rate: Share | None = None
    cache_write_rate: Share | None = None
    cache_ttl_seconds: Lifetime | None = None
    batch_share: Share = Decimal(0)
    batch_discount: Discount | None = None
    discount: Discount = Decimal(0)

    def _check_shares(self, path: str) -> None:
        if self.cache_write_rate is None:
            return
        if self.cache_hit_rate is None:
            raise InputError(f"`{path}cacheWriteRate` goes with `{path}cacheHitRate`.")
        if self.cache_hit_rate + self.cache_write_rate > 1 + _SHARE_SLACK:
            raise InputError(
                f"`{path}cacheHitRate` and `{path}cacheWriteRate` are shares of the same input, "
                "so together they can be at most 100%."
            )


class Baseline(Terms):
    """What is paid today: typed rates, a catalogue model, or else the same model."""

    label: NameOrBlank | None = None
    input_per_million: Price | None = None
    output_per_million: Price | None = None
    cache_read_multiplier: Share | None = None

    @property
    def has_own_prices(self) -> bool:
        return bool(self.model) or (self.input_per_million, self.output_per_million) != (None, None)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        self._check_shares("baseline.")
        if self.cache_hit_rate and self.cache_read_multiplier is None and not self.model:
            raise InputError(
                "`baseline.cacheReadMultiplier` is required with `baseline.cacheHitRate`: "
                "what a cached token costs today, as a share of the input price."
            )
        return self


class EstimateRequest(Terms):
    requests_per_month: Volume | None = None
    requests_per_second: Volume | None = None
    input_tokens_per_request: Tokens = Field(description="the prompt tokens in a typical request")
    output_tokens_per_request: Tokens = Field(description="the output tokens in a typical request")
    traffic: Traffic | None = None
    pricing: OwnRates | None = None
    minimum_prefix_tokens: Count | None = None
    baseline: Baseline | None = None
    priced_on: Day | None = None
    currency: Currency | None = None

    @property
    def monthly_requests(self) -> Decimal:
        if self.requests_per_month is not None:
            return self.requests_per_month
        return Decimal(self.requests_per_second or 0) * SECONDS_PER_MONTH

    @property
    def mean_input_tokens(self) -> Decimal:
        """Over a conversation's turns, if there is one."""
        talk = self.conversation
        added = Decimal(talk.tokens_per_turn * (talk.turns - 1)) / 2 if talk else 0
        return self.input_tokens_per_request + added

    @property
    def conversation(self) -> Conversation | None:
        conversation = self.traffic and self.traffic.conversation
        return conversation if conversation and conversation.turns > 1 else None

    @property
    def stated_ttl_seconds(self) -> Decimal | None:
        return (self.traffic and self.traffic.ttl_seconds) or self.cache_ttl_seconds

    def changed(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    def with_traffic(self, **fields: object) -> Self:
        return self.changed(traffic=self.traffic and self.traffic.model_copy(update=fields))

    def with_lifetime(self, seconds: Decimal | None) -> Self:
        return self.changed(cache_ttl_seconds=seconds).with_traffic(ttl_seconds=seconds)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.requests_per_month is None and self.requests_per_second is None:
            raise InputError("`requestsPerMonth` or `requestsPerSecond` is required.")
        if self.requests_per_month is not None and self.requests_per_second is not None:
            raise InputError("Give `requestsPerMonth` or `requestsPerSecond`, not both.")
        if self.cache_hit_rate is None and self.traffic is None:
            raise InputError(
                "`cacheHitRate` is required: the share of input tokens read from the cache, from "
                "0 to 1. If you do not know it, `traffic.prefixTokens` derives it from traffic."
            )
        if self.traffic:
            self._check_traffic(self.traffic)
        self._check_shares("")
        return self

    def _check_traffic(self, traffic: Traffic) -> None:
        if self.cache_hit_rate is not None:
            raise InputError("Give `cacheHitRate`, or `traffic` to derive it from, not both.")
        if traffic.prefix_tokens > self.input_tokens_per_request:
            raise InputError(
                "`traffic.prefixTokens` is part of the input, so it cannot be more than "
                "`inputTokensPerRequest`."
            )
        if len({traffic.ttl_seconds, self.cache_ttl_seconds} - {None}) > 1:
            raise InputError("`traffic.ttlSeconds` and `cacheTtlSeconds` disagree. Give only one.")
