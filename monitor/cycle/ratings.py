"""A monitor with its stored ratings. Each run reads them anew, so all replicas use the same."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.judgments.moves import find_moves
from monitor.judgments.ratings import standing, with_ratings
from monitor.model.judgments import Judgments
from monitor.model.rating import Rating
from monitor.model.run import Run
from monitor.store import monitors
from monitor.store.ratings import add_ratings, read_ratings


class RatingsCache:
    """One monitor's ratings: `read` them, `apply` them, `follow` a run's new ids and `save` those.

    `stored` are all the ratings that were read, oldest first.
    """

    def __init__(self) -> None:
        self.stored: tuple[Rating, ...] = ()
        self._moves: tuple[Rating, ...] = ()
        self._merged: tuple[Judgments, tuple[Rating, ...], Judgments] | None = None

    def read(self, connection: Connection, monitor: Monitor) -> None:
        found = monitors.find_first(connection, monitor.names)
        found = found or monitors.find(connection, monitor.name)
        self.stored = read_ratings(connection, found.id, self.stored) if found else ()
        self._moves = ()

    def apply(self, monitor: Monitor) -> Monitor:
        """The monitor with the ratings in its judgments, which keep their cache until a change."""
        unrated, ratings = monitor.unrated or monitor.judgments, self.stored + self._moves
        if self._merged is None or self._merged[:2] != (unrated, ratings):
            self._merged = unrated, ratings, with_ratings(unrated, ratings)
        if self._merged[2] is monitor.judgments:
            return monitor
        return replace(monitor, judgments=self._merged[2], unrated=unrated)

    def follow(self, monitor: Monitor, run: Run, earlier: Sequence[Run]) -> Run:
        """The run, judged with the ratings of any documents that it returned under new ids."""
        self._moves = tuple(find_moves(standing(self.stored), run, earlier))
        return replace(run, judgments=self.apply(monitor).judgments) if self._moves else run

    def save(self, connection: Connection, monitor: Monitor) -> None:
        if self._moves:
            add_ratings(connection, monitor.name, self._moves)
