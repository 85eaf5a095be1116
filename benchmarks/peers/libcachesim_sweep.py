"""libCacheSim's LRU block hit ratios: libcachesim_sweep.py TRACE BLOCKS...

It has no reader for this format and no notion of a prefix, so each block becomes one access, tail
first, in its fastest binary format; the simulation itself runs in C.
"""

import json
import sys
import tempfile
from itertools import chain
from pathlib import Path

import libcachesim
import numpy as np

path, *sizes = sys.argv[1:]
with Path(path).open("rb") as lines:
    rows = [json.loads(line) for line in lines]
ids = np.fromiter(chain.from_iterable(row["hash_ids"][::-1] for row in rows), np.uint64)
records = np.zeros(len(ids), [("time", "<u4"), ("id", "<u8"), ("size", "<u4"), ("next", "<i8")])
records["id"], records["size"], records["next"] = ids + 1, 1, -1
with tempfile.NamedTemporaryFile(suffix=".oracleGeneral.bin") as file:
    records.tofile(file.name)
    ratios = []
    for size in sizes:
        reader = libcachesim.TraceReader(file.name, libcachesim.TraceType.ORACLE_GENERAL_TRACE)
        ratios.append(1 - libcachesim.LRU(int(size)).process_trace(reader)[0])
print(json.dumps(ratios))
