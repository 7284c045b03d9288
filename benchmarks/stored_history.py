"""Builds a database with a long history quickly, for timing whatever reads it.

The rankings change in a cycle. The product's own transactions store the first cycles and the last
runs, which hold an incident. The runs between are copies of one cycle's rows, made in SQL.
"""

import json
import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, Subquery, Table, func, insert, select, true, update

from monitor.config.load import load_config
from monitor.cycle.commit import Recorder
from monitor.cycle.run import evaluate_and_commit
from monitor.model.answer import Answer
from monitor.model.judgments import Document, Judgments
from monitor.model.measure import FINAL
from monitor.model.run import Run
from monitor.model.schedule import utc_now
from monitor.store import schema
from monitor.store.database import Database
from monitor.store.leases import LeaseOwner
from monitor.store.runs import slot_ms

MONITOR = "search"
EVERY = timedelta(minutes=5)
MONTH = timedelta(days=30) // EVERY

_CYCLE = 24
# Two before the copies, and one after them for the regression rule to look back on.
_REAL_CYCLES = 3
_BROKEN_RUNS, _HEALED_RUNS = 3, 3
_TEMPLATES = ("how-to", "keyword", "error", "billing", "account")
_RULES = [
    {"expect": "precision@3 >= 0.9", "objective": "99%", "window": "30d"},
    {"expect": "share(precision@3 < 0.5) <= 10%", "severity": "warning"},
    {"expect": "precision@3 >= 0.8", "by": "template", "severity": "warning"},
    "no_regression(ndcg@10)",
]


class RunIds(NamedTuple):
    """The last run before the incident, and the last of its broken ones."""

    healthy: int
    broken: int


@dataclass(frozen=True)
class StoredHistory:
    """`incident` is the id of one that has resolved. Query ids are `q0`, `q1` and so on."""

    config: Path
    incident: str
    ends_at: datetime
    runs: RunIds


def build_history(
    folder: Path, queries: int, runs: int, churn: float = 0.01, text: bool = False, **config: object
) -> StoredHistory:
    """Writes a config, judgments and five-minute runs that end now, into an empty database.

    `churn` is the share of the queries whose ranking changes in each run. Other keywords go to the
    top of the config, such as `listen` or `database`, except `url`, which is the retriever's.
    With `text`, hits have text and queries are judged by passages.
    """
    plan = load_config(_write_config(folder, queries, text, config))
    monitor = plan.monitors[0]
    rankings = _Rankings(queries, churn, text)
    first_slot = monitor.schedule.latest(utc_now()) - (runs - 1) * EVERY
    healthy = runs - _BROKEN_RUNS - _HEALED_RUNS
    if healthy < 1:
        raise ValueError(f"an incident needs at least {runs - healthy + 1} runs")
    copies = max(healthy // _CYCLE - _REAL_CYCLES, 0)

    with Database(plan.database) as database:
        recorder = Recorder(
            database, LeaseOwner("history", timedelta(minutes=1)), lambda: plan, monitor
        )
        number = 0
        while number < runs:
            if copies and number == 2 * _CYCLE:
                number += copies * _CYCLE
                with database.write() as connection:
                    stands_until = monitor.stale_at(first_slot + (number - 1) * EVERY)
                    _copy_last_cycle(connection, copies, stands_until)
            now = first_slot + number * EVERY
            replay = rankings.replay(
                monitor.judgments, number, broken=0 <= number - healthy < _BROKEN_RUNS
            )
            evaluate_and_commit(recorder, recorder.claim(now), replay, now + timedelta(seconds=1))
            number += 1
        with database.read() as connection:
            broken = connection.scalar(select(func.max(schema.runs.c.id))) - _HEALED_RUNS
            ids = RunIds(broken - _BROKEN_RUNS, broken)
            breaches = select(schema.incidents.c.id).where(schema.incidents.c.measure.is_not(None))
            incident = connection.scalar(
                breaches.order_by(schema.incidents.c.measure.desc()).limit(1)
            )
    return StoredHistory(plan.path, incident, now + timedelta(seconds=1), ids)


def usual_ranking(query_id: str) -> tuple[str, ...]:
    """The first four are relevant."""
    return tuple(f"{query_id}-doc-{rank}" for rank in range(10))


def _write_config(folder: Path, queries: int, text: bool, config: dict[str, object]) -> Path:
    judgments = [
        {
            "id": f"q{n}",
            "query": f"how do I solve problem number {n}",
            "relevant": dict(zip(usual_ranking(f"q{n}"), (3, 2, 2, 1, 0, 0), strict=False)),
            "template": _TEMPLATES[n % len(_TEMPLATES)],
        }
        for n in range(queries)
    ]
    retriever = {
        "type": "http",
        "url": config.pop("url", "http://127.0.0.1:9/search"),
        "params": {"q": "{{query_id}}", "k": "{{k}}"},
        "hits": "hits",
    }
    if text:
        retriever["text"] = "text"
        for entry in judgments:
            entry["passages"] = [_text_of(doc)[100:500] for doc in list(entry.pop("relevant"))[:4]]
    monitor = {"name": MONITOR, "judgments": "judgments.json", "retriever": retriever}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "judgments.json").write_text(json.dumps(judgments))
    path = folder / "monitor.yaml"
    path.write_text(json.dumps({"monitors": [monitor | {"rules": _RULES}], **config}, indent=1))
    return path


