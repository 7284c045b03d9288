"""Writing a run as its differences from the one before."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import orjson
from sqlalchemy import Connection, Table, insert

from monitor.model.answer import Answer, Answers
from monitor.model.judgments import Judgments
from monitor.model.measure import REPORTED, Floats
from monitor.model.rule import Rule, RuleStatus
from monitor.model.run import Run, RunResult
from monitor.model.schedule import Claim
from monitor.store import schema
from monitor.store.answers import StageReader, StageWriter
from monitor.store.content import register_judgments
from monitor.store.database import inserted_id
from monitor.store.queries import register_queries
from monitor.store.runs import latency_row, slot_ms
from monitor.store.series import SCORES, Kind, register_series
from monitor.store.texts import TextReader, TextWriter


class RunWriter:
    """Writes one monitor's runs, remembering what it wrote.

    It is good for as long as `last_run` is the monitor's latest run, and nothing is rolled back.
    """

    def __init__(self, connection: Connection, monitor_id: int, last_run: int | None) -> None:
        self.last_run = last_run
        self.judgment_set_id = 0
        self._monitor_id = monitor_id
        self._judgments: Judgments | None = None
        self._query_keys: Mapping[str, int] = {}
        self._series: dict[Kind, dict[str, int]] = {}
        self._scores: dict[str, Floats] = {}
        self._stages: dict[str, StageWriter] = {}
        self._texts = TextWriter(connection, monitor_id)

    def write(
        self, connection: Connection, claim: Claim, result: RunResult, previous: Run | None
    ) -> int:
        """Store the run, which follows `previous`, and give its id."""
        run, judgments = result.run, result.run.judgments
        if judgments is not self._judgments:
            self.judgment_set_id = register_judgments(connection, judgments)
        run_id = self._add_run(connection, claim, result)
        if judgments is not self._judgments:
            keys = register_queries(connection, self._monitor_id, judgments.queries, run_id)
            self._judgments, self._query_keys = judgments, keys
            self._scores = self._stored_scores(connection, run_id, judgments)
        self._texts.write(connection, run_id, run)
        self._write_answers(connection, run_id, run.answers, previous)
        self._write_scores(connection, run_id, result)
        self._write_summaries(connection, run_id, result)
        self.last_run = run_id
        return run_id

    def series(self, connection: Connection, kind: Kind, names: Iterable[str]) -> Mapping[str, int]:
        """The ids of all series of this kind, among them these."""
        wanted = dict.fromkeys(names)
        if kind not in self._series or wanted.keys() - self._series[kind].keys():
            self._series[kind] = register_series(connection, self._monitor_id, kind, wanted)
        return self._series[kind]

    def _add_run(self, connection: Connection, claim: Claim, result: RunResult) -> int:
        run = result.run
        row = {
            "monitor_id": self._monitor_id,
            "trigger": claim.trigger.value,
            "slot_ms": claim.slot and slot_ms(claim.slot),
            "started_at": claim.started_at,
            "duration": run.duration,
            "judgment_set_id": self.judgment_set_id,
            "stages": orjson.dumps({name: run.depths.get(name) for name in run.answers}).decode(),
            **result.counts._asdict(),
        }
        return inserted_id(connection.execute(insert(schema.runs), row))

    def _write_answers(
        self, connection: Connection, run_id: int, answers: Answers, previous: Run | None
    ) -> None:
        before = previous.answers if previous else {}
        stages = before.keys() | answers.keys()
        stage_ids = self.series(connection, "stage", stages)
        for stage in stages:
            if stage not in self._stages:
                rows = self._rows(connection, stage, stage_ids[stage], previous)
                self._stages[stage] = StageWriter(stage_ids[stage], rows)
            old, new = before.get(stage, {}), answers.get(stage, {})
            self._stages[stage].write(connection, run_id, new, old, self._query_keys, self._texts)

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
        self, connection: Connection, run_id: int, judgments: Judgments
    ) -> dict[str, Floats]:
        """The last run's scores of these queries. Those of queries that have left are ended."""
        if self.last_run is None:
            return {}
        scores = {}
        for name, measure_id in self.series(connection, "measure", []).items():
            rows = SCORES.in_force(connection, self._monitor_id, measure_id, self.last_run)
            stored = {row[0]: row[1] for row in rows}
            scores[name] = np.array([stored.pop(query, np.nan) for query in judgments.query_ids])
            SCORES.close(connection, measure_id, [self._query_keys[q] for q in stored], run_id)
        return scores

    def _write_scores(self, connection: Connection, run_id: int, result: RunResult) -> None:
        # A row for each query and run would be many times the size of what the run keeps of them.
        lasting = [one for one in result.scores.items() if one[0].kind not in REPORTED]
        scores = {str(measure): values for measure, values in lasting}
        keys = np.array([self._query_keys[query] for query in result.run.judgments.query_ids])
        nothing = np.full(len(keys), np.nan)
        for name, measure_id in self.series(connection, "measure", scores).items():
            old, new = self._scores.get(name, nothing), scores.get(name, nothing)
            ended, begun = (old != new) & ~np.isnan(old), (old != new) & ~np.isnan(new)
            SCORES.close(connection, measure_id, keys[ended].tolist(), run_id)
            values = zip(keys[begun].tolist(), new[begun].tolist(), strict=True)
            SCORES.add(connection, [(measure_id, key, run_id, value) for key, value in values])
        self._scores = scores

    def _write_summaries(self, connection: Connection, run_id: int, result: RunResult) -> None:
        def add(table: Table, kind: Kind, rows: Mapping[str, Mapping[str, Any]]) -> None:
            if rows:
                ids = self.series(connection, kind, rows)
                keyed = [{"series_id": ids[n], "run_id": run_id, **row} for n, row in rows.items()]
                connection.execute(insert(table), keyed)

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
