"""Several teams in one config: included files, broken monitors and renames."""

import asyncio
import json
from xml.etree import ElementTree

import pytest
import yaml

from monitor.daemon.service import running
from tests.support.commands import command
from tests.support.processes import eventually, fetch, wait_for
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import bad, good, write_config, write_judgments

BREACH, BROKEN = "RetrievalSLOBreach", "RetrievalMonitorBroken"
TYPO = '[{"query": "unclosed'


def heard(receiver):
    return [
        (alert["status"], alert["labels"]["alertname"], alert["labels"]["monitor"])
        for alert in receiver.alerts
    ]


class Teams:
    """Teams a and b, each with a folder, a monitor and a receiver of its own."""

    def __init__(self, setup, receivers):
        self.setup, self.receivers = setup, receivers
        self.folder = setup.folder / "teams"
        for team in receivers:
            self.add(team)
        top = {"listen": f"127.0.0.1:{setup.port}", "include": ["teams/*/team.yaml"]}
        setup.config.write_text(json.dumps(top))

    def add(self, team, **keys):
        (self.folder / team).mkdir(parents=True, exist_ok=True)
        write_judgments(self.folder / team)
        urls = [self.receivers[team].url] if team in self.receivers else []
        alerts = [{"type": "webhook", "url": url} for url in urls]
        file = {"monitors": [self.setup.monitor(**{"name": team} | keys)], "alerts": alerts}
        (self.folder / team / "team.yaml").write_text(yaml.safe_dump(file, sort_keys=False))

    def edit(self, team, old, new):
        file = self.folder / team / "team.yaml"
        file.write_text(file.read_text().replace(old, new))


@pytest.fixture
def teams(setup):
    with run_receiver(Reply()) as a, run_receiver(Reply()) as b:
        yield Teams(setup, {"a": a, "b": b})


def test_a_typo_fails_only_the_commands_that_need_its_monitor(teams):
    config, (a, b) = teams.setup.config, teams.receivers.values()
    (teams.folder / "b" / "judgments.json").write_text(TYPO)
    teams.setup.search.ranker = bad
    for _ in range(2):
        done = command("check", config, "--record")
        assert (done.status, "a: breach" in done.out) == (2, True)
        assert "judgments.json" in done.err
    assert (heard(a), heard(b)) == ([("firing", BREACH, "a")], [("firing", BROKEN, "b")])
    assert command("check", config, "--monitor", "a").status == 1
    for name, *options in (["explain"], ["accept"], ["history"], ["silence", "--for", "1h"]):
        assert command(name, config, "--monitor", "a", *options).status == 0
    assert command("silence", config, "--monitor", "b", "--for", "1h").status == 0
    assert "judgments.json" in command("explain", config, "--monitor", "b").err
    assert command("validate", config).status == 2


def test_a_broken_monitor_keeps_its_last_good_version_and_blocks_no_reload(teams):
    a, b = teams.receivers.values()
    with teams.setup.daemon() as daemon:
        daemon.wait_for_runs(1, "b")
        (teams.folder / "b" / "judgments.json").write_text(TYPO)
        b.wait_for(1)
        assert b.alerts[0]["labels"]["severity"] == "warning"
        assert "judgments.json" in b.alerts[0]["annotations"]["description"]
        teams.add("c")
        daemon.wait_for_runs(1, "c")
        daemon.wait_for_runs(2, "b")
        assert daemon.metric("retrieval_alert_info", alertname=BROKEN, monitor="b") == 1
        write_judgments(teams.folder / "b")
        b.wait_for(2)
    assert (heard(a), heard(b)) == ([], [("firing", BROKEN, "b"), ("resolved", BROKEN, "b")])


@pytest.mark.parametrize("file", ["judgments.json", "team.yaml"])
def test_a_start_with_a_broken_file_resolves_none_of_its_alerts(teams, file):
    setup, b = teams.setup, teams.receivers["b"]
    setup.search.ranker = bad
    for _ in range(2):
        command("check", setup.config, "--record")
    (teams.folder / "b" / file).write_text(TYPO)
    with setup.daemon() as daemon:
        daemon.wait_for_runs(2, "a")
        wait_for(
            lambda: daemon.metric("retrieval_alert_info", alertname=BROKEN, severity="critical")
        )
        assert daemon.is_ready()
        teams.add("b")
        daemon.wait_for_runs(3, "b")
        wait_for(lambda: not daemon.metric("retrieval_alert_info", alertname=BROKEN))
    assert [one for one in heard(b) if BREACH in one] == [("firing", BREACH, "b")]


def test_an_unreadable_file_keeps_its_receiver_so_that_its_team_is_told(teams):
    a, b = teams.receivers.values()
    with teams.setup.daemon() as daemon:
        daemon.wait_for_runs(1, "b")
        (teams.folder / "b" / "team.yaml").write_text(TYPO)
        b.wait_for(1)
        daemon.wait_for_runs(2, "b")
        teams.add("b")
        b.wait_for(2)
    assert heard(a) == []
    assert heard(b) == [(status, BROKEN, "teams/b/team.yaml") for status in ("firing", "resolved")]


