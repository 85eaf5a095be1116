"""The slow, obvious cache that the fast path must equal. It shares no code with it."""

from collections import OrderedDict, defaultdict


def hits_by_request(rows, block_size, ttl_ms=None, capacity_tokens=None, apart=("model",)):
    """(row, hit tokens) in time order. A block is known by all the ids up to its own."""
    caches = defaultdict(OrderedDict)
    hits = []
    for row in sorted(rows, key=lambda row: row["timestamp"]):
        cache = caches[tuple(row.get(name) for name in apart)]
        ids, now = row["hash_ids"], row["timestamp"]
        prefixes = [tuple(ids[: length + 1]) for length in range(len(ids))]
        found = 0
        for prefix in prefixes:
            if prefix not in cache or (ttl_ms is not None and now - cache[prefix] > ttl_ms):
                break
            found += 1
        hits.append((row, min(found * block_size, row["input_length"])))
        for prefix in reversed(prefixes):
            cache[prefix] = now
            cache.move_to_end(prefix)
        while capacity_tokens is not None and len(cache) * block_size > capacity_tokens:
            cache.popitem(last=False)
    return hits


def hit_tokens(rows, block_size, skip=0, **cache):
    return sum(hit for _, hit in hits_by_request(rows, block_size, **cache)[skip:])
