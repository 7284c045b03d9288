"""An upgrade in the middle of an incident loses nothing, and pages no one twice.

The dumps in `formats/0001-incidents` were written by the first release; never edit them. Each holds
18 hourly runs of four queries: ten good, two failed, three good, and three that lack two of each
query's relevant documents. A deploy is marked before the fault. A threshold, a regression and a
spent budget are firing, and a silence holds the page of a second threshold. PagerDuty has had every
message, but the webhook was down when the budget's alert fired.

Only commands, the API and SQL are used, so that no change inside the product can bend these tests.
"""

import hashlib
import json
import re
import shutil
import sqlite3
import zlib
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from monitor.store.database import Database
from monitor.store.schema import REVISION
from tests.support.commands import command
from tests.support.daemon import DaemonProcess
from tests.support.needs import need_module
from tests.support.processes import fetch_json, free_port
from tests.support.receiver import Reply, run_receiver

RECORDED = Path(__file__).with_name("formats") / "0001-incidents"
HOUR = timedelta(hours=1)
QUERIES = ["email", "invoice", "password", "refund"]
GOOD_RUNS, BAD_RUNS = [*range(1, 11), 13, 14, 15], [16, 17, 18]
BAD_SCORES = {
    "precision@3": 1 / 3,
    "recall@3": 1 / 3,
    "recall@10": 1 / 3,
    "mrr@10": 1,
    "ndcg@10": 0.469278726,
}

# An incident's id is also the dedup key that PagerDuty was given.
OUTAGE = "6fde5ddfdf00d7c7"
THRESHOLD = "afa902a8f8080e32"
REGRESSION = "8f19bfafe9d9fca4"
BUDGET = "b21720434f28864b"
SILENCED = "b41de6210e90bd2f"
LABELS = {
    incident: {"team": "search", "monitor": "help", "alertname": name, "rule": rule, "severity": to}
    for incident, name, rule, to in [
        (THRESHOLD, "RetrievalSLOBreach", "precision@3 by topic", "critical"),
        (REGRESSION, "RetrievalSLOBreach", "no_regression(ndcg@10)", "warning"),
        (BUDGET, "RetrievalErrorBudgetAtRisk", "precision@3 by topic", "warning"),
        (SILENCED, "RetrievalSLOBreach", "recall@10", "error"),
    ]
}
FIRED_IN_RUN = {OUTAGE: 12, THRESHOLD: 17, REGRESSION: 17, SILENCED: 17, BUDGET: 18}


def recorded_at(run_id):
    return datetime(2025, 3, 3, 0, 0, 0, 249999, tzinfo=UTC) + run_id * HOUR


