"""`make bench`: prints a Markdown table of speeds and sizes, each beside its target.

It fails if a section does, as when two sides disagree, and not for a missed target.
"""

import argparse
import logging
import os
import platform
import sys
import time

from benchmarks.speed.report import run_sections
from benchmarks.speed.rows import ROWS, measure

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"Default: {' '.join(ROWS)}")
parser.add_argument("--quick", action="store_true", help="tiny inputs, whose figures mean nothing")
parser.add_argument("--seed", type=int, default=int(time.time()), help="Default: new inputs")
options = parser.parse_args()
if unknown := set(options.sections) - ROWS.keys():
    parser.error(f"no such section: {', '.join(sorted(unknown))}")

# Pages are timed under a clock that stands still, of which the daemon warns.
logging.getLogger("monitor").setLevel(logging.ERROR)
print(f"Python {platform.python_version()}, {os.cpu_count()} cores, seed {options.seed}")
names = options.sections or ROWS
failed = run_sections({n: measure(n, quick=options.quick, seed=options.seed) for n in names})
sys.exit(1 if failed else 0)
