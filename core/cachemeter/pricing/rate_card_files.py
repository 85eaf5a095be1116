"""Rate cards as TOML and CSV."""

import csv
import io
import re
import tomllib
from collections.abc import Iterator, Mapping
from decimal import Decimal

from cachemeter.common.errors import InputError, errors_in, fields_named, quoted, quoted_path
from cachemeter.common.files import MIB, StrPath, read_text
from cachemeter.common.validation import snake_case
from cachemeter.pricing.rate_card import CardRate, RateCard

MAX_CARD_BYTES = 2 * MIB
_ABOUT_RATES = re.compile(
    "in.?p|out|cach|read|writ|price|rate|cost|mill|token|tier|from|date|effect|until|curr|discount"
)
_CLEAR_DECIMAL_COMMA = re.compile(r"[;\t]\d+,\d\d?\b")


def load_rate_card(path: StrPath) -> RateCard:
    return parse_rate_card(read_text(path, MAX_CARD_BYTES), str(path))


def parse_rate_card(text: str, file_name: str) -> RateCard:
    source = quoted_path(file_name)
    if file_name.lower().endswith(".toml"):
        return _from_toml(text, source)
    try:
        card = card_from_rows(dict(_csv_rows(text, source)))
    except csv.Error as error:
        raise InputError(f"{source} is not valid CSV: {error}.") from None
    if not card.rates:
        raise InputError(f"{source} has a header, but no rates.")
    return card


def card_from_rows(rows: Mapping[str, Mapping[str, object]]) -> RateCard:
    """A card from a table's rows, keyed by how an error should name each. Blanks are left out."""
    lines = []
    for place, row in rows.items():
        if cells := {name: value for name, value in row.items() if value not in (None, "")}:
            with errors_in(place), fields_named(snake_case):
                lines.append(CardRate.check(cells, typed=True))
    return RateCard.check({"rates": lines})


def rate_card_toml(card: RateCard) -> str:
    import tomli_w

    lines = [line.model_dump(exclude_defaults=True) for line in card.rates]
    return tomli_w.dumps({"version": card.version, "rates": lines})


def _from_toml(text: str, source: str) -> RateCard:
    try:
        with fields_named(snake_case):
            card = RateCard.check(tomllib.loads(text, parse_float=Decimal), typed=True)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid TOML: {error}.") from None
    if not card.rates:
        raise InputError(f"{source} has no [[rates]] entry.")
    return card


def _csv_rows(text: str, source: str) -> Iterator[tuple[str, dict[str, str]]]:
    for delimiter in ",;\t":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
        )
        headers = ([_field_for(cell) for cell in row] for row in reader)
        # Anything above the header is a title.
        if header := next((row for row in headers if "model" in row), None):
            break
    else:
        raise InputError(f"{source} is not a rate card: no header has a `model` column.")
    # A column that could be a misspelt or unsupported rate is kept, so that it gets an error.
    named = [name for name in header if name in CardRate.model_fields or _ABOUT_RATES.search(name)]
    if len(set(named)) < len(named):
        raise InputError(f"{source} has the column {quoted(max(named, key=named.count))} twice.")
    decimal_comma = delimiter != "," and _CLEAR_DECIMAL_COMMA.search(text)
    for row in reader:
        place = f"{source}, line {reader.line_num}"
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(f"{place} has more cells than the header.")
        cells = {
            name: cell.replace(",", ".") if decimal_comma and "per_" in name else cell
            for name, cell in zip(header, map(str.strip, row), strict=False)
            if name in named
        }
        if cells.get("model", "").lower() != "total":
            yield place, cells


def _field_for(heading: str) -> str:
    """`Cache read`, `cacheReadPerMillion` and `cache_read_per_million` are one column."""
    letters = re.sub(r"[\W_]", "", heading.lower())
    for name in CardRate.model_fields:
        if name.replace("_", "") in (letters, f"{letters}permillion"):
            return name
    return heading.strip().lower()