def released_hash(*parts):
    """A frozen copy of the hash behind the first release's destinations and fingerprints."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def with_destination(dump, kind, *settings):
    """The dump as it would be had the release sent to this URL and key."""
    destination = f'"{kind}:{released_hash(sorted(settings))[:6]}"'
    dump, count = re.subn(rf'"{kind}:[0-9a-f]{{6}}"', destination, dump)
    assert count == 1
    return dump


def moved_in_time(dump, shift):
    """The dump as it would be had it been recorded a whole number of hours later."""

    def move(match):
        hour = datetime.fromisoformat(match[0]) + shift
        return hour.isoformat(match["separator"], "hours")

    slot = f"slot_ms + {shift // timedelta(milliseconds=1)}"
    dump = re.sub(r"\d{4}-\d\d-\d\d(?P<separator>[T ])\d\d(?=:)", move, dump)
    return f"{dump}UPDATE runs SET slot_ms = {slot};"


class Installation:
    """The recorded config and database, with a search service and receivers of their own."""

    def __init__(self, folder, database_url, search, webhook, pagerduty):
        self.webhook, self.pagerduty = webhook, pagerduty
        self.config, self.port = folder / "monitor.yaml", free_port()
        self.is_broken = True
        self._database_url = database_url
        self._is_sqlite = database_url.startswith("sqlite")
        search.default = self._search
        text = (RECORDED / "monitor.yaml").read_text()
        for word, value in {
            "DATABASE_URL": database_url,
            "LISTEN_PORT": str(self.port),
            "SEARCH_URL": search.url,
            "WEBHOOK_URL": webhook.url,
            "PAGERDUTY_URL": pagerduty.url,
        }.items():
            text = text.replace(word, value)
        self.config.write_text(text)
        shutil.copy(RECORDED / "judgments.yaml", folder)

    def restore(self, age=timedelta(0)):
        """Loads the dump so that its last run is `age` old, or up to an hour more."""
        self._shift = (datetime.now(UTC) - age - recorded_at(18)) // HOUR * HOUR
        dump = (RECORDED / ("sqlite.sql" if self._is_sqlite else "postgresql.sql")).read_text()
        dump = with_destination(dump, "webhook", self.webhook.url)
        dump = with_destination(dump, "pagerduty", self.pagerduty.url, "example-routing-key")
        with self._connect() as connection:
            execute = connection.executescript if self._is_sqlite else connection.execute
            execute(moved_in_time(dump, self._shift))

    def upgrade(self):
        """What the daemon does as it starts, but with no run after it."""
        with Database(self._database_url) as database:
            database.prepare()

    def time_of(self, run_id):
        return recorded_at(run_id) + self._shift

    def sql(self, statement):
        with self._connect() as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def ask(self, name, *options):
        finished = command(name, self.config, *options, "--json")
        assert finished.status in (0, 1), finished.err
        return finished.json

    def record(self, runs):
        """The result of the last of that many new runs."""
        return [self.ask("check", "--record") for _ in range(runs)][-1]["monitors"][0]

    def incidents(self):
        (monitor,) = self.ask("report", "--since", "60d")["monitors"]
        return {incident["id"]: incident for incident in monitor["incidents"]}

    def open_incidents(self):
        return {key for key, incident in self.incidents().items() if not incident["ended_at"]}

    def webhook_messages(self):
        """Each message's status and incident, sorted. It must be the alert that was recorded."""
        messages = []
        for alert in self.webhook.alerts:
            incident = alert["generatorURL"].rpartition("/")[2]
            assert alert["labels"] == LABELS[incident]
            assert alert["fingerprint"] == released_hash(*sorted(LABELS[incident].items()))
            lag = datetime.fromisoformat(alert["startsAt"]) - self.time_of(FIRED_IN_RUN[incident])
            assert abs(lag) < timedelta(seconds=1)
            messages.append((alert["status"], incident))
        return sorted(messages)

    def pagerduty_events(self):
        events = [request.json for request in self.pagerduty.accepted]
        return sorted((event["event_action"], event["dedup_key"]) for event in events)

    def _connect(self):
        if self._is_sqlite:
            path = self._database_url.removeprefix("sqlite:///")
            return closing(sqlite3.connect(path, isolation_level=None))
        return need_module("psycopg").connect(self._database_url, autocommit=True)

    def _search(self, request):
        # No titles or texts, so any that are shown come from the dump.
        ranks = range(2 if self.is_broken else 0, 5)
        hits = [{"id": f"{request.json['q']}-{rank}"} for rank in ranks]
        return Reply(body=json.dumps({"results": hits}))


@pytest.fixture
def installation(tmp_path, database_url):
    with run_receiver() as search, run_receiver() as webhook, run_receiver() as pagerduty:
        yield Installation(tmp_path, database_url, search, webhook, pagerduty)


@pytest.fixture
def upgraded(installation):
    installation.restore()
    installation.upgrade()
    return installation


def test_every_run_and_score_is_kept(upgraded):
    runs = upgraded.ask("history")["runs"]
    assert [(run["run_id"], datetime.fromisoformat(run["started_at"])) for run in runs] == [
        (run_id, upgraded.time_of(run_id)) for run_id in range(1, 19)
    ]
    assert [run["failed"] for run in runs] == [0] * 10 + [4] * 2 + [0] * 6
    expected = dict.fromkeys(GOOD_RUNS, dict.fromkeys(BAD_SCORES, 1))
    expected |= dict.fromkeys(BAD_RUNS, BAD_SCORES)
    for run_id, scores in expected.items():
        assert runs[run_id - 1]["scores"] == pytest.approx(scores)

    rows = upgraded.sql("SELECT monitor, run_id, query_id, measure, value FROM query_scores")
    assert sorted(rows) == sorted(
        ("help", run_id, query, measure, pytest.approx(value))
        for run_id, scores in expected.items()
        for query in QUERIES
        for measure, value in scores.items()
    )


def test_each_run_is_given_the_depth_of_its_measures_or_its_longest_answer(installation):
    installation.restore()
    twelve = json.dumps([f"other-{rank}" for rank in range(12)])
    installation.sql(f"UPDATE answers SET ids = '{twelve}' WHERE since_run = 16")
    installation.upgrade()
    stages = installation.sql("SELECT stages FROM runs ORDER BY id")
    depths = [json.loads(stage)[""] for (stage,) in stages]
    assert depths == [10] * 10 + [None] * 2 + [10] * 3 + [12] * 3


