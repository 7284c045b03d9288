"""Wraps each Prometheus rule file in a PrometheusRule, here or in the folder given."""

import sys
import textwrap
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEADER = """\
# Written by generate.py from ../prometheus/{name}.yaml. Edit that file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: retrieval-monitor-{name}
spec:
"""


def main(folder: Path) -> None:
    for source in (HERE.parent / "prometheus").glob("*.yaml"):
        text = HEADER.format(name=source.stem) + textwrap.indent(source.read_text(), "  ")
        (folder / f"rules-{source.name}").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else HERE)