async def test_a_folder_that_is_lost_is_broken_and_its_monitors_go_on(teams):
    teams.setup.search.ranker, b = bad, teams.receivers["b"]
    async with running(teams.setup.config) as daemon:
        await eventually(lambda: b.alerts, "the breach")
        away = teams.folder.rename(teams.folder.with_name("away"))
        await eventually(lambda: b.alerts[1:], "the warning")
        daemon.ask_to_reload()
        before = daemon.config
        await eventually(lambda: daemon.config is not before, "another reload")
        await daemon.run_now("b")
        away.rename(teams.folder)
        await eventually(lambda: b.alerts[2:], "its resolve")
    lost = [(status, BROKEN, "teams/b/team.yaml") for status in ("firing", "resolved")]
    assert heard(b) == [("firing", BREACH, "b"), *lost]


@pytest.mark.parametrize("is_left_empty", [False, True])
@pytest.mark.parametrize("has_receiver", [False, True])
def test_a_start_without_an_included_folder_fails_and_resolves_nothing(
    teams, receiver, is_left_empty, has_receiver
):
    setup = teams.setup
    with run_receiver(Reply()) as heartbeat:
        alerts = setup.top["alerts"] if has_receiver else []
        setup.top = {"include": "teams/*/team.yaml", "heartbeat": heartbeat.url, "alerts": alerts}
        setup.write(setup.monitor(rules=[]))
        setup.search.ranker = bad
        for _ in range(2):
            command("check", setup.config, "--record")
        teams.folder.rename(setup.folder / "away")
        if is_left_empty:
            teams.folder.mkdir()
        for name, *options in (["check"], ["check", "--record"], ["validate"]):
            done = command(name, setup.config, *options)
            assert (done.status, "no file matches `teams/*/team.yaml`" in done.err) == (2, True)
        assert len(heartbeat.requests) == 2 + has_receiver
    assert heard(receiver)[2:] == [("firing", BROKEN, "teams/*/team.yaml")] * has_receiver
    assert command("silence", setup.config, "--monitor", "b", "--for", "1h").status == 0
    (setup.folder / "away").replace(teams.folder)
    command("check", setup.config, "--record")
    assert heard(receiver)[3:] == [("resolved", BROKEN, "teams/*/team.yaml")] * has_receiver
    assert heard(teams.receivers["a"]) == [("firing", BREACH, "a")]


def test_a_name_that_another_file_has_is_an_error_in_the_later_file(teams):
    (teams.folder / "b" / "team.yaml").write_text((teams.folder / "a" / "team.yaml").read_text())
    assert "also named `a`" in command("validate", teams.setup.config).err
    assert command("check", teams.setup.config, "--monitor", "a").status == 0


def test_a_rename_keeps_history_budget_silences_and_alerts(setup, receiver, database_url):
    rules = [{"expect": "precision@3 >= 0.9", "objective": "99%"}]
    setup.top["database"] = database_url
    setup.write(setup.monitor(rules=rules))
    setup.search.ranker = bad
    with setup.daemon() as daemon:
        wait_for(lambda: ("firing", BREACH, "help") in heard(receiver))
        command("silence", setup.config, "--for", "1h", "--rule", "precision@3")
        first_run = command("history", setup.config, "--json").json["runs"][0]
        setup.write(setup.monitor(name="support", previous_names=["help"], rules=rules))
        daemon.wait_for_runs(4, "support")
        history = command("history", setup.config, "--since", "1h", "--json").json
        assert (history["monitor"], history["runs"][0]) == ("support", first_run)
        (monitor,) = json.loads(fetch(f"{daemon.url}/api/monitors"))["monitors"]
        (breach,) = (a for a in monitor["alerts"] if a["alert"]["labels"]["alertname"] == BREACH)
        assert breach["held"]
        assert fetch(f"{daemon.url}/incidents/{breach['incident']}")
        assert monitor["rules"][0]["budget"]["compliance"] == 0
        setup.search.ranker = good
        wait_for(lambda: ("resolved", BREACH, "help") in heard(receiver))
        daemon.wait_for_runs(3, "support")
    assert [status for status, name, _ in heard(receiver) if name == BREACH] == [
        "firing",
        "resolved",
    ]