def test_a_command_that_only_reads_migrates_it_and_stores_no_run(installation):
    installation.restore()
    assert len(installation.ask("history")["runs"]) == 18
    assert installation.sql("SELECT * FROM alembic_version") == [(REVISION,)]
    for name in ("explain", "backtest", "pool"):
        assert installation.ask(name)
    assert command("check", installation.config).status == 1
    assert installation.sql("SELECT count(*) FROM runs") == [(18,)]


@pytest.mark.parametrize("lease", ["daemon/old", "replica/old"], ids=["0.1", "0.2"])
def test_only_the_daemon_migrates_under_a_replica_of_an_earlier_release(installation, lease):
    installation.restore()
    ends = datetime.now(UTC).timestamp() + 600
    installation.sql(f"INSERT INTO leases VALUES ('{lease}', 'old', {ends}, '{{}}')")
    for name, *options in (["check", "--record"], ["history"]):
        refused = command(name, installation.config, *options)
        assert "Upgrade the daemon first" in " ".join(refused.err.split())
    assert installation.sql("SELECT * FROM alembic_version") == [("0001",)]

    with DaemonProcess(installation.config, installation.port) as daemon:
        daemon.wait_for(daemon.is_ready)
    # That replica needs these to take any work, and to load a monitor.
    for statement in ("SELECT expires FROM leases", "SELECT revision FROM monitors"):
        with pytest.raises(Exception, match="column"):
            installation.sql(statement)


def test_every_incident_and_silence_is_kept(upgraded):
    incidents = upgraded.incidents()
    assert {key: incident["run_id"] for key, incident in incidents.items()} == FIRED_IN_RUN
    assert datetime.fromisoformat(incidents[OUTAGE]["ended_at"]) == upgraded.time_of(14)
    assert upgraded.open_incidents() == LABELS.keys()

    (silence,) = upgraded.ask("silence", "--list")["silences"]
    assert (silence["reason"], silence["match"]["rule"]) == ("re-index", ["recall@10"])
    assert datetime.fromisoformat(silence["ends_at"]) == upgraded.time_of(15) + timedelta(days=2)


def test_the_fault_is_still_explained_with_the_kept_documents(upgraded):
    explanation = json.dumps(upgraded.ask("explain"))
    assert "documents_gone" in explanation
    assert "Title of refund-0" in explanation


def test_incidents_carry_on_and_only_the_undelivered_message_is_sent(upgraded):
    # More runs than a regression rule needs to take the fault for normal, had it lost its memory.
    result = upgraded.record(runs=10)
    assert result["run_id"] == 28
    assert [rule["verdict"] for rule in result["rules"]] == ["breach"] * 3
    assert upgraded.incidents().keys() == FIRED_IN_RUN.keys()
    assert upgraded.open_incidents() == LABELS.keys()
    assert upgraded.webhook_messages() == [("firing", BUDGET)]
    assert upgraded.pagerduty_events() == []


def test_the_daemon_carries_on_with_the_spent_budget_and_the_deploy_mark(upgraded):
    with DaemonProcess(upgraded.config, upgraded.port) as daemon:
        result = fetch_json(f"{daemon.url}/api/monitors/help/run", {})
        upgraded.webhook.wait_for(1)
        # By then a repeat would have been sent as well.
        daemon.wait_for(
            lambda: daemon.metric("retrieval_deliveries_pending", receiver="webhook") == 0
        )
        monitor = fetch_json(f"{daemon.url}/api/monitors/help?range=7d")
        budget_left = daemon.metric("retrieval_budget_left_ratio", monitor="help")
    assert result["status"] == "breach"
    assert budget_left < 0
    deploys = [event for event in monitor["history"]["events"] if event["kind"] == "deploy"]
    assert [(event["label"], datetime.fromisoformat(event["at"])) for event in deploys] == [
        ("v2.1", upgraded.time_of(15))
    ]
    assert upgraded.open_incidents() == LABELS.keys()
    assert upgraded.webhook_messages() == [("firing", BUDGET)]
    # A daemon that starts closes any Stale page, in case an earlier one left it open.
    stale = released_hash("help", "RetrievalMonitorStale")
    assert set(upgraded.pagerduty_events()) <= {("resolve", stale)}


def test_rules_that_are_edited_along_with_the_upgrade_keep_their_incidents(upgraded):
    text = upgraded.config.read_text().replace("by: topic,", "name: top,")
    regression = '{expect: "no_regression(ndcg@10)", name: ranking, by: topic}'
    upgraded.config.write_text(text.replace("no_regression(ndcg@10)", regression))
    assert {rule["verdict"] for rule in upgraded.record(runs=2)["rules"]} == {"breach"}
    assert upgraded.open_incidents() == LABELS.keys()
    assert {status for status, _ in upgraded.webhook_messages()} == {"firing"}
    (monitor,) = upgraded.ask("report", "--since", "60d")["monitors"]
    assert [rule["incidents"] for rule in monitor["rules"]] == [1, 1, 1]


