"""cachecanary's median time over request bodies: cachecanary_lint.py BODIES_JSON CLOCK"""

import json
import sys
import time
from pathlib import Path
from statistics import median

from cachecanary.lint import lint
from cachecanary.request import normalize

clock = getattr(time, sys.argv[2])
seconds, flagged = [], []
for body in json.loads(Path(sys.argv[1]).read_bytes()):
    start = clock()
    findings = lint(normalize(body, f"anthropic.{body['model']}"))
    seconds.append(clock() - start)
    flagged.append(any(finding.rule == "dynamic-in-prefix" for finding in findings))
print(json.dumps({"seconds": median(seconds), "flagged": flagged}))