@pytest.mark.parametrize("keys", [{"judgments": "gone.json"}, {"rules": ["precision@9 >= 0.9"]}])
def test_every_report_of_check_names_a_monitor_that_was_not_run(teams, keys, tmp_path):
    teams.add("b", **keys)
    junit, html = tmp_path / "junit.xml", tmp_path / "check.html"
    done = command("check", teams.setup.config, "--json", "--junit", junit, "--html", html)
    assert (done.status, list(done.json["not_run"])) == (2, ["b"])
    assert [(one["name"], one["status"]) for one in done.json["monitors"]] == [("a", "pass")]
    suites = ElementTree.parse(junit).getroot()
    assert [(suite.get("name"), suite.get("errors")) for suite in suites] == [
        ("a", "0"),
        ("b", "1"),
    ]
    assert "Not run: " in html.read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("name: b", "name: [b"),
        ("name: b", "nmae: b"),
        ("name: b", "name: a"),
        ("monitors:", "monitor:"),
    ],
)
def test_a_file_that_is_broken_from_the_start_tells_its_team_of_that_alone(teams, old, new):
    teams.edit("b", old, new)
    teams.setup.search.ranker = bad
    for _ in range(2):
        command("check", teams.setup.config, "--record")
    a, b = map(heard, teams.receivers.values())
    assert (a, b) == ([("firing", BREACH, "a")], [("firing", BROKEN, "teams/b/team.yaml")])


def test_a_team_that_removes_its_last_monitor_gets_no_other_team_s_alerts(teams):
    alerts = [{"type": "webhook", "url": teams.receivers["b"].url}]
    (teams.folder / "b" / "team.yaml").write_text(json.dumps({"monitors": [], "alerts": alerts}))
    teams.setup.search.ranker = bad
    for _ in range(2):
        command("check", teams.setup.config, "--record")
    assert [len(receiver.alerts) for receiver in teams.receivers.values()] == [1, 0]


async def test_the_heartbeat_stops_while_no_receiver_can_be_told_of_a_broken_file(teams, receiver):
    config = teams.setup.config
    config.write_text(json.dumps(json.loads(config.read_text()) | {"heartbeat": receiver.url}))
    (teams.folder / "b" / "team.yaml").write_text(TYPO)
    async with running(config) as daemon:
        await eventually(lambda: daemon.status().runs_stored.get("a", 0) > 8, "two seconds of runs")
        assert receiver.requests == []
        teams.add("b", judgments="gone.json")
        await eventually(lambda: receiver.requests, "a ping, once team b can be told")


RENAMED = {"name": "shop", "previous_names": ["b"]}
ONE_BREACH = [("firing", BREACH, "b"), ("firing", BROKEN, "shop"), ("resolved", BROKEN, "shop")]


def test_a_rename_with_a_typo_resolves_nothing_until_it_is_fixed(teams):
    teams.setup.search.ranker = bad
    for keys in ({}, {}, RENAMED | {"judgments": "gone.json"}, RENAMED):
        teams.add("b", **keys)
        command("check", teams.setup.config, "--record")
    assert heard(teams.receivers["b"]) == ONE_BREACH


async def test_a_rename_with_a_typo_leaves_the_last_good_version_running(teams):
    teams.setup.search.ranker, b = bad, teams.receivers["b"]
    async with running(teams.setup.config) as daemon:
        await eventually(lambda: b.alerts, "the breach")
        teams.add("b", **RENAMED, judgments="gone.json")
        await eventually(lambda: b.alerts[1:], "the warning")
        await daemon.run_now("b")
        teams.add("b", **RENAMED)
        await eventually(lambda: b.alerts[2:], "its resolve")
        await daemon.run_now("shop")
    assert heard(b) == ONE_BREACH


async def test_a_command_does_not_rename_a_monitor_under_a_running_daemon(setup):
    async with running(setup.config) as daemon:
        await daemon.run_now("help")
        branch = setup.folder / "branch" / "monitor.yaml"
        branch.parent.mkdir()
        renamed = setup.monitor(name="support", previous_names=["help"])
        database = f"sqlite:///{setup.folder}/monitor.db"
        write_config(branch.parent, renamed, database=database, **setup.top)
        done = await asyncio.to_thread(command, "check", branch, "--record")
        assert (done.status, "a daemon still runs" in done.err) == (2, True)


async def test_a_copy_of_a_team_s_file_does_not_take_over_its_running_monitor(teams):
    async with running(teams.setup.config) as daemon:
        teams.add("a-copy", name="b")
        await eventually(lambda: daemon.config.broken, "the reload")
        assert [one.name for one in daemon.config.broken] == ["teams/a-copy/team.yaml"]
        assert daemon.config.one("b").folder.name == "b"


@pytest.mark.parametrize("options", [[], ["--monitor", "b"]])
def test_a_silence_covers_the_monitors_of_a_file_that_cannot_be_read(teams, options):
    config = teams.setup.config
    command("check", config, "--record")
    (teams.folder / "b" / "team.yaml").write_text(TYPO)
    assert command("silence", config, "--for", "1h", *options).status == 0
    (silence,) = command("silence", config, "--json").json["silences"]
    assert "b" in silence["match"]["monitor"]