@pytest.mark.parametrize("taken_over", [False, True])
def test_a_rule_of_which_only_the_name_was_stored_keeps_or_gives_up_its_key(
    installation, taken_over
):
    installation.restore()
    installation.sql(
        "INSERT INTO series (id, monitor_id, kind, name) VALUES (90, 1, 'rule', 'critical:top')"
    )
    old, new = (
        ("by: topic,", "name: top,")
        if taken_over
        else ("rules:\n", "rules:\n      - {expect: mrr@10 >= 0.5, name: top}\n")
    )
    installation.config.write_text(installation.config.read_text().replace(old, new))
    installation.record(runs=1)
    ((series,),) = installation.sql("SELECT id FROM series WHERE name = 'critical:top'")
    assert (series != 90) == taken_over
    assert installation.open_incidents() == LABELS.keys()


def test_the_silenced_alert_pages_once_when_its_silence_is_ended(upgraded):
    upgraded.record(runs=1)
    assert upgraded.pagerduty_events() == []

    assert command("silence", upgraded.config, "--end", 1).status == 0
    upgraded.record(runs=2)
    assert upgraded.webhook_messages() == sorted([("firing", BUDGET), ("firing", SILENCED)])
    assert upgraded.pagerduty_events() == [("trigger", SILENCED)]


def test_recovery_resolves_each_breach_once_and_leaves_the_budget_spent(upgraded):
    upgraded.record(runs=1)
    upgraded.is_broken = False
    result = upgraded.record(runs=4)
    assert result["status"] == "pass"
    assert result["alerts"] == [LABELS[BUDGET]]
    assert upgraded.open_incidents() == {BUDGET}
    assert upgraded.webhook_messages() == sorted(
        [("firing", BUDGET), ("resolved", THRESHOLD), ("resolved", REGRESSION)]
    )
    assert upgraded.pagerduty_events() == sorted([("resolve", THRESHOLD), ("resolve", REGRESSION)])


def test_a_page_that_two_alerts_share_closes_with_the_last_of_them(installation):
    installation.restore()
    old, new = (f'"page":{{"key":"{key}"' for key in (REGRESSION, BUDGET))
    installation.sql(f"UPDATE monitors SET state = replace(state, '{old}', '{new}')")
    installation.is_broken = False
    installation.record(runs=4)
    assert installation.open_incidents() == {BUDGET}
    assert installation.pagerduty_events() == [("resolve", THRESHOLD)]


def test_the_budget_resolves_once_too_when_the_breach_has_left_its_window(installation):
    installation.restore(age=timedelta(days=8))
    installation.is_broken = False
    installation.record(runs=5)
    paged = [THRESHOLD, REGRESSION, BUDGET]
    assert installation.open_incidents() == set()
    assert installation.webhook_messages() == sorted(
        [("firing", BUDGET), *(("resolved", incident) for incident in paged)]
    )
    assert installation.pagerduty_events() == sorted(("resolve", incident) for incident in paged)


def test_stored_ids_are_spelled_as_new_ones_are_read(installation, database_url):
    installation.restore()
    ((packed,),) = installation.sql("SELECT content FROM judgment_sets")
    content, file = (
        zlib.decompress(packed).decode(),
        installation.config.with_name("judgments.yaml"),
    )
    for recorded, old in {"email-0": "77.0", "email-1": "cafe\u0301"}.items():
        installation.sql(f"UPDATE answers SET ids = replace(ids, '{recorded}', '{old}')")
        installation.sql(
            f"UPDATE documents SET doc_id = '{old}', id_hash = '{released_hash(old)}' "
            f"WHERE doc_id = '{recorded}'"
        )
        content = content.replace(recorded, old)
        file.write_text(file.read_text().replace(recorded, old))
    digits = zlib.compress(content.encode()).hex()
    blob = f"X'{digits}'" if database_url.startswith("sqlite") else f"decode('{digits}', 'hex')"
    installation.sql(f"UPDATE judgment_sets SET content = {blob}, digest = 'respelled'")
    installation.upgrade()
    shown = json.dumps(installation.ask("explain", "--query", "email"))
    assert all(part in shown for part in ('"77"', '"caf\\u00e9"', "Title of email-0"))
    assert not any(part in shown for part in ('"77.0"', "u0301"))
    assert (
        installation.ask("backtest", "--rule", "recall@3 >= 1")["rules"][0]["verdicts"]["pass"]
        == 13
    )
