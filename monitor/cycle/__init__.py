"""One run: replay, assess and, if it is to be kept, commit. `run`, `check` and `demo` share it."""

from monitor.cycle.once import check
from monitor.cycle.report import RunReport

__all__ = ["RunReport", "check"]
