from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import make_url

from monitor.config.load import load_config, unreachable
from monitor.files.shipped import shipped_folder
from monitor.model.rule import Objective
from monitor.model.schedule import Cron, Every

STAGES = """\
stages:
  candidates: {type: http, url: "http://127.0.0.1:1/", params: {q: "{{query}}"}, depth: 30}
  reranked: {from: candidates, hits: best}
"""


def names(measures):
    return [str(measure) for measure in measures]


def test_a_short_config_gets_the_documented_defaults(folder):
    config = folder.load()
    (monitor,) = config.monitors
    assert config.database == f"sqlite:///{folder.path}/monitor.db"
    assert config.listen == ("127.0.0.1", 9873)
    assert (config.retention, config.password, config.heartbeat) == (None, None, None)
    assert monitor.schedule == Every(timedelta(minutes=5))
    assert names(monitor.measures) == ["precision@3", "recall@10", "mrr@10", "recall@3"]
    assert [(stage.name, stage.depth) for stage in monitor.stages] == [("", 10)]
    assert (monitor.policy.fire_after, monitor.policy.clear_after) == (2, 2)
    assert (monitor.policy.max_failed, monitor.recheck) == (0.05, timedelta(minutes=2))


def test_keys_left_empty_take_their_defaults(folder):
    config = folder.load("rules:\nlabels:\nevery: null", "alerts:\nretention: ~")
    assert (config.monitors[0].rules, config.receivers, config.retention) == ((), (), None)


def test_a_config_as_people_type_and_windows_saves_it_reads_the_same(folder):
    text = folder.compose("rules: [{expect: mrr ≥ 50%, severity: Warning}]").read_text()
    typed = text.replace("type: http", "type: HTTP").replace("help", "help 👩\u200d💻")
    folder.config.write_text(typed, encoding="utf-16", newline="\r\n")
    (monitor,) = load_config(folder.config).monitors
    assert (monitor.stages[0].settings.type, monitor.rules[0].key) == ("http", "warning:mrr@10")


def test_a_rate_too_slow_for_the_deadline_warns(folder):
    slow = 'retriever: {type: http, url: "http://127.0.0.1:1/{{query}}", rate: 1/h}'
    (warning,) = folder.load(retriever=slow).warnings
    assert "only 1 of the 2 queries go out before the deadline of 5m" in warning.message
    assert not folder.load("every: 2h", retriever=slow).warnings


def test_rules_add_their_measures_and_deepen_the_request(folder):
    monitor = folder.monitor("measures: [P@5]\nrules: [ndcg@50 >= 0.5, p95(latency) <= 1s]")
    assert names(monitor.measures) == ["precision@5", "ndcg@50", "recall@5"]
    assert monitor.stages[0].depth == 50


def test_a_bare_measure_keeps_its_name_when_another_rule_deepens_the_request(folder):
    monitor = folder.monitor("depth: 20\nmeasures: [AP]\nrules: [mrr >= 0.5, recall@50 >= 0.5]")
    assert names(monitor.measures) == ["map@20", "mrr@20", "recall@50"]
    assert monitor.rules[0].name == "mrr@20"


def test_the_last_stage_is_final_and_its_name_is_dropped_as_a_prefix(folder):
    rules = "rules: [candidates.recall >= 0.9, reranked.precision@3 >= 0.8]"
    monitor = folder.monitor(STAGES + rules, retriever=None)
    assert [(stage.name, stage.depth) for stage in monitor.stages] == [("candidates", 30), ("", 10)]
    assert [rule.name for rule in monitor.rules] == ["candidates.recall@30", "precision@3"]


def test_a_deep_derived_stage_deepens_the_request_that_feeds_it(folder):
    monitor = folder.monitor(STAGES + "measures: [recall@100]", retriever=None)
    assert [stage.depth for stage in monitor.stages] == [100, 100]


def test_rules_inherit_from_the_monitor_and_the_config(folder):
    monitor = folder.monitor(
        """\
        labels: {tier: 1, team: help}
        fire_after: 4
        rules:
          - {expect: mrr >= 0.5, labels: {tier: 010}, clear_after: 7, runbook: "https://wiki/mrr"}
          - {expect: recall@10 >= 0.5, objective: 99.5%, where: {template: account}}
        """,
        "labels: {team: search, site: eu}\nrunbook: https://wiki/all",
    )
    first, second = monitor.rules
    assert monitor.policy.labels == {"team": "help", "site": "eu", "tier": "1"}
    assert first.labels == {"team": "help", "site": "eu", "tier": "010"}
    assert (first.fire_after, first.clear_after, first.runbook) == (4, 7, "https://wiki/mrr")
    assert (second.runbook, second.where) == ("https://wiki/all", {"template": ("account",)})
    assert second.objective == Objective(0.995, timedelta(days=30))


