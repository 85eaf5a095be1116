"""The table `cache_rules`: what is known of each logged model's cache, for queries to join."""

import json

from cachemeter.logs.misses.terms import RULE_NAME, WRITTEN
from cachemeter.logs.queries.profile import Profile
from cachemeter.logs.sql import json_rows
from cachemeter.logs.store import LogStore
from cachemeter.pricing.cache_rules import cache_rules

_RULE_COLUMNS = {
    "rule_name": "VARCHAR",
    "minimum": "INTEGER",
    "step": "INTEGER",
    "markers": "VARCHAR",
    "lifetime": "INTEGER",
    "long_lifetime": "INTEGER",
    "has_reads": "BOOLEAN",
    "has_writes": "BOOLEAN",
}


def ensure_rules(profile: Profile) -> None:
    profile.create_once("cache_rules", _create_rules)


def _create_rules(store: LogStore) -> None:
    models = store.records(
        f"""
        SELECT {RULE_NAME} AS rule_name, bool_or(priced_as IS NOT NULL) AS is_listed,
               max(cache_read_tokens) > 0 AS has_reads, max({WRITTEN}) > 0 AS has_writes
        FROM requests WHERE cache_read_tokens IS NOT NULL GROUP BY ALL
        """
    )
    for model in models:
        name = model["rule_name"]
        listed = store.book.find(name) if model["is_listed"] else None
        rules = listed.rules if listed else cache_rules("", name)
        model |= {
            "minimum": rules.minimum_prefix_tokens,
            "step": rules.granularity_tokens,
            "markers": rules.markers,
            "lifetime": rules.lifetime_seconds,
            "long_lifetime": rules.long_lifetime_seconds,
        }
    store.records(
        f"CREATE OR REPLACE TABLE cache_rules AS {json_rows('models', _RULE_COLUMNS)}",
        {"models": json.dumps(models)},
    )
