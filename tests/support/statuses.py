"""Statuses to export, with every part filled in."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from monitor.model.alert import Alert
from monitor.model.answer import QueryCounts
from monitor.model.incident import Deploy
from monitor.model.judge import JudgeState
from monitor.model.measure import Distribution, Measure
from monitor.model.rule import (
    Bound,
    Budget,
    Expectation,
    GroupResult,
    Objective,
    Rule,
    RuleStatus,
    Statistic,
    Verdict,
)
from monitor.model.run import RunSummary
from monitor.model.schedule import Trigger
from monitor.model.spot_check import SpotCheck
from monitor.model.status import MonitorStatus, ReceiverStatus, Status

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
RULE = Rule(
    "precision@3",
    Expectation(Statistic.MEAN, Measure("precision", 3), Bound(">=", 0.9)),
    by="template",
    labels={"team": "ranking"},
    objective=Objective(0.99, timedelta(days=30)),
)
BREACH = RuleStatus(
    Verdict.BREACH,
    0.5,
    groups=(GroupResult("account", Verdict.PASS, 1.0), GroupResult("billing", Verdict.BREACH, 0.5)),
    budget=Budget(compliance=0.98, left=-1.0, coverage=0.75, burn_rate=2.0, at_risk=True),
)


def alert(alertname, monitor="help", **labels):
    labels = {"alertname": alertname, "monitor": monitor, "severity": "critical", **labels}
    return Alert(labels, {}, NOW)


def latest_run(**changes):
    run = RunSummary(
        run_id=7,
        started_at=NOW - timedelta(minutes=1),
        duration=1.5,
        counts=QueryCounts(scored=37, failed=3, skipped=1),
        trigger=Trigger.SCHEDULE,
        judgment_set_id=1,
        depths={"first": 50, "": 10},
        partial=2,
        scores={"precision@3": Distribution(0.75, {0.1: 0.25, 0.5: 1.0}, {0.5: 0.2})},
        latencies={"": Distribution(0.02, {0.95: 0.04}), "first": Distribution(0.01, {0.95: 0.03})},
        rules={RULE.key: BREACH},
        last_success_at=NOW - timedelta(minutes=6),
        judgments_digest="abc123",
    )
    return replace(run, **changes)


def monitor_status(name="help", **changes):
    monitor = MonitorStatus(
        name=name,
        rules=(RULE,),
        latest=latest_run(),
        stale_at=NOW + timedelta(minutes=10),
        firing=(alert("RetrievalSLOBreach", name, rule=RULE.name, team="ranking"),),
        labels={"team": "search"},
        spot_check=SpotCheck(NOW, 8),
        requests=168,
        judge=JudgeState("tiny", checks={str(n): (True, n > 0) for n in range(10)}),
        incidents={"9f2c": "documents_gone"},
    )
    return replace(monitor, **changes)


def full_status():
    return Status(
        monitors=(monitor_status("help"), monitor_status("shop")),
        receivers=(
            ReceiverStatus("pager", 2, NOW - timedelta(minutes=20), sent=5, failures=3),
            ReceiverStatus("chat"),
        ),
        orphaned_resolves={"old-pager": 1},
        reloaded_at=NOW - timedelta(hours=1),
        runs_stored={"help": 4},
        runs_missed={"shop": 1},
        pages_url="https://ops.example.com/retrieval",
        deploys=(Deploy(NOW - timedelta(minutes=9), "v2", "help"), Deploy(NOW, "v2", "help")),
    )
