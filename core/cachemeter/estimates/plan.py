"""Everything that was typed, as a scenario file or a link holds it."""

import json
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import AbstractContextManager
from typing import Annotated, Self

from pydantic import Field, model_validator

from cachemeter.common.errors import InputError, errors_in, quoted
from cachemeter.common.files import MIB
from cachemeter.common.validation import Checked, Count, parse_json
from cachemeter.estimates.currency import Currency
from cachemeter.estimates.forecast import ForecastRequest
from cachemeter.estimates.json_values import given
from cachemeter.estimates.request import EstimateRequest, Name

VERSION = 1
MAX_FILE_BYTES = MIB
MAX_LINK_CHARACTERS = 8_000
LINK_PARAMETER = "inputs"


class Workload(EstimateRequest):
    name: Name | None = None


class ScenarioInputs(Checked):
    name: Name = Field(description="what to call the scenario")
    workloads: tuple[Workload, ...] = Field(min_length=1, max_length=20)

    @model_validator(mode="before")
    @classmethod
    def _say_which_workload(cls, data: object) -> object:
        if isinstance(data, dict) and isinstance(workloads := data.get("workloads"), list):
            for position, workload in enumerate(workloads, 1):
                with in_workload(data.get("name", ""), position):
                    Workload.check(workload, typed=True)
        return data


class Plan(Checked):
    version: Annotated[Count, Field(ge=1, le=VERSION)] = Field(
        description="the scenario file's format, which is 1"
    )
    estimate: EstimateRequest | None = None
    scenarios: tuple[ScenarioInputs, ...] = Field(default=(), max_length=50)
    focus: Name | None = None
    """The scenario that the sensitivity and the forecast are of, in place of `estimate`."""
    compare_models: tuple[Annotated[str, Field(max_length=500)], ...] = Field((), max_length=200)
    forecast: ForecastRequest | None = None
    currency: Currency | None = None

    @property
    def display_currency(self) -> Currency | None:
        return next(iter(self._currencies()), None)

    def to_json(self) -> str:
        return json.dumps(given(self), indent=2, ensure_ascii=False) + "\n"

    def link(self, app_url: str = "http://127.0.0.1:8501") -> str:
        text = json.dumps(given(self), separators=(",", ":"))
        token = urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip("=")
        if len(token) > MAX_LINK_CHARACTERS:
            raise InputError("These inputs are too many for a link. Save a scenario file instead.")
        return f"{app_url.rstrip('/')}/estimate?{LINK_PARAMETER}={token}"

    @classmethod
    def from_json(cls, text: str, source: str) -> Self:
        data = parse_json(text, source)
        if not isinstance(data, dict) or "version" not in data:
            raise InputError(f"{source} is not a scenario file: it has no `version`.")
        if isinstance(data["version"], int) and data["version"] > VERSION:
            raise InputError(f"{source} was saved by a newer Cachemeter. Upgrade to open it.")
        return cls.check(data, typed=True)

    @classmethod
    def from_link(cls, token: str) -> Self:
        unpacker = zlib.decompressobj()
        try:
            packed = urlsafe_b64decode(token[:MAX_LINK_CHARACTERS] + "==")
            text = unpacker.decompress(packed, MAX_FILE_BYTES).decode()
        except (ValueError, zlib.error):
            text = ""
        if not (text and unpacker.eof):
            raise InputError("The link is cut short or damaged. Ask for it again.")
        return cls.from_json(text, "The link")

    def _currencies(self) -> set[Currency]:
        workloads = (workload for scenario in self.scenarios for workload in scenario.workloads)
        holders = (self, self.estimate, *workloads)
        return {holder.currency for holder in holders if holder and holder.currency}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        names = [scenario.name for scenario in self.scenarios]
        if self.estimate is None and not names:
            raise InputError("A scenario file needs `estimate` or `scenarios`.")
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"Two scenarios are named {quoted(repeated[0])}.")
        if self.focus and self.focus not in names:
            raise InputError(f"`focus` is {quoted(self.focus)}, but no scenario has that name.")
        if len(self._currencies()) > 1:
            raise InputError("A scenario file has one `currency`, but this one gives several.")
        return self


def in_workload(scenario: object, position: int) -> AbstractContextManager[None]:
    return errors_in(f"Scenario {quoted(scenario)}, workload {position}")
