"""The rates of every model and service in a log, as a table that its rows can join."""

import json
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from cachemeter.common.errors import ModelNotFoundError, quoted
from cachemeter.logs.loading.options import LoadOptions
from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.sql import literal
from cachemeter.logs.store import Parameters
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.model import MINUTES_PER_WEEK, Model, RateBand
from cachemeter.pricing.rates import Rates, Service

# The columns of a row that choose its model and service.
KEYS = ("model", "upstream_model", "provider", "service_tier", "region")

_ANY_TIME_OR_SIZE = RateBand(date.min, date.max, 0, MINUTES_PER_WEEK, 0, None, Rates())
_BAND = {
    **dict.fromkeys((*KEYS, "priced_as"), "VARCHAR"),
    **dict.fromkeys(("from_day", "until_day"), "DATE"),
    **dict.fromkeys(("from_minute", "until_minute", "min_input", "max_input"), "BIGINT"),
    **dict.fromkeys(("input", "output", "cache_read", "cache_write", "cache_write_long"), "DOUBLE"),
    **dict.fromkeys(("per_request", "per_reasoning_token"), "DOUBLE"),
    "band": "INTEGER",
    "is_users_own": "BOOLEAN",
    "per_unit": "MAP(VARCHAR, DOUBLE)",
}


@dataclass(frozen=True)
class Matcher:
    """From the names in a row to the model that prices it."""

    book: PriceBook
    options: LoadOptions

    def __post_init__(self) -> None:
        assumed = [self.options.assume_model] if self.options.assume_model else []
        for target in (*self.options.aliases.values(), *assumed):
            if self.book.find(target) is None:
                raise ModelNotFoundError(
                    f"{quoted(target)} is in neither the catalogue nor the rate card, "
                    "so nothing can be priced as it."
                )

    @property
    def changes_prices(self) -> bool:
        return bool(self.book.card.rates or self.options.aliases or self.options.assume_model)

    def alias(self, model: str | None, upstream: str | None) -> str | None:
        if not (model or upstream):
            return self.options.assume_model
        aliases = {name.lower(): target for name, target in self.options.aliases.items()}
        return aliases.get((upstream or "").lower()) or aliases.get((model or "").lower())

    def find(self, model: str | None, upstream: str | None, provider: str | None) -> Model | None:
        if alias := self.alias(model, upstream):
            return self.book.find(alias)
        if not (names := [name for name in (upstream, model) if name]):
            return None
        # A gateway's route is priced as the model behind it, unless the rate card names the route.
        on_card = any(line.model.lower() == names[-1].lower() for line in self.book.card.rates)
        return self.book.find(names[-1] if on_card else names[0], provider)


def make_bands(
    runner: Runner, rows: str, matcher: Matcher, table: str, parameters: Parameters = None
) -> None:
    """Make `table`, in which each of `rows` has exactly one band."""
    keys = runner.rows(f"SELECT DISTINCT {', '.join(KEYS)} FROM ({rows})", parameters)
    models = {names: matcher.find(*names) for names in {key[:3] for key in keys}}
    records: list[dict[str, object]] = []
    for key in keys:
        model, tier, region = models[key[:3]], key[3], key[4]
        service = Service(tier or "standard", us_only=(region or "").lower() == "us")
        bands = model.bands(service) if model else [_ANY_TIME_OR_SIZE]
        named = dict(zip(KEYS, key, strict=True)) | {"priced_as": model and model.id}
        named["is_users_own"] = bool(matcher.alias(*key[:2]) or (model and model.card_lines))
        records += [named | _record(b) | {"band": n} for n, b in enumerate(bands, len(records))]
    runner.run(f"""
        CREATE OR REPLACE TABLE {table} AS
        SELECT record.* FROM unnest(from_json(
            {literal(json.dumps(records, default=_plain))}, {literal(json.dumps([_BAND]))}
        )) AS bands(record)
    """)


def _record(band: RateBand) -> dict[str, object]:
    per_unit = band.rates.usd_per_unit
    return {
        "from_day": band.from_day,
        "until_day": band.until_day,
        "from_minute": band.from_minute,
        "until_minute": band.until_minute,
        "min_input": band.min_input_tokens,
        "max_input": band.max_input_tokens or 2**63 - 1,
        **band.rates.known(),
        "per_request": per_unit.get("requests"),
        "per_reasoning_token": per_unit.get("output_reasoning_tokens"),
        "per_unit": dict(per_unit),
    }


def _plain(value: Decimal | date) -> float | str:
    return float(value) if isinstance(value, Decimal) else value.isoformat()
