"""Compares each request with the one before it in its thread, once for a whole load.

The result is the table `misses`. No filter applies here, so a request keeps its predecessor
whatever is selected.
"""

from cachemeter.logs.misses.rules_table import ensure_rules
from cachemeter.logs.misses.terms import IN_CONVERSATION, MISS_COST, RULE_NAME, WRITTEN
from cachemeter.logs.queries.profile import Profile

SHORTEST_LIFETIME_SECONDS = 300
# The tokens that close one request and open the next turn differ even in healthy traffic.
_FRAMING_TOKENS = 32
_UNKNOWN_STEP_TOKENS = 1_024

_MISSES = f"""
CREATE OR REPLACE TABLE misses AS
WITH turns AS (
    SELECT row_id, timestamp, rule_name, minimum, lifetime, long_lifetime, input_tokens,
           cache_read_tokens,
           hash(conversation_id, thread_id) AS thread,
           hash(priced_as, coalesce(upstream_model, model)) AS cache,
           coalesce(ttft_ms, total_ms) AS ready_ms,
           CASE WHEN cache_write_tokens > 0 THEN false WHEN cache_write_long_tokens > 0 THEN true
           END AS wrote_long,
           -- A cache that needs no marker and reports no writes keeps the whole prompt.
           (markers = 'unused' OR (markers IS DISTINCT FROM 'required' AND has_reads)) IS TRUE
               AND (NOT has_writes OR cache_write_tokens IS NULL) AS automatic,
           CASE WHEN cache_read_tokens IS NULL THEN 0
                WHEN NOT automatic THEN cache_read_tokens + {WRITTEN}
                WHEN input_tokens < minimum THEN 0
                ELSE input_tokens - input_tokens % coalesce(step, 1)
           END AS leaves,
           coalesce(step, if(automatic, greatest(minimum, {_UNKNOWN_STEP_TOKENS}),
                             {_FRAMING_TOKENS})) AS allowance
    FROM requests LEFT JOIN cache_rules ON rule_name = {RULE_NAME}
    WHERE {IN_CONVERSATION}
),
pairs AS (
    SELECT row_id, rule_name, minimum, lifetime, long_lifetime, input_tokens,
           lag(row_id) OVER thread AS previous_row_id,
           lag(leaves) OVER thread AS left_tokens,
           lag(cache) OVER thread <> cache AS model_changed,
           epoch(timestamp - lag(timestamp) OVER thread) AS pause_seconds,
           -- Reads renew an entry for the lifetime that it was written with.
           coalesce(lag(wrote_long IGNORE NULLS) OVER thread, wrote_long, false) AS lives_long,
           least(left_tokens, input_tokens) - cache_read_tokens AS missed_tokens,
           missed_tokens > allowance AS is_miss
    FROM turns
    WINDOW thread AS (PARTITION BY thread ORDER BY timestamp, row_id)
    -- Nothing can be read until the response that writes it has begun.
    QUALIFY left_tokens > 0 AND (pause_seconds * 1000 < lag(ready_ms) OVER thread) IS NOT TRUE
        AND (is_miss OR (lifetime IS NULL AND pause_seconds > {SHORTEST_LIFETIME_SECONDS}))
),
survived AS (
    SELECT rule_name, max(pause_seconds) AS longest_pause FROM pairs WHERE NOT is_miss GROUP BY ALL
)
SELECT row_id, previous_row_id, pause_seconds,
       coalesce(if(lives_long, long_lifetime, NULL), lifetime, longest_pause,
                {SHORTEST_LIFETIME_SECONDS}) AS lifetime_seconds,
       CASE WHEN model_changed THEN 'model_changed'
            WHEN pairs.input_tokens < minimum THEN 'below_minimum'
            WHEN pause_seconds > lifetime_seconds THEN 'expired'
            WHEN pairs.input_tokens < left_tokens THEN 'context_shrank'
            ELSE 'prefix_changed'
       END AS cause,
       missed_tokens, {MISS_COST} AS cost_usd,
       lifetime IS NULL AS lifetime_assumed,
       pause_seconds <= long_lifetime AS within_long_lifetime
FROM pairs JOIN requests USING (row_id) LEFT JOIN survived USING (rule_name)
WHERE is_miss
"""


def ensure_misses(profile: Profile) -> None:
    ensure_rules(profile)
    profile.create_once("misses", lambda store: store.records(_MISSES))
