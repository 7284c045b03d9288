"""`no_regression`: is this run worse than the monitor's own recent past?"""

from monitor.slo.regression.check import RECENT_RUNS, accepted, check_regression

__all__ = ["RECENT_RUNS", "accepted", "check_regression"]
