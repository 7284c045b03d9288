"""Writing a run as its differences from the one before."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import orjson
from sqlalchemy import Connection, Table, insert

from monitor.model.answer import Answer, Answers
from monitor.model.judgments import Judgments
from monitor.model.measure import Floats
from monitor.model.rule import Rule, RuleStatus
from monitor.model.run import Run, RunResult
from monitor.model.schedule import Claim
from monitor.store import schema
from monitor.store.answers import StageReader, StageWriter
from monitor.store.content import register_judgments
from monitor.store.database import inserted_id
from monitor.store.queries import register_queries
from monitor.store.runs import latency_row, slot_ms
from monitor.store.series import SCORES, Kind, register_series, scores_in_force
from monitor.store.texts import TextReader, TextWriter

_insert = cache(insert)  # building a statement takes longer than executing it


@dataclass
class _Keys:
    """The database's keys for one version of the judgments."""

    judgments: Judgments
    judgment_set_id: int
    by_query: Mapping[str, int]
    in_order: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self.in_order = [self.by_query[query_id] for query_id in self.judgments.query_ids]


class RunWriter:
    """Writes one monitor's runs, remembering what it wrote. Discard it after a rollback."""

    def __init__(self) -> None:
        self._monitor_id = 0
        self._series: dict[Kind, dict[str, int]] = {}
        self._keys: _Keys | None = None
        self._last_run: int | None = None
        self._scores: dict[str, Floats] = {}
        self._stages: dict[str, StageWriter] = {}
        self._texts: TextWriter | None = None

    @property
    def judgment_set_id(self) -> int:
        """That of the run written last."""
        assert self._keys is not None
        return self._keys.judgment_set_id

    def write(
        self,
        connection: Connection,
        monitor_id: int,
        claim: Claim,
        result: RunResult,
        previous: Run | None,
    ) -> int:
        """Store the run, which follows `previous`, and give its id."""
        self._monitor_id, run = monitor_id, result.run
        last_run = previous.run_id if previous else None
        if last_run is None or last_run != self._last_run:
            self._start_afresh(connection)
        keys = self._keys if self._keys and self._keys.judgments is run.judgments else None
        set_id = keys.judgment_set_id if keys else register_judgments(connection, run.judgments)
        run_id = self._add_run(connection, claim, result, set_id)
        if keys is None:
            by_query = register_queries(connection, monitor_id, run.judgments.queries, run_id)
            self._keys = keys = _Keys(run.judgments, set_id, by_query)
            self._scores = self._stored_scores(connection, run_id, last_run, keys)
        assert self._texts is not None
        self._texts.write(connection, run_id, run)
        self._write_answers(connection, run_id, run.answers, previous, keys)
        self._write_scores(connection, run_id, result, keys)
        self._write_summaries(connection, run_id, result)
        self._last_run = run_id
        return run_id

    def series(self, connection: Connection, kind: Kind, names: list[str]) -> Mapping[str, int]:
        """The ids of all series of this kind, among them these."""
        if kind not in self._series or not self._series[kind].keys() >= set(names):
            self._series[kind] = register_series(connection, self._monitor_id, kind, names)
        return self._series[kind]

    def _start_afresh(self, connection: Connection) -> None:
        """Another process wrote last: trust only the database."""
        self._series, self._stages, self._keys = {}, {}, None
        self._texts = TextWriter(connection, self._monitor_id)

    def _add_run(self, connection: Connection, claim: Claim, result: RunResult, set_id: int) -> int:
        run = result.run
        row = {
            "monitor_id": self._monitor_id,
            "trigger": claim.trigger.value,
            "slot_ms": claim.slot and slot_ms(claim.slot),
            "started_at": claim.started_at,
            "duration": run.duration,
            "judgment_set_id": set_id,
            "stages": orjson.dumps({name: run.depths.get(name) for name in run.answers}).decode(),
            **result.counts._asdict(),
        }
        return inserted_id(connection.execute(_insert(schema.runs), row))

    def _write_answers(
        self,
        connection: Connection,
        run_id: int,
        answers: Answers,
        previous: Run | None,
        keys: _Keys,
    ) -> None:
        assert self._texts is not None
        before = previous.answers if previous else {}
        stage_ids = self.series(connection, "stage", [*(before.keys() | answers.keys())])
        for stage in before.keys() | answers.keys():
            if stage not in self._stages:
                rows = self._rows(connection, stage, stage_ids[stage], previous)
                self._stages[stage] = StageWriter(stage_ids[stage], rows)
            old, new = before.get(stage, {}), answers.get(stage, {})
            self._stages[stage].write(connection, run_id, new, old, keys.by_query, self._texts)

    def _rows(
        self, connection: Connection, stage: str, stage_id: int, previous: Run | None
    ) -> Mapping[str, Answer]:
        """The stage's rows in force, which are the last run's answers unless it had edits."""
        if previous is None or stage not in previous.answers:
            return {}
        texts = TextReader(connection, self._monitor_id)
        reader = StageReader(connection, self._monitor_id, stage_id, texts)
        if reader.has_edits(previous.run_id):
            return reader.rows(previous.run_id, previous.judgments)
        return previous.answers[stage]

    def _stored_scores(
        self, connection: Connection, run_id: int, last_run: int | None, keys: _Keys
    ) -> dict[str, Floats]:
        """The last run's scores of these queries. Those of queries that have left are ended."""
        if last_run is None:
            return {}
        names = {key: name for name, key in self.series(connection, "measure", []).items()}
        ours = np.array(keys.in_order, np.int64)
        order = ours.argsort()
        scores = {}
        for measure_id, stored, values in scores_in_force(
            connection, self._monitor_id, list(names), last_run
        ):
            stays = np.isin(stored, ours, assume_unique=True)
            scores[names[measure_id]] = of_measure = np.full(len(ours), np.nan)
            of_measure[order[ours.searchsorted(stored[stays], sorter=order)]] = values[stays]
            SCORES.close(connection, [(measure_id, key) for key in stored[~stays].tolist()], run_id)
        return scores

    def _write_scores(
        self, connection: Connection, run_id: int, result: RunResult, keys: _Keys
    ) -> None:
        scores = {str(measure): values for measure, values in result.scores.items()}
        measure_ids = self.series(connection, "measure", list(scores))
        nothing = np.full(len(keys.in_order), np.nan)
        in_order = keys.in_order
        ended: list[tuple[int, int]] = []
        for name, old in self._scores.items():
            changed = (old != scores.get(name, nothing)) & ~np.isnan(old)
            ended += [(measure_ids[name], in_order[at]) for at in np.flatnonzero(changed).tolist()]
        SCORES.close(connection, ended, run_id)
        for name, new in scores.items():
            begun = np.flatnonzero((self._scores.get(name, nothing) != new) & ~np.isnan(new))
            measure_id, values = (
                measure_ids[name],
                zip(begun.tolist(), new[begun].tolist(), strict=True),
            )
            SCORES.add(connection, [(measure_id, in_order[at], run_id, v) for at, v in values])
        self._scores = scores

    def _write_summaries(self, connection: Connection, run_id: int, result: RunResult) -> None:
        def add(table: Table, kind: Kind, rows: Mapping[str, Mapping[str, Any]]) -> None:
            if rows:
                ids = self.series(connection, kind, list(rows))
                keyed = [{"series_id": ids[n], "run_id": run_id, **row} for n, row in rows.items()]
                connection.execute(_insert(table), keyed)

        means, rules = result.means, result.rules
        add(schema.means, "measure", {str(m): {"value": mean} for m, mean in means.items()})
        add(schema.verdicts, "rule", {rule.key: _verdict_row(rule, found) for rule, found in rules})
        packed = {stage: latency_row(result.run, stage) for stage in result.run.latencies}
        add(schema.latencies, "stage", packed)


def _verdict_row(rule: Rule, status: RuleStatus) -> dict[str, Any]:
    groups = {group.group: (group.verdict, group.value) for group in status.groups}
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY
    by_group = orjson.dumps(groups, option=options).decode() if groups else None
    event = status.event and schema.to_json(status.event)
    return {
        "verdict": status.verdict.value,
        "value": status.value,
        "by_group": by_group,
        "event": event,
        "threshold": rule.expect.threshold and rule.expect.threshold.value,
    }
