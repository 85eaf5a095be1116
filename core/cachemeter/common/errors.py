"""The errors that users can cause. Each front end shows their message, never a traceback."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import UnionType

_FIELD = re.compile(r"`([^`]+)`")


class InputError(ValueError):
    """Bad input. The message puts field names in backticks and the user's own text in quotes."""

    code: str | None = None


class ModelNotFoundError(InputError):
    code = "model_not_found"


class InputTooLargeError(InputError):
    code = "input_too_large"


class UnpricedError(InputError):
    """The model is known, but a rate that the answer needs is not."""

    code = "model_unpriced"


def quoted(value: object, limit: int = 60) -> str:
    """The user's value as it goes into a message: short, on one line and printable."""
    text = str(value)
    shown = "".join(c if c.isprintable() and c != "`" else "·" for c in text[:limit])
    return f"“{shown}{'…' if len(text) > limit else ''}”"


def quoted_path(path: object) -> str:
    """A path gets more room, since the part that tells it from others comes last."""
    return quoted(path, limit=200)


def require(kind: type | UnionType, meaning: str, **arguments: object) -> None:
    """Refuse a library argument of the wrong type, where no `Checked` model sees it."""
    for name, value in arguments.items():
        if not isinstance(value, kind):
            raise InputError(f"`{name}` must be {meaning}, not {type(value).__name__}.")


def respelt(message: str, rename: Callable[[str], str]) -> str:
    return _FIELD.sub(lambda field: f"`{rename(field[1])}`", message)


@contextmanager
def fields_named(rename: Callable[[str], str]) -> Iterator[None]:
    """Respell the fields in an error as the caller knows them: arguments, flags or labels."""
    try:
        yield
    except InputError as error:
        raise type(error)(respelt(str(error), rename)) from None


@contextmanager
def errors_in(place: str) -> Iterator[None]:
    """Start an error with where it is: a file, a row or a field."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None
