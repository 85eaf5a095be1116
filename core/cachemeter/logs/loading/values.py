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
    CREATE TEMP MACRO filled(t) AS CASE
        WHEN t >= '0' AND t < ':' AND NOT ends_with(t, ' ') THEN t
        WHEN lower(trim(t)) NOT IN ('', '-', '–', '—', 'null', 'none', 'n/a', 'na', 'nan', '\n')
        THEN trim(t)
    END;

    CREATE TEMP MACRO digits_of(t) AS CASE
        WHEN regexp_full_match(t, '[\d.,]*') THEN t
        ELSE regexp_replace(
            translate(regexp_replace(t, '^\((.*)\)$', '-\1'),
                '−０１２３４５６７８９．，', '-0123456789.,'),
            '(?i)[\s\x{a0}\x{202f}\x{2009}''’$€£¥₹]|us\$|usd|eur|gbp|pkr|^rs\.?', '', 'g')
    END;

    -- Whether the mark can only be a decimal mark here, or only separates thousands.
    CREATE TEMP MACRO marks_decimals(t, mark) AS regexp_matches(t,
        replace('#(\d{1,2}|\d{4,}|\d+[eE].*)$|^-?0?#|\d{4}#', '#', '[' || mark || ']'));
    CREATE TEMP MACRO marks_thousands(t, mark, whole) AS
        regexp_matches(t, replace('#\d{3}[.,]', '#', '[' || mark || ']'))
        OR (whole AND NOT ends_with(t, '000') AND regexp_full_match(t,
            replace('[1-9]\d{0,2}#\d{3}', '#', '[' || mark || ']')));

    -- A one-item list carries a value from step to step: a macro would work it out at each use.
    CREATE TEMP MACRO written_number(t, comma) AS ([digits_of(t)])
        .apply(lambda d: if(comma AND NOT marks_decimals(d, '.'), translate(d, ',.', '.,'), d))
        .apply(lambda d: try_cast(if(
            regexp_full_match(d, '[-+]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?'),
            replace(d, ',', ''), d) AS DOUBLE))[1];

    CREATE TEMP MACRO written_flag(t) AS CASE
        WHEN lower(t) IN ('true', 't', 'yes', 'y', '1', '1.0', 'wahr', 'vrai', 'ja') THEN true
        WHEN lower(t) IN ('false', 'f', 'no', 'n', '0', '0.0', 'falsch', 'faux', 'nein') THEN false
    END;

    CREATE TEMP MACRO written_day(t, day_first) AS ([(t)
        .regexp_replace('^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(st|nd|rd|th)', '\2', 'g')
        .regexp_replace('[-/.,\s年月日]+', ' ', 'g')
        .trim()
    ]).apply(lambda words: CASE
        WHEN NOT regexp_matches(words, '^\d\d? \d\d? ') THEN try_strptime(words, [
            '%d %b %y', '%b %d %y', '%d %b %Y', '%b %d %Y', '%d %B %Y', '%B %d %Y', '%Y %m %d',
            '%Y %b %d', '%Y%m%d'])
        WHEN day_first THEN try_strptime(words, ['%d %m %y', '%d %m %Y'])
        ELSE try_strptime(words, ['%m %d %y', '%m %d %Y'])
    END)[1];

    CREATE TEMP MACRO part(t) AS coalesce(try_cast(replace(t, ',', '.') AS DOUBLE), 0);
    CREATE TEMP MACRO written_time(t, day_first) AS CASE
        -- A spreadsheet's count of days.
        WHEN regexp_full_match(t, '[45]\d{4}([.,]\d+)?')
            THEN TIMESTAMP '1899-12-30' + to_milliseconds((part(t) * 86400000)::BIGINT)
        WHEN regexp_full_match(t, '\d{1,3}([., ]\d{3}){3,}')
            THEN epoch_time(try_cast(regexp_replace(t, '\D', '', 'g') AS DOUBLE))
        WHEN regexp_full_match(t, '\d{10},\d+') THEN epoch_time(part(t))
        ELSE ([regexp_extract(lower(t),
            '^(.*?)(?:(?:t|[\s,]+(?:at )?)'
            || '([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?'
            || '[\s\x{202f}]*(?:([ap])\.?m\.?)?\s*(?:z|utc|gmt)?(?:([-+])(\d\d?):?(\d\d)?)?)?$',
            ['day', 'hour', 'minute', 'second', 'half', 'sign', 'zone_hour', 'zone_minute']
        )]).apply(lambda p: written_day(p.day, day_first) + to_seconds(
            3600 * if(p.half = '', part(p.hour), part(p.hour) % 12 + if(p.half = 'p', 12, 0))
            + 60 * part(p.minute) + part(p.second)
            - if(p.sign = '-', -1, 1) * (3600 * part(p.zone_hour) + 60 * part(p.zone_minute))
        )).filter(lambda found: year(found) BETWEEN 1970 AND 2999)[1]
    END;
"""


def sql_type(shape: Shape, kinds: Mapping[str, str] = SQL_TYPES) -> str:
    if isinstance(shape, str):
        return kinds[shape]
    if isinstance(shape, list):
        return f"{sql_type(shape[0], kinds)}[]"
    return f"STRUCT({definitions({name: sql_type(part, kinds) for name, part in shape.items()})})"
