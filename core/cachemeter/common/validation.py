"""One way to check a request, whether it came from Python, a flag, a file or HTTP."""

import json
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.quantities import parse_count, parse_price, parse_seconds, parse_share

Typed = float | Decimal | str
"""A number, or one as people type it: 60%, 1.5M, 5m."""


def _number(parse: Callable[[str], Decimal]) -> BeforeValidator:
    def read(value: object, info: ValidationInfo) -> object:
        if isinstance(value, str) and info.context and info.context["typed"]:
            return parse(value)
        if isinstance(value, str | bytes | bool):
            raise InputError(f"{quoted(value)} is not a number.")
        return value

    return BeforeValidator(read)


# The upper bounds are far past any real workload, and keep every product of them finite.
Count = Annotated[int, Field(ge=0, le=10**12), _number(parse_count)]
Amount = Annotated[Decimal, Field(ge=0, le=10**15), _number(parse_count)]
Price = Annotated[Decimal, Field(ge=0, le=10**9), _number(parse_price)]
Share = Annotated[Decimal, Field(ge=0, le=1), _number(parse_share)]
Seconds = Annotated[Decimal, Field(ge=0, le=10**9), _number(parse_seconds)]
Growth = Annotated[Decimal, Field(gt=-1, lt=1), _number(parse_share)]


class Checked(BaseModel):
    """Input with snake_case names in Python and camelCase names on the wire."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
    )

    @classmethod
    def check(cls, data: object, *, typed: bool = False) -> Self:
        """Validate `data`. With `typed`, numbers may be text such as 60% or 1.5M."""
        try:
            return cls.model_validate(data, context={"typed": typed})
        except ValidationError as error:
            # A misspelt field is also a missing one, and the spelling is the better clue.
            first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            raise _explain(cls, first, data) from None


def snake_case(field: str) -> str:
    """A wire name as Python and TOML spell it, for `fields_named`."""
    return re.sub(r"(?<=[a-z0-9])[A-Z]", r"_\g<0>", field).lower()


def parse_json(text: str, source: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{source} is not valid JSON at {where}: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{source} nests too deeply, or holds too long a number.") from None


_EXPECTED = {
    "greater_than": "more than {gt}",
    "greater_than_equal": "{ge} or more",
    "less_than": "less than {lt}",
    "less_than_equal": "at most {le:,}",
    "finite_number": "a finite number",
    "decimal_type": "a number",
    "int_type": "a whole number",
    "int_from_float": "a whole number",
    "string_type": "text",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "an object",
    "model_type": "an object",
    "literal_error": "{expected}",
    "enum": "{expected}",
}


def _explain(root: type[BaseModel], fault: ErrorDetails, data: object) -> InputError:
    path = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in fault["loc"]).lstrip(".")
    field = f"`{path}`" if path else "The request"
    context = fault.get("ctx", {})
    if isinstance(cause := context.get("error"), InputError):
        return type(cause)(f"{field}: {cause}" if path and "`" not in str(cause) else str(cause))
    if fault["type"] == "extra_forbidden":
        close = get_close_matches(str(fault["loc"][-1]), _descriptions(root, fault), n=1)
        hint = f" Did you mean `{close[0]}`?" if close else ""
        return InputError(f"{quoted(path)} is not a known field.{hint}")
    if fault["type"] == "missing":
        meaning = _descriptions(root, fault).get(str(fault["loc"][-1]))
        return InputError(f"{field} is required{f': {meaning}' if meaning else ''}.")
    if expected := _EXPECTED.get(fault["type"]):
        if (share := _typed_percentage(data, fault)) is not None:
            limits = {name: Decimal(str(limit)) * 100 for name, limit in context.items()}
            in_per_cent = expected.replace("}", "}%").format(**limits)
            return InputError(f"{field} must be {in_per_cent}, not {share}.")
        given = fault["input"]
        is_number = isinstance(given, float | Decimal) or (isinstance(given, int) and given < 1e30)
        # Text is not echoed, because it could be a prompt.
        echo = f", not {given}" if is_number else ""
        return InputError(f"{field} must be {expected.format(**context)}{echo}.")
    return InputError(f"{field}: {fault['msg']}.")


def _typed_percentage(data: object, fault: ErrorDetails) -> str | None:
    """The text behind a share that is out of range, if it was written with a per cent sign."""
    if not fault["type"].startswith(("greater_than", "less_than")):
        return None
    for part in fault["loc"]:
        if isinstance(data, Mapping):
            data = data.get(part)
        elif isinstance(data, list | tuple) and isinstance(part, int):
            data = data[part]
    return data.strip() if isinstance(data, str) and data.strip().endswith("%") else None


def _descriptions(model: type[BaseModel], fault: ErrorDetails) -> dict[str, str | None]:
    """The wire names and meanings of the fields in the object that holds the fault."""
    for part in fault["loc"][:-1]:
        for name, info in model.model_fields.items():
            if part in (name, info.alias):
                model = _model_in(info.annotation) or model
    return {info.alias or name: info.description for name, info in model.model_fields.items()}


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
