"""What a whole load holds. Each fact is looked up once, when a view first needs it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from threading import Lock

from cachemeter.logs.queries.clock import TICK
from cachemeter.logs.store import LogStore

_MOST_TAGS = 200
_MOST_CYCLES = 14
_IN_WORDS = {
    "timestamp": "when requests were made",
    "attempts": "each attempt at a provider",
    "total_ms": "how long requests took",
    "ttft_ms": "the time to the first token",
    "conversation_id": "conversation ids",
    "cache_read_tokens": "tokens read from the cache",
    "cache_write_tokens": "tokens written to the cache",
    "status": "whether requests succeeded or failed",
    "streamed": "whether responses were streamed",
    "metadata": "tags",
    "key_id": "keys",
    "project_id": "projects",
    "user_id": "users",
}


@dataclass(frozen=True)
class Extent:
    oldest: datetime
    newest: datetime
    end: datetime
    """Just after the newest row, or where the last bucket ends."""
    longest_bucket: timedelta
    """Zero where every row is one request."""
    dated_rows: int


@dataclass(frozen=True)
class Named:
    """A key or a project."""

    id: str
    name: str | None
    label: str


class Profile:
    def __init__(self, store: LogStore) -> None:
        self.store = store
        self._present: dict[str, bool] = {}
        self._named: dict[str, dict[str, Named]] = {}
        self._shares: dict[tuple[datetime, timedelta, timedelta], float | None] = {}
        self._created: set[str] = set()
        self._creating = Lock()

    @cached_property
    def extent(self) -> Extent | None:
        """None when no row has a time."""
        [times] = self.store.records(
            """
            SELECT min(timestamp) AS oldest, max(timestamp) AS newest, count(timestamp) AS dated
            FROM requests
            """
        )
        if times["oldest"] is None:
            return None
        [buckets] = self.store.records(
            """
            SELECT max(timestamp + to_seconds(bucket_seconds)) AS "end",
                   coalesce(max(bucket_seconds), 0) AS seconds
            FROM requests WHERE bucket_seconds IS NOT NULL
            """
        )
        end = max(times["newest"] + TICK, buckets["end"] or times["newest"])
        longest_bucket = timedelta(seconds=buckets["seconds"])
        return Extent(times["oldest"], times["newest"], end, longest_bucket, times["dated"])

    @cached_property
    def currencies(self) -> list[str]:
        """The most used first."""
        rows = self.store.records(
            """
            SELECT currency FROM requests WHERE cost IS NOT NULL AND currency IS NOT NULL
            GROUP BY currency ORDER BY count(*) DESC, currency
            """
        )
        return [row["currency"] for row in rows]

    @cached_property
    def tags(self) -> list[str]:
        """The commonest metadata keys."""
        rows = self.store.records(
            f"""
            SELECT tag
            FROM (SELECT unnest(json_keys(metadata)) AS tag FROM requests)
            GROUP BY tag ORDER BY count(*) DESC, tag LIMIT {_MOST_TAGS}
            """
        )
        return [row["tag"] for row in rows]

    @property
    def records_outcomes(self) -> bool:
        """Without them every request counts as a success, which is not worth showing."""
        return self.has("status") or self.has("termination_reason")

    def has(self, column: str) -> bool:
        """Whether any row has a value in one of the table's columns."""
        if column not in self._present:
            sql = f'SELECT 1 FROM requests WHERE "{column}" IS NOT NULL LIMIT 1'
            self._present[column] = bool(self.store.records(sql))
        return self._present[column]

    def usual_share(self, start: datetime, length: timedelta, cycle: timedelta) -> float | None:
        """The median share of a day's or a week's tokens that falls at this time within it.

        None where the log has no whole cycle, or its rows are too coarse to say.
        """
        extent, key = self.extent, (start, length, cycle)
        if extent is None or extent.longest_bucket >= cycle:
            return None
        if key not in self._shares:
            cycles = min((extent.end - extent.oldest) // cycle, _MOST_CYCLES)
            first, width = extent.end - cycles * cycle, cycle // TICK
            [row] = self.store.records(
                f"""
                SELECT median(share) AS share FROM (
                    SELECT sum(if(phase < {length // TICK}, weight, 0)) / sum(weight) AS share
                    FROM (
                        SELECT epoch_us(timestamp) - epoch_us(TIMESTAMP '{first}') AS since,
                               (since + {(first - start) % cycle // TICK}) % {width} AS phase,
                               greatest(total_tokens, 1)::DOUBLE AS weight
                        FROM requests WHERE timestamp >= TIMESTAMP '{first}'
                    )
                    GROUP BY since // {width}
                )
                """
            )
            self._shares[key] = row["share"]
        return self._shares[key]

    def create_once(self, table: str, create: Callable[[LogStore], object]) -> None:
        """For a table that is derived from the whole load, which visitors may share."""
        with self._creating:
            if table not in self._created:
                create(self.store)
                self._created.add(table)

    def missing(self, *columns: str) -> list[str]:
        return [column for column in columns if not self.has(column)]

    def lacks(self, *columns: str) -> list[str]:
        """A sentence that names the missing columns, if there are any."""
        missing = self.missing(*columns)
        names = (f"{_IN_WORDS[name]} (`{name}`)" if name in _IN_WORDS else name for name in missing)
        listed = " or ".join(dict.fromkeys(names))
        return [f"This log does not record {listed}."] if listed else []

    def named(self, kind: str) -> dict[str, Named]:
        """Every key or project, by id, under its latest name."""
        if kind not in self._named:
            rows = self.store.records(
                f"""
                SELECT id, arg_max(name, coalesce(seen, '-infinity')) AS name,
                       bool_or(format = 'gateway') AS always_named
                FROM (
                    SELECT {kind}_id AS id, {kind}_name AS name, format, max(timestamp) AS seen
                    FROM requests WHERE {kind}_id IS NOT NULL GROUP BY ALL
                )
                GROUP BY id ORDER BY name, id
                """
            )
            uses = Counter(row["name"] for row in rows)
            prefixes = Counter(row["id"][:8] for row in rows)
            named = {}
            for row in rows:
                id_, name = row["id"], row["name"]
                short = id_[:8] if len(id_) > 20 and prefixes[id_[:8]] == 1 else id_
                if name is None:
                    label = f"Deleted {kind} ({short})" if row["always_named"] else id_
                else:
                    label = name if uses[name] == 1 else f"{name} ({short})"
                named[id_] = Named(id_, name, label)
            self._named[kind] = named
        return self._named[kind]