def test_no_regression_is_a_warning_unless_raised(folder):
    rules = "[no_regression(mrr), {expect: no_regression(mrr), severity: critical}, mrr > 0]"
    severities = [rule.severity for rule in folder.monitor(f"rules: {rules}").rules]
    assert severities == ["warning", "critical", "critical"]


@pytest.mark.parametrize("text", ["- mrr >= 0.5", "rules: [mrr >= 0.5]"])
def test_rule_files_add_rules_and_are_watched(folder, text):
    rules = folder.write("team.yaml", text)
    config = folder.load("rule_files: team.yaml")
    assert [rule.name for rule in config.monitors[0].rules] == ["mrr@10"]
    assert set(config.files) == {folder.config, folder.path / "judgments.yaml", rules}


def test_a_shipped_pack_loads_by_name(folder):
    config = folder.load("rule_files: [rag]")
    assert config.monitors[0].rules
    assert shipped_folder("rules") / "rag.yaml" in config.files


def test_an_unreachable_rule_loads_and_is_reported_with_its_line(folder):
    (problem,) = unreachable(folder.load("rules:\n  - mrr >= 0.9\n  - precision@10 >= 0.9"))
    assert (problem.path, problem.line) == (folder.config, 7)
    assert "the ceiling is 0.3" in problem.message


@pytest.mark.parametrize(
    ("lines", "schedule", "deadline"),
    [
        ("every: 10s", Every(timedelta(seconds=10)), 1),
        ("every: 1h\ndeadline: 10m", Every(timedelta(hours=1)), 10),
        ("cron: '@hourly'", Cron("0 * * * *"), 60),
        ("cron: '* * * * *'", Cron("* * * * *"), 5),
        ("cron: 0 0 29 2 *", Cron("0 0 29 2 *"), 1440),
        (
            "cron: 0 9,11 * * 1\ntimezone: Asia/Tokyo",
            Cron("0 9,11 * * 1", ZoneInfo("Asia/Tokyo")),
            120,
        ),
    ],
)
def test_the_deadline_follows_the_schedule(folder, lines, schedule, deadline):
    monitor = folder.monitor(lines)
    assert (monitor.schedule, monitor.deadline) == (schedule, timedelta(minutes=deadline))


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("9000", ("127.0.0.1", 9000)),
        (":9000", ("0.0.0.0", 9000)),
        ("[::1]:9000", ("::1", 9000)),
        ("localhost:0", ("localhost", 0)),
    ],
)
def test_listen_takes_the_usual_forms(folder, typed, address):
    assert folder.load(top=f"listen: '{typed}'").listen == address


@pytest.mark.parametrize("typed", ["sqlite:///state/m.db", "state/m.db"])
def test_sqlite_lies_beside_the_config_wherever_the_command_runs(folder, monkeypatch, typed):
    odd = folder.path / "100%41 sure?"
    odd.mkdir()
    type(folder)(odd).compose(top=f"database: {typed}")
    monkeypatch.chdir(folder.path)
    config = load_config(odd.relative_to(folder.path) / "monitor.yaml")
    assert make_url(config.database).database == str(odd / "state" / "m.db")


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_postgres_urls_get_our_driver_and_keep_an_awkward_password(folder, scheme):
    config = folder.load(top=f"database: {scheme}://app:p@ss/w%20rd@db:5433/m?sslmode=require")
    url = make_url(config.database)
    assert (url.drivername, url.host, url.port) == ("postgresql+psycopg", "db", 5433)
    assert (url.password, url.query) == ("p@ss/w rd", {"sslmode": "require"})
    assert config.secrets.redact("p@ss/w rd") == "***"


def test_maintenance_windows_open_in_their_own_time_zone(folder):
    once, weekly = folder.load(
        top="""\
        maintenance:
          - {start: 2030-03-31 01:00, end: 2030-03-31 04:00, timezone: Europe/Berlin, reason: move}
          - {cron: 0 2 * * 0, duration: 1h, monitors: help, match: {severity: warning}}
        """
    ).maintenance
    # The clocks go forward that night.
    assert (once.opens, once.duration) == (datetime(2030, 3, 31, tzinfo=UTC), timedelta(hours=2))
    assert weekly.match == {"monitor": ("help",), "severity": ("warning",)}
    assert weekly.is_open(datetime(2030, 1, 6, 2, 30, tzinfo=UTC))


def test_monitors_share_settings_through_anchors_and_load_their_judgments_once(folder):
    path = folder.write(
        "shared.yaml",
        """\
        x-usual: &usual
          judgments: judgments.yaml
          retriever: {type: http, url: "http://127.0.0.1:1/", body: {q: "{{query}}"}}
        monitors:
          - {<<: *usual, name: eu}
          - {<<: *usual, name: us}
        """,
    )
    first, second = load_config(path).monitors
    assert first.judgments is second.judgments


def test_retention_may_be_shorter_than_an_objectives_window(folder):
    config = folder.load("rules: [{expect: mrr > 0, objective: 99%}]", "retention: 7d")
    assert config.retention == timedelta(days=7)
