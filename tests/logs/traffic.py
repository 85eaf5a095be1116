"""Synthetic traffic of several shapes, at $2 for input, $0.20 for reads and a million tokens."""

from datetime import datetime, timedelta
from math import cos, pi

from tests.logs.tables import RATES, row

MONDAY = datetime(2026, 9, 7)
# Requests in an hour.
SHAPES = {
    "flat": lambda at: 6,
    "office": lambda at: 6 * (9 <= at.hour < 17),
    "office weekdays": lambda at: 6 * (9 <= at.hour < 17 and at.weekday() < 5),
    "quiet weekends": lambda at: 6 if at.weekday() < 5 else 1,
    "daily wave": lambda at: round(4 - 3 * cos(at.hour * pi / 12)),
    "nightly batch": lambda at: 40 if at.hour == 2 else 2,
    "monday batch": lambda at: 12 if at.weekday() == 0 else 3,
    "sunday to thursday": lambda at: 6 * (9 <= at.hour < 17 and at.weekday() not in (4, 5)),
}
USUAL_COST = 0.0038


def request(at, tokens=10_000, hit_rate=0.9, scale=1, model="m"):
    read = round(tokens * hit_rate)
    return row(
        at,
        model=model,
        priced_as=model,
        input_tokens=tokens,
        output_tokens=0,
        cache_read_tokens=read,
        cost=((tokens - read) * 2 + read * 0.2) * scale / 1e6,
        **{name: rate * scale for name, rate in RATES.items()},
    )


# What one usual request becomes. Each costs 5 times as much, or 5.3 for the hit rate.
CAUSES = {
    "volume": lambda at: [request(at)] * 5,
    "hit_rate": lambda at: [request(at, hit_rate=0)],
    "model_mix": lambda at: [request(at, scale=5, model="dear")],
    "request_size": lambda at: [request(at, tokens=50_000)],
}


def moments(shape, days, start=MONDAY):
    for hour in range(round(days * 24)):
        at = start + timedelta(hours=hour)
        count = SHAPES[shape](at)
        yield from (at + timedelta(hours=(n + 0.5) / count) for n in range(count))


def traffic(shape, days, cause=None, since=None, until=None, start=MONDAY):
    for at in moments(shape, days, start):
        yield from CAUSES[cause](at) if cause and since <= at < until else [request(at)]
