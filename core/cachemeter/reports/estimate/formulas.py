"""Spreadsheet formulas that carry their value, so that a viewer with no calculator shows it too."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

_ATOM, _PRODUCT, _SUM, _COMPARISON = 4, 3, 2, 1


@dataclass(frozen=True)
class Formula:
    text: str
    value: Any
    """None where the spreadsheet would show an error."""
    binding: int = _ATOM

    def __add__(self, other: "Operand") -> "Formula":
        return _join(self, "+", other, operator.add, _SUM)

    def __sub__(self, other: "Operand") -> "Formula":
        return _join(self, "-", other, operator.sub, _SUM)

    def __mul__(self, other: "Operand") -> "Formula":
        return _join(self, "*", other, operator.mul, _PRODUCT)

    def __truediv__(self, other: "Operand") -> "Formula":
        return _join(self, "/", other, operator.truediv, _PRODUCT)

    def __gt__(self, other: "Operand") -> "Formula":
        return _join(self, ">", other, operator.gt, _COMPARISON)


Operand = Formula | Decimal | int | str
"""Text is the product's own wording. A user's text goes in a cell, never in a formula."""
ONE = Formula("1", Decimal(1))


def constant(value: Operand) -> Formula:
    if isinstance(value, Formula):
        return value
    return (
        Formula(f'"{value}"', value)
        if isinstance(value, str)
        else Formula(f"{value}", Decimal(value))
    )


def when(condition: Formula, then: Operand, otherwise: Operand) -> Formula:
    return _call("IF", lambda test, yes, no: yes if test else no, condition, then, otherwise)


def larger(*values: Operand) -> Formula:
    return _call("MAX", max, *values)


def smaller(*values: Operand) -> Formula:
    return _call("MIN", min, *values)


def total(values: Iterable[Formula]) -> Formula:
    first, *rest = values
    return sum(rest, first)


def power(base: Formula, exponent: Formula) -> Formula:
    return _call("POWER", operator.pow, base, exponent)


def tidied(value: Formula) -> Formula:
    """Without the floating-point dust that would tip a comparison of equal amounts."""
    return _call("ROUND", lambda amount, places: Decimal(f"{amount:.{places}f}"), value, 8)


def is_number(cell: Formula) -> Formula:
    return Formula(f"ISNUMBER({cell.text})", isinstance(cell.value, Decimal))


def _call(name: str, function: Callable[..., Any], *operands: Operand) -> Formula:
    arguments = [constant(operand) for operand in operands]
    text = f"{name}({','.join(argument.text for argument in arguments)})"
    return Formula(text, _evaluated(function, *arguments))


def _join(
    left: Formula, sign: str, other: Operand, function: Callable[..., Any], binding: int
) -> Formula:
    right = constant(other)
    first = left.text if left.binding >= binding else f"({left.text})"
    second = right.text if right.binding > binding else f"({right.text})"
    return Formula(f"{first}{sign}{second}", _evaluated(function, left, right), binding)


def _evaluated(function: Callable[..., Any], *arguments: Formula) -> Any:
    try:
        return function(*(argument.value for argument in arguments))
    except (TypeError, ArithmeticError):
        # As in a spreadsheet, this matters only if an IF goes on to choose it.
        return None
