"""Each file's decimal mark and date order: settled by its own cells, or else asked."""

from cachemeter.common.errors import InputError, quoted, quoted_path
from cachemeter.logs.formats.base import COUNT, NUMBER, TIME
from cachemeter.logs.loading.cells import Conversion
from cachemeter.logs.loading.options import LoadOptions
from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.loading.values import DAY_AND_MONTH
from cachemeter.logs.sql import literal


class AmbiguousError(InputError):
    """A file can be read in two ways, and an option settles which."""

    option: str
    answers: tuple[tuple[str, str], ...]
    """Each value of the option, with a label for it."""

    @property
    def problem(self) -> str:
        """Without the advice on options."""
        return str(self).rpartition(" Set `")[0]


class AmbiguousDatesError(AmbiguousError):
    code = "ambiguous_dates"
    option = "date_order"
    answers = (("day-first", "Day first (31/12)"), ("month-first", "Month first (12/31)"))


class AmbiguousNumbersError(AmbiguousError):
    code = "ambiguous_numbers"
    option = "decimal_mark"
    answers = (("dot", "Decimal dot (1,234.5)"), ("comma", "Decimal comma (1.234,5)"))


def settle_conventions(
    runner: Runner,
    conversion: Conversion,
    names: dict[int, str],
    options: LoadOptions,
    *,
    expect_dots: bool,
) -> str:
    """SQL for the columns `comma` and `day_first` of each row in the table `cells`."""
    commas = _decimal_commas(runner, conversion, names, options, expect_dots)
    days_first = _days_first(runner, conversion, names, options)
    return f"file_id IN {commas} AS comma, file_id IN {days_first} AS day_first"


def _values(conversion: Conversion, *kinds: str) -> str:
    selects = [
        f"SELECT file_id, line, trim({cell.text}) AS t, {kind == COUNT} AS whole "
        "FROM cells WHERE flaw IS NULL"
        for cell, kind in conversion.parsed
        if kind in kinds
    ]
    return " UNION ALL ".join(selects)


def _decimal_commas(
    runner: Runner,
    conversion: Conversion,
    names: dict[int, str],
    options: LoadOptions,
    expect_dots: bool,
) -> list[int]:
    values = _values(conversion, COUNT, NUMBER)
    if options.decimal_mark or not values:
        return list(names) if options.decimal_mark == "comma" else []
    evidence = runner.rows(f"""
        SELECT
            file_id,
            count_if(marks_decimals(t, ',') OR marks_thousands(t, '.', whole)),
            count_if(marks_decimals(t, '.') OR marks_thousands(t, ',', whole)),
            coalesce(bool_or(contains(t, '.')) FILTER (whole), false),
            min((line, t)) FILTER (NOT whole)
        FROM (
            SELECT file_id, line, whole, digits_of(t) AS t FROM ({values})
            WHERE contains(t, ',') OR contains(t, '.')
        )
        WHERE regexp_full_match(t, '[-+]?[\\d.,]+([eE].*)?')
        GROUP BY file_id
    """)
    commas = []
    for file_id, for_comma, for_dot, dotted_counts, doubtful in evidence:
        if for_comma == for_dot == 0 and doubtful and not (expect_dots and "." in doubtful[1]):
            raise AmbiguousNumbersError(
                f"{quoted_path(names[file_id])}, line {doubtful[0]}: the mark in "
                f"{quoted(doubtful[1])} could be a decimal mark or separate thousands. "
                "Set `decimal_mark` to dot or comma."
            )
        if for_comma > for_dot or (for_dot == 0 and dotted_counts and not doubtful):
            commas.append(file_id)
    return commas


def _days_first(
    runner: Runner, conversion: Conversion, names: dict[int, str], options: LoadOptions
) -> list[int]:
    values = _values(conversion, TIME)
    if not values:
        return []
    pattern = literal(DAY_AND_MONTH)
    evidence = runner.rows(f"""
        SELECT
            file_id,
            -- Nobody puts the month first in a date with dots.
            count_if((a > 12 OR regexp_matches(t, '^\\d+[.]')) AND b <= 12)
                - count_if(b > 12 AND a <= 12),
            min((line, t)) FILTER (a <> b AND greatest(a, b) <= 12)
        FROM (
            SELECT *,
                try_cast(regexp_extract(t, {pattern}, 1) AS INTEGER) AS a,
                try_cast(regexp_extract(t, {pattern}, 2) AS INTEGER) AS b
            FROM ({values}) WHERE regexp_matches(t, {pattern})
        )
        GROUP BY file_id
    """)
    # Files with the same columns come from one exporter, so one can speak for the others.
    shown = {lead > 0 for _, lead, _ in evidence if lead}
    if options.date_order:
        shown = {options.date_order == "day-first"}
    for file_id, lead, doubtful in evidence:
        if doubtful and not lead and len(shown) != 1:
            raise AmbiguousDatesError(
                f"{quoted_path(names[file_id])}, line {doubtful[0]}: {quoted(doubtful[1])} could "
                "have the day or the month first. Set `date_order` to day-first or month-first."
            )
    return [file_id for file_id, lead, _ in evidence if (lead > 0 if lead else True in shown)]
