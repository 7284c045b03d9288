"""What a release stored opens whole, and its incidents carry on. See `record_format.py`."""

import json
import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pytest
from sqlalchemy import func, select

from monitor.cycle.replicas import Replica
from monitor.model.alert import Alert, Notification
from monitor.model.event import RunEvent
from monitor.model.incident import Deploy
from monitor.store import monitors, runs, schema
from monitor.store.database import Database
from monitor.store.monitors import MonitorState
from tests.store.record_format import (
    BEST,
    BROKEN,
    DOWN,
    RANKINGS,
    TOPICS,
    installed,
    ranking_of,
    text_of,
)
from tests.support.commands import command

HELP_RULES = ["precision@3 by shard", "ranking"]


each_format = pytest.mark.parametrize("revision", ["0002", "0003"])


@pytest.fixture
def revision():
    return "0002"


@pytest.fixture
def site(revision, tmp_path, database_url):
    with installed(revision, tmp_path, database_url) as site:
        site.restore()
        yield site


@pytest.fixture
def connection(site):
    with Database(site.database_url) as database, database.read() as connection:
        yield connection


def ask(site, name, *options):
    finished = command(name, site.config, *options, "--json")
    assert finished.status in (0, 1), finished.err
    return finished.json


def incidents(site):
    """Whether each is open, by its id."""
    found = ask(site, "report", "--since", "2025-03-01")["monitors"]
    return {one["id"]: not one["ended_at"] for monitor in found for one in monitor["incidents"]}


def lost(stored, read, path=""):
    """The places at which JSON that was read and written again lacks what was stored."""
    if isinstance(stored, dict) and isinstance(read, dict):
        parts = (lost(value, read.get(key, ...), f"{path}/{key}") for key, value in stored.items())
    elif isinstance(stored, list) and isinstance(read, list) and len(stored) == len(read):
        if all(isinstance(item, str) for item in stored):  # it may be a set
            return [] if sorted(stored) == sorted(read) else [path]
        parts = (lost(*pair, path) for pair in zip(stored, read, strict=True))
    else:
        return [] if stored == read else [path]
    return [place for part in parts for place in part]


@pytest.mark.parametrize("revision", [schema.REVISION])
def test_the_present_schema_s_dump_fills_every_column(connection):
    columns = [column for table in schema.metadata.sorted_tables for column in table.columns]
    assert [str(one) for one in columns if not connection.scalar(select(func.count(one)))] == []


@each_format
def test_no_field_of_the_stored_json_is_dropped(connection):
    for column, kind in (
        (schema.monitors.c.state, MonitorState),
        (schema.outbox.c.notification, Notification),
        (schema.incidents.c.alert, Alert),
        (schema.incidents.c.deploy, Deploy),
        (schema.verdicts.c.event, RunEvent),
        (schema.leases.c.note, Replica),
    ):
        texts = connection.scalars(select(column).where(column.is_not(None))).all()
        assert texts, column
        for text in texts:
            again = schema.to_json(schema.from_json(kind, text))
            assert lost(json.loads(text), json.loads(again)) == [], column


@each_format
@pytest.mark.parametrize("name", ["help", "answers"])
def test_every_answer_and_text_is_kept(connection, name):
    stored = monitors.find(connection, name)
    found = list(runs.load(connection, stored.id, runs.latest(connection, stored.id, 100)))
    assert len(found) == len(RANKINGS)
    for run, ranking in zip(found, RANKINGS, strict=True):
        for topic in TOPICS:
            answer, numbers = run.answers[""][topic], ranking_of(topic, ranking) or ()
            assert (answer.outcome.value == "failed") == (ranking is DOWN)
            assert answer.ids == tuple(f"{topic}-{n}" for n in numbers)
            assert answer.texts == tuple(text_of(topic, n) for n in numbers)


def test_scores_events_deploys_and_silences_are_kept(site):
    for name, measure, broken in (("help", "precision@3", 14 / 30), ("answers", "coverage@3", 0.2)):
        listed = ask(site, "history", "--monitor", name)["runs"]
        assert [run["scores"].get(measure) for run in listed] == [
            None if ranking is DOWN else pytest.approx(broken if ranking is BROKEN else 1)
            for ranking in RANKINGS
        ]
    shown = " ".join(command("history", site.config, "--monitor", "help").out.split())
    assert "ndcg@10 rose from 0.79 to 1" in shown
    assert "v2.1" in shown
    explanation = json.dumps(ask(site, "explain", "--monitor", "help"))
    assert "documents_gone" in explanation
    assert "Title of alarm-0" in explanation
    assert [one["reason"] for one in ask(site, "silence")["silences"]] == ["re-chunk"]


@pytest.mark.parametrize("revision", ["0003"])
def test_ratings_and_acceptances_are_kept(site):
    (result,) = ask(site, "check", "--monitor", "help")["monitors"]
    assert result["measures"]["precision@3"] == pytest.approx(15 / 30)  # one more is relevant
    assert "meant" in command("history", site.config, "--monitor", "answers").out


def test_incidents_carry_on_and_resolve_once(site):
    before = incidents(site)
    assert list(before.values()).count(False) == 2  # the outage, in each monitor
    # More runs than a regression rule needs to take the fault for normal, had it lost its state.
    results = [ask(site, "check", "--record")["monitors"] for _ in range(10)][-1]
    assert [[rule["verdict"] for rule in one["rules"]] for one in results] == [
        ["breach", "breach", "pass"],
        ["breach", "breach"],
    ]
    assert incidents(site) == before
    assert told(site) == [("firing", rule) for rule in HELP_RULES]  # these were in the outbox
    assert site.pagerduty.accepted == []

    site.rank(BEST)
    for _ in range(4):
        result = ask(site, "check", "--record", "--monitor", "help")
    assert result["monitors"][0]["status"] == "pass"
    assert told(site) == [(how, rule) for how in ("firing", "resolved") for rule in HELP_RULES]
    (closed,) = (key for key, is_open in incidents(site).items() if is_open != before[key])
    events = [request.json for request in site.pagerduty.accepted]
    assert [(one["event_action"], one["dedup_key"]) for one in events] == [("resolve", closed)]


def told(site):
    return sorted((alert["status"], alert["labels"]["rule"]) for alert in site.webhook.alerts)


def test_each_monitor_gets_the_name_of_its_config_s_file_as_its_id(connection):
    for stored in monitors.find_all(connection).values():
        assert (stored.state.config.id, stored.state.config.file) == ("monitor.yaml",) * 2
        assert stored.state.overdue_at > stored.state.latest.started_at


def test_a_latency_that_our_own_delay_distorted_becomes_unknown(site, tmp_path):
    if not site.database_url.startswith("sqlite"):
        pytest.skip("the rows are edited with sqlite3")
    packed, delays = np.array([0.5, 0.5], "<f2"), np.array([0.4, 0.01], "<f2")
    with closing(sqlite3.connect(tmp_path / "monitor.db")) as old, old:
        values = packed.tobytes(), zlib.compress(delays.tobytes())
        old.execute("UPDATE latencies SET packed = ?, own_delays = ?", values)
    with Database(site.database_url) as database, database.write() as connection:
        stored = set(connection.scalars(select(schema.latencies.c.packed)))
    assert stored == {np.array([np.nan, 0.5], "<f2").tobytes()}
