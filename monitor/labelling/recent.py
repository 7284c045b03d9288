"""Reading the stored runs that the queue is built from."""

from collections.abc import Sequence
from typing import NamedTuple

from monitor.analysis.archive import Archive
from monitor.config.models import Monitor
from monitor.labelling.queue import Queue, build_queue
from monitor.model.run import Run
from monitor.store.history import RunRange

RECENT_RUNS = 20


class RecentRuns(NamedTuple):
    """The latest runs, oldest first, and the older runs that new results are told from.

    They stay the same until the next run, however many ratings are given, so they may be kept.
    """

    runs: Sequence[Run]
    references: Sequence[Run] = ()

    def queue(self, monitor: Monitor, depth: int | None = None) -> Queue:
        """The queue under `monitor.judgments`, which should hold the ratings given so far."""
        watched = monitor.judgments, monitor.rules, monitor.measures
        return build_queue(*watched, self.runs, self.references, depth)


def read_recent(archive: Archive, count: int = RECENT_RUNS) -> RecentRuns:
    runs = list(archive.load_all(archive.recent(count)))
    first = archive.load(next(archive.runs_in(RunRange(0, archive.latest_id))).run_id)
    aged_from = (
        archive.load_if_kept(archive.state.ageing.reference_run) if archive.state.ageing else None
    )
    return RecentRuns(runs, [first, *filter(None, [aged_from])])
