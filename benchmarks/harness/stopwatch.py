"""Runs a command, and writes its wall seconds, CPU seconds and peak bytes to a file.

A child's peak memory starts at its parent's, so the parent is this small script.
"""

import os
import sys
import time

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    wall = time.perf_counter() - start
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(report, "w") as file:  # noqa: PTH123
        print(wall, usage.ru_utime + usage.ru_stime, peak, file=file)
    sys.exit(os.waitstatus_to_exitcode(status))
