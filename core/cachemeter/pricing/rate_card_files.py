"""Rate cards as TOML and CSV."""

import tomllib
from decimal import Decimal

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.files import MIB, StrPath, read_text
from cachemeter.pricing.rate_card import RateCard

MAX_CARD_BYTES = 2 * MIB


def load_rate_card(path: StrPath) -> RateCard:
    return parse_rate_card(read_text(path, MAX_CARD_BYTES), str(path))


def parse_rate_card(text: str, file_name: str) -> RateCard:
    try:
        data = tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{quoted(file_name)} is not valid TOML: {error}.") from None
    return RateCard.check(data, typed=True)
