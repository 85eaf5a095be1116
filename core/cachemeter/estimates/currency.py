"""The currency that amounts are shown in. Prices, and all arithmetic, stay in US dollars."""

import re
from decimal import Decimal
from typing import Self

from pydantic import Field, field_validator, model_validator

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.formatting import money
from cachemeter.common.validation import Checked, Price


class Currency(Checked):
    code: str = Field(description="three letters, such as EUR")
    per_usd: Price = Field(description="how much of that currency one US dollar buys")

    def amount(self, usd: Decimal) -> Decimal:
        return usd * self.per_usd

    def show(self, usd: Decimal) -> str:
        return money(self.amount(usd), self.code)

    @field_validator("code")
    @classmethod
    def _is_a_code(cls, code: str) -> str:
        if not re.fullmatch(r"[A-Za-z]{3}", code.strip()):
            raise InputError(f"{quoted(code)} is not a three-letter code such as EUR.")
        return code.strip().upper()

    @model_validator(mode="after")
    def _has_a_usable_rate(self) -> Self:
        if self.per_usd < Decimal("1e-9"):
            raise InputError("`currency.perUsd` must be more than 0.")
        if self.code == "USD" and self.per_usd != 1:
            raise InputError("`currency.perUsd` must be 1 when `currency.code` is USD.")
        return self


USD = Currency.model_construct(code="USD", per_usd=Decimal(1))
