"""Cells as people write them, turned into numbers, flags and UTC times in SQL."""

from collections.abc import Mapping

from cachemeter.logs.formats.base import COUNT, FLAG, JSON, NUMBER, TEXT, TIME, Shape
from cachemeter.logs.sql import definitions

SQL_TYPES = {
    TEXT: "VARCHAR",
    # Read as BIGINT, 0.4 would silently become 0.
    COUNT: "DOUBLE",
    NUMBER: "DOUBLE",
    FLAG: "BOOLEAN",
    TIME: "TIMESTAMP",
    JSON: "JSON",
}
DAY_AND_MONTH = r"^(\d{1,2})[-/.](\d{1,2})[-/.](?:\d{4}|\d\d)(?:\D|$)"

# What programs write. Formats may use utc_time() on a value that they could not declare.
PLAIN_MACROS = """
    -- Seconds, milliseconds, microseconds or nanoseconds, which size tells apart.
    CREATE TEMP MACRO epoch_time(n) AS make_timestamp(CASE
        WHEN n BETWEEN 1e8 AND 1e10 THEN n * 1e6
        WHEN n BETWEEN 1e11 AND 1e13 THEN n * 1e3
        WHEN n BETWEEN 1e14 AND 1e16 THEN n
        WHEN n BETWEEN 1e17 AND 1e19 THEN n / 1e3
    END::BIGINT);

    CREATE TEMP MACRO utc_time(t) AS CASE
        WHEN t::VARCHAR NOT LIKE '2___-__-__%' AND t::VARCHAR NOT LIKE '19__-__-__%'
            THEN epoch_time(try_cast(t::VARCHAR AS DOUBLE))
        WHEN ends_with(t::VARCHAR, 'Z') THEN try_cast(t::VARCHAR AS TIMESTAMP)
        -- A cast straight to TIMESTAMP would drop an offset.
        ELSE try_cast(t::VARCHAR AS TIMESTAMPTZ)::TIMESTAMP
    END;
"""

# What people and spreadsheets write.
WRITTEN_MACROS = r"""
    CREATE OR REPLACE TEMP MACRO filled(t) AS CASE
        WHEN lower(trim(t)) NOT IN ('', '-', '–', '—', 'null', 'none', 'n/a', 'na', 'nan', '\n')
        THEN trim(t)
    END;

    CREATE OR REPLACE TEMP MACRO digits_of(t) AS CASE
        WHEN regexp_full_match(t, '[\d.,]*') THEN t
        ELSE regexp_replace(
            translate(regexp_replace(t, '^\((.*)\)$', '-\1'), '−', '-'),
            '(?i)[\s\x{a0}\x{202f}\x{2009}''’$€£¥₹]|us\$|usd|eur|gbp|pkr|^rs\.?', '', 'g')
    END;

    -- Whether the mark can only be a decimal mark here, or only separates thousands.
    CREATE OR REPLACE TEMP MACRO marks_decimals(t, mark) AS regexp_matches(t,
        replace('#(\d{1,2}|\d{4,}|\d+[eE].*)$|^-?0?#|\d{4}#', '#', '[' || mark || ']'));
    CREATE OR REPLACE TEMP MACRO marks_thousands(t, mark, whole) AS
        regexp_matches(t, replace('#\d{3}[.,]', '#', '[' || mark || ']'))
        OR (whole AND NOT ends_with(t, '000') AND regexp_full_match(t,
            replace('[1-9]\d{0,2}#\d{3}', '#', '[' || mark || ']')));

    CREATE OR REPLACE TEMP MACRO dot_number(t) AS CASE
        WHEN NOT contains(t, ',') THEN try_cast(t AS DOUBLE)
        WHEN regexp_full_match(t, '[-+]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?')
            THEN replace(t, ',', '')::DOUBLE
    END;
    CREATE OR REPLACE TEMP MACRO written_number(t, comma) AS CASE
        WHEN comma AND NOT marks_decimals(t, '.') THEN dot_number(translate(t, ',.', '.,'))
        ELSE dot_number(t)
    END;

    CREATE OR REPLACE TEMP MACRO written_flag(t) AS CASE
        WHEN lower(t) IN ('true', 't', 'yes', 'y', '1', '1.0', 'wahr', 'vrai', 'ja') THEN true
        WHEN lower(t) IN ('false', 'f', 'no', 'n', '0', '0.0', 'falsch', 'faux', 'nein') THEN false
    END;

    CREATE OR REPLACE TEMP MACRO written_day(t, day_first) AS CASE
        WHEN NOT regexp_matches(t, '^\d\d? \d\d? ') THEN try_strptime(t,
            ['%d %b %y', '%b %d %y', '%d %b %Y', '%b %d %Y', '%d %B %Y', '%B %d %Y', '%Y %m %d',
             '%Y %b %d', '%Y%m%d'])
        WHEN day_first THEN try_strptime(t, ['%d %m %y', '%d %m %Y'])
        ELSE try_strptime(t, ['%m %d %y', '%m %d %Y'])
    END;
    CREATE OR REPLACE TEMP MACRO day_words(t) AS trim(regexp_replace(
        regexp_replace(t, '^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(st|nd|rd|th)|\bat\b', '\2', 'g'),
        '[-/.,\s年月日]+', ' ', 'g'));
    CREATE OR REPLACE TEMP MACRO time_from_parts(p, day_first) AS
        written_day(day_words(p.day), day_first)
        + to_hours(CASE p.half
            WHEN '' THEN coalesce(try_cast(p.hour AS INTEGER), 0)
            ELSE try_cast(p.hour AS INTEGER) % 12 + if(p.half = 'p', 12, 0) END)
        + to_minutes(coalesce(try_cast(p.minute AS INTEGER), 0))
        + to_seconds(coalesce(try_cast(replace(p.second, ',', '.') AS DOUBLE), 0))
        - to_minutes(if(p.sign = '-', -1, 1) * (60 * coalesce(try_cast(p.zone_hour AS INTEGER), 0)
            + coalesce(try_cast(p.zone_minute AS INTEGER), 0)));
    CREATE OR REPLACE TEMP MACRO written_time(t, day_first) AS coalesce(
        utc_time(t),
        epoch_time(coalesce(dot_number(digits_of(t)), written_number(digits_of(t), true))),
        -- A spreadsheet's count of days.
        CASE WHEN regexp_full_match(t, '[45]\d{4}([.,]\d+)?') THEN TIMESTAMP '1899-12-30'
            + to_milliseconds((replace(t, ',', '.')::DOUBLE * 86400000)::BIGINT) END,
        list_transform([time_from_parts(regexp_extract(lower(t),
            '^(.*?)(?:[t\s,]+([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?'
            || '[\s\x{202f}]*(?:([ap])\.?m\.?)?\s*(?:z|utc|gmt)?(?:([-+])(\d\d?):?(\d\d)?)?)?$',
            ['day', 'hour', 'minute', 'second', 'half', 'sign', 'zone_hour', 'zone_minute']
        ), day_first)], lambda found: if(year(found) BETWEEN 1970 AND 2999, found, NULL))[1]
    );
"""


def sql_type(shape: Shape, kinds: Mapping[str, str] = SQL_TYPES) -> str:
    if isinstance(shape, str):
        return kinds[shape]
    if isinstance(shape, list):
        return f"{sql_type(shape[0], kinds)}[]"
    return f"STRUCT({definitions({name: sql_type(part, kinds) for name, part in shape.items()})})"
