"""`make bench`: prints a Markdown table for each row. It fails only if two sides disagree."""

import argparse
import gc
import os
import platform
import time

from benchmarks.speed.figures import HEADER
from benchmarks.speed.rows import ROWS, measure
from monitor.cli import _OBJECTS_BETWEEN_COLLECTIONS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("rows", nargs="*", metavar="ROW", help=f"Default: {' '.join(ROWS)}")
parser.add_argument("--quick", action="store_true", help="tiny inputs, whose figures mean nothing")
parser.add_argument("--seed", type=int, default=int(time.time()), help="Default: new inputs")
options = parser.parse_args()
if unknown := set(options.rows) - ROWS.keys():
    parser.error(f"no such row: {', '.join(sorted(unknown))}")

# Garbage is collected as under the command, for every side, and the peers' modules are not swept.
gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
gc.freeze()
print(f"Python {platform.python_version()}, {os.cpu_count()} cores, seed {options.seed}")
missed = []
for name in options.rows or ROWS:
    began = time.monotonic()
    print(f"\n### {name}\n\n{HEADER}", flush=True)
    for figure in measure(name, quick=options.quick, seed=options.seed):
        print(figure, flush=True)
        missed += [f"{name}: {figure.work}"] if figure.met is False else []
    print(f"\nTook {time.monotonic() - began:.0f} s; load average {os.getloadavg()[0]:.1f}.")
print("\nMissed:" if missed else "\nNo target was missed.", *missed, sep="\n- ")
