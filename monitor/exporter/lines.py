"""Sample lines, which are the same in the Prometheus and OpenMetrics text formats.

They are written here, and not by prometheus-client, so that a monitor's lines can be kept between
scrapes and its labels escaped once for all of its samples.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import isfinite

from monitor.exporter.names import Family


def label(name: str, value: str) -> str:
    escaped = value.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"")
    return f'{name}="{escaped}"'


def labels(pairs: Mapping[str, str]) -> str:
    return ",".join(label(name, value) for name, value in pairs.items())


class Lines:
    """Samples, gathered by family."""

    def __init__(self) -> None:
        self._lines: defaultdict[Family, list[str]] = defaultdict(list)

    def add(self, family: Family, label_text: str, value: float | None) -> None:
        """Leaves out what was not measured: NaN would pass every comparison unseen."""
        if value is not None and isfinite(value):
            self._lines[family].append(f"{family.name}{{{label_text}}} {float(value)}\n")

    def encode(self) -> dict[Family, bytes]:
        return {
            family: "".join(lines).encode(errors="replace") for family, lines in self._lines.items()
        }
