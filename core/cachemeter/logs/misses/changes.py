"""What else changed at the moment of a drop: a release tag, the client, the provider."""

from datetime import datetime

from cachemeter.logs.misses.results import Route
from cachemeter.logs.misses.terms import on_route
from cachemeter.logs.queries.dimensions import LONGEST_SHOWN_TAG
from cachemeter.logs.queries.selection import Selection

_NEIGHBOURS = 20


def changes_at(selection: Selection, route: Route, moment: datetime) -> list[tuple[str, str, str]]:
    """Each label that had one value just before the drop and another just after it."""
    on_it, parameters = on_route(route)
    side = f"""
        SELECT timestamp >= $since AS is_after, client, upstream_model, provider, region, metadata
        FROM requests WHERE {selection.matches} AND {on_it} AND timestamp
    """
    rows = selection.records(
        f"""
        WITH near AS (
            ({side} < $since ORDER BY timestamp DESC LIMIT {_NEIGHBOURS})
            UNION ALL ({side} >= $since ORDER BY timestamp LIMIT {_NEIGHBOURS})
        ),
        labels AS (
            SELECT is_after, key AS name, value ->> '$' AS value
            FROM near, json_each(json_merge_patch(coalesce(metadata, '{{}}'), json_object(
                'client', client, 'upstream model', upstream_model,
                'provider', provider, 'region', region
            )))
        ),
        commonest AS (
            SELECT * FROM labels WHERE greatest(length(name), length(value)) <= {LONGEST_SHOWN_TAG}
            GROUP BY ALL HAVING count(*) >= {_NEIGHBOURS} * 0.8
        )
        SELECT name, before.value AS before, after.value AS after
        FROM commonest AS before JOIN commonest AS after USING (name)
        WHERE after.is_after AND NOT before.is_after AND before.value <> after.value
        ORDER BY name LIMIT 3
        """,
        parameters | {"since": moment},
    )
    return [(row["name"], row["before"], row["after"]) for row in rows]