@cache
def _text_of(doc_id: str) -> str:
    """800 characters, in words of eight."""
    return random.Random(doc_id).randbytes(355).hex(" ", 4)


class _Rankings:
    """Each run swaps two results of a few queries, and half a cycle later swaps them back."""

    def __init__(self, queries: int, churn: float, text: bool) -> None:
        self._text = text
        self._usual = {f"q{n}": Answer(usual_ranking(f"q{n}")) for n in range(queries)}
        chooser, ids = random.Random(0), list(self._usual)
        half = [chooser.sample(ids, round(churn * queries)) for _ in range(_CYCLE // 2)]
        self._swapped: list[frozenset[str]] = []
        for changed in half + half:
            before = self._swapped[-1] if self._swapped else frozenset()
            self._swapped.append(before.symmetric_difference(changed))
        self._latencies = np.random.default_rng(0).gamma(4, 0.005, queries)

    def replay(self, judgments: Judgments, number: int, *, broken: bool) -> Run:
        answers = dict(self._usual)
        for query_id in self._swapped[number % _CYCLE]:
            first, second, third, fourth, *rest = answers[query_id].ids
            answers[query_id] = Answer((first, second, fourth, third, *rest))
        if broken:
            for query_id in list(answers)[:: len(_TEMPLATES)]:
                answers[query_id] = Answer(answers[query_id].ids[4:])
        if self._text:
            answers = {
                q: Answer(a.ids, texts=tuple(map(_text_of, a.ids))) for q, a in answers.items()
            }
        docs = (doc for answer in answers.values() for doc in answer.ids) if number == 0 else ()
        documents = {doc: Document(f"The article {doc}") for doc in docs}
        return Run(judgments, {FINAL: answers}, {FINAL: self._latencies}, documents)


def _copy_last_cycle(connection: Connection, copies: int, stands_until: datetime) -> None:
    runs = schema.runs
    last = connection.scalar(select(func.max(runs.c.id)))
    cycle = connection.execute(select(runs).where(runs.c.id > last - _CYCLE).order_by(runs.c.id))
    rows = [
        {name: value for name, value in row.items() if name != "id"} for row in cycle.mappings()
    ]
    delays = (copy * _CYCLE * EVERY for copy in range(1, copies + 1))
    moments = ((row, row["started_at"] + delay) for delay in delays for row in rows)
    connection.execute(
        insert(runs), [row | {"started_at": at, "slot_ms": slot_ms(at)} for row, at in moments]
    )
    shift = runs.c.id - last
    shifts = select(shift.label("shift")).where(shift > 0, shift % _CYCLE == 0).subquery()
    for table in (schema.means, schema.verdicts, schema.latencies):
        _copy_rows(connection, table, "run_id", last, shifts)
    for table in (schema.answers, schema.scores):
        _copy_rows(connection, table, "since_run", last, shifts)
        _close_replaced_rows(connection, table)
    spans = schema.spans
    standing = spans.c.ended_at == select(func.max(spans.c.ended_at)).scalar_subquery()
    connection.execute(update(spans).where(standing).values(ended_at=stands_until))
    if connection.dialect.name == "postgresql":
        # Had the rows come over months, autovacuum would have done this.
        connection.exec_driver_sql("ANALYZE")


def _copy_rows(
    connection: Connection, table: Table, run_column: str, last: int, shifts: Subquery
) -> None:
    shifted = (run_column, "until_run")
    columns = [c + shifts.c.shift if c.name in shifted else c for c in table.c]
    cycle = select(*columns).select_from(table.join(shifts, true()))
    cycle = cycle.where(table.c[run_column].between(last - _CYCLE + 1, last))
    connection.execute(insert(table).from_select(list(table.c), cycle))


def _close_replaced_rows(connection: Connection, table: Table) -> None:
    later = table.alias()
    following = select(func.min(later.c.since_run)).where(
        later.c.series_id == table.c.series_id,
        later.c.query_key == table.c.query_key,
        later.c.since_run > table.c.since_run,
    )
    still_open = update(table).where(table.c.until_run.is_(None))
    connection.execute(still_open.values(until_run=following.scalar_subquery()))
