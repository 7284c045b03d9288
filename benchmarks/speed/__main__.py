"""`make bench`: prints a Markdown table for each section, and then one of the headline rows.

It fails if a section does, as when two sides disagree, and not for a missed target.
"""

import argparse
import gc
import logging
import os
import platform
import sys
import time

from benchmarks.speed.report import run_sections
from benchmarks.speed.rows import ROWS, measure
from monitor.cli import _OBJECTS_BETWEEN_COLLECTIONS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"Default: {' '.join(ROWS)}")
parser.add_argument("--quick", action="store_true", help="tiny inputs, whose figures mean nothing")
parser.add_argument("--seed", type=int, default=int(time.time()), help="Default: new inputs")
options = parser.parse_args()
if unknown := set(options.sections) - ROWS.keys():
    parser.error(f"no such section: {', '.join(sorted(unknown))}")

# Garbage is collected as under the command, for every side, and the peers' modules are not swept.
gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
gc.freeze()
# Pages are timed under a clock that stands still, of which the daemon warns.
logging.getLogger("monitor").setLevel(logging.ERROR)
print(f"Python {platform.python_version()}, {os.cpu_count()} cores, seed {options.seed}")
names = options.sections or ROWS
failed = run_sections({n: measure(n, quick=options.quick, seed=options.seed) for n in names})
sys.exit(1 if failed else 0)
