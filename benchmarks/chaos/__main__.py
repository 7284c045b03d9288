"""`make chaos`."""

import argparse
import sys

from benchmarks.chaos.audit import audit
from benchmarks.chaos.storm import storm
from tests.support.processes import scratch_folder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "--size", "--kills", dest="kills", type=int, default=210, help="kills per database"
)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--database", choices=["sqlite", "postgresql"], action="append")
options = parser.parse_args()

failed = False
for database in options.database or ["sqlite", "postgresql"]:
    with scratch_folder() as folder, storm(folder, database, options.kills, options.seed) as record:
        counts, faults = audit(record)
    print(f"{database}, seed {options.seed}")
    for name, count in (counts | {"faults": len(faults)}).items():
        print(f"  {name:<28}{count:>8,}")
    for fault in faults[:20]:
        print(f"  FAULT: {fault}")
    failed |= bool(faults)
sys.exit(failed)
