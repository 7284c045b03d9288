"""A monitor as its next run will find it, with every rating that any replica has stored."""

from functools import lru_cache
from threading import Lock
from typing import NamedTuple

from sqlalchemy import Connection

from monitor.analysis.archive import Archive, NoRunsError
from monitor.config.models import Monitor
from monitor.cycle.live_judgments import LiveJudgmentsCache
from monitor.cycle.ratings import RatingsCache
from monitor.labelling.recent import RecentRuns, read_recent
from monitor.model.judgments import Judgments
from monitor.model.rating import Rating

_MONITORS_KEPT = 8


class Rated(NamedTuple):
    """`monitor` has the `ratings` in its judgments, and `unrated` is the set without them."""

    monitor: Monitor
    ratings: tuple[Rating, ...]

    @property
    def unrated(self) -> Judgments:
        return self.monitor.unrated or self.monitor.judgments


class _Cache:
    """What was read for the last request, so that the next reads only what is new."""

    def __init__(self, monitor: Monitor) -> None:
        self.lock = Lock()
        self.live = LiveJudgmentsCache(monitor) if monitor.live else None
        self.ratings = RatingsCache()
        self.recent = RecentRuns(())


_cache_of = lru_cache(_MONITORS_KEPT)(_Cache)


def read_rated(connection: Connection, monitor: Monitor) -> Rated:
    """`monitor` is the config's own, here and below."""
    cache = _cache_of(monitor)
    with cache.lock:
        if cache.live:
            cache.live.read(connection)
            monitor = cache.live.current()
        cache.ratings.read(connection, monitor)
        return Rated(cache.ratings.apply(monitor), cache.ratings.stored)


def recent_runs(connection: Connection, monitor: Monitor) -> tuple[RecentRuns, Archive | None]:
    """With the archive that they are from, unless the monitor has never run."""
    try:
        archive = Archive(connection, monitor)
    except NoRunsError:
        return RecentRuns(()), None
    cache = _cache_of(monitor)
    if not cache.recent.runs or cache.recent.runs[-1].run_id != archive.latest_id:
        cache.recent = read_recent(archive)
    return cache.recent, archive
