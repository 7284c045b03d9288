"""The stored runs that a monitor's next run looks back on."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.model.rule import Verdict
from monitor.model.run import History, Replay, Snapshot
from monitor.slo.regression import RECENT_RUNS
from monitor.store import judgment_sets, runs
from monitor.store.monitors import StoredMonitor
from monitor.store.runs import snapshots


class HistoryReader:
    """Keeps the snapshots that it last gave out, so that a steady daemon reads none."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._known: dict[int, Snapshot] = {}

    def history(self, connection: Connection, stored: StoredMonitor) -> History:
        """The latest run, and as many more as the rules need."""
        judgment_sets.digest(self._monitor.judgments)  # stored runs then share this object
        learners = {rule.key for rule in self._monitor.rules if rule.needs_history}
        memos = {key: memo for key, memo in stored.state.memos.items() if key in learners}
        # A breach's diagnosis looks back too, for its onset and for unstable queries.
        last = stored.state.latest
        breached = last and any(rule.verdict is Verdict.BREACH for rule in last.rules.values())
        latest = runs.latest(connection, stored.id, RECENT_RUNS if learners or breached else 1)
        wanted = {run.id for run in latest}.union(*(memo.runs for memo in memos.values()))
        found = self._load(connection, stored, wanted)
        kept = wanted.union(stored.state.baselines.values())
        self._known = {run_id: run for run_id, run in self._known.items() if run_id in kept}
        return History(found, memos)

    def snapshot(
        self, connection: Connection, stored: StoredMonitor, run_id: int | None
    ) -> Snapshot | None:
        return next(iter(self._load(connection, stored, [run_id] if run_id else [])), None)

    def remember(self, run: Snapshot) -> None:
        self._known[run.run_id] = run

    def _load(
        self, connection: Connection, stored: StoredMonitor, run_ids: Iterable[int]
    ) -> tuple[Snapshot, ...]:
        wanted = sorted(run_ids)
        if not self._known.keys() >= set(wanted):
            found = runs.by_id(connection, stored.id, wanted)
            read = snapshots(connection, stored.id, found, self._known)
            self._known |= {run.run_id: run for run in read}
        return tuple(self._known[run_id] for run_id in wanted if run_id in self._known)


def share_unchanged(replay: Replay, previous: Snapshot | None) -> Replay:
    """The replay with the previous run's objects wherever equal, so that history costs little."""
    answers = {}
    for stage, new in replay.answers.items():
        old = previous.answers.get(stage, {}) if previous else {}
        answers[stage] = {
            query: before if (before := old.get(query)) == answer else answer
            for query, answer in new.items()
        }
    return replace(replay, answers=answers)
