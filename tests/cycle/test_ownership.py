"""Configs that share a database either keep to their own monitors or are refused."""

import json
import shutil

import pytest

from tests.support.commands import command
from tests.support.daemon import DaemonProcess
from tests.support.processes import free_port
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import bad, good, monitor_section, run_search, write_judgments


class Team:
    """A config file with a search service and a pager of its own."""

    def __init__(self, root, search, pager):
        self.root, self.search, self.pager = root, search, pager

    def write(self, file, *names, url=None, every="5m", **top):
        self.path = self.root / file
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_judgments(self.path.parent)
        sections = [
            monitor_section(url or self.search.url, name=name, every=every)
            for name in names or ["help"]
        ]
        alerts = [{"type": "webhook", "url": self.pager.url}]
        top = {"database": f"sqlite:///{self.root}/shared.db", "alerts": alerts, **top}
        self.path.write_text(json.dumps({"monitors": sections, **top}))
        return self

    def __call__(self, name, *options):
        return command(name, self.path, *options)

    def record(self, *rankers):
        for self.search.ranker in rankers:
            done = self("check", "--record")
        return done

    @property
    def pages(self):
        return [(alert["status"], alert["labels"]["monitor"]) for alert in self.pager.alerts]


@pytest.fixture
def a(tmp_path):
    with run_search() as search, run_receiver() as pager:
        yield Team(tmp_path, search, pager)


@pytest.fixture
def b(tmp_path):
    with run_search() as search, run_receiver() as pager:
        yield Team(tmp_path, search, pager)


@pytest.fixture
def move_host(monkeypatch):
    """Continues on another host, from which a folder of the last one is out of sight."""

    def move(name, left_behind):
        monkeypatch.setattr("socket.gethostname", lambda: name)
        shutil.rmtree(left_behind)

    return move


FIRED = [("firing", "help")]
RESOLVED = [*FIRED, ("resolved", "help")]


@pytest.mark.parametrize("other", ["one/staging.yaml", "two/prod.yaml"])
def test_another_config_with_the_same_monitor_name_is_refused(a, b, other):
    a.write("one/prod.yaml").record(bad, bad)
    b.write(other)
    for refused in (b.record(good), b("silence", "--for", "1h"), b("run")):
        assert refused.status == 2
        assert f"belongs to {a.path}" in refused.err
        assert "another `name`" in refused.err
    a.record(good, good)
    assert (a.pages, b.pages) == (RESOLVED, [])


def test_another_config_is_refused_from_another_host_too(a, b, move_host):
    a.write("one/prod.yaml").record(bad, bad)
    move_host("staging-host", a.path.parent)
    assert b.write("one/staging.yaml").record(good).status == 2


@pytest.mark.parametrize("other", ["one/b.yaml", "two/monitor.yaml", "another host"])
def test_configs_with_their_own_monitors_leave_each_other_alone(a, b, other, move_host):
    a.write("one/monitor.yaml").record(bad, bad)
    if other == "another host":
        move_host("b-host", a.path.parent)
    b.write("one/monitor.yaml" if other == "another host" else other, "shop")
    b.record(bad, bad, good, good)
    assert (a.pages, b.pages) == (FIRED, [("firing", "shop"), ("resolved", "shop")])


def test_a_silence_holds_only_its_own_config_and_only_that_can_end_it(a, b):
    a.write("a.yaml")("silence", "--for", "1h")
    a.record(bad, bad)
    b.write("b.yaml", "shop").record(bad, bad)
    assert (a.pages, b.pages) == ([], [("firing", "shop")])
    assert b("silence", "--list", "--json").json == {"silences": []}
    assert b("silence", "--end", "1").status == 2
    assert a("silence", "--end", "1").status == 0


def test_a_daemon_prunes_only_its_own_runs_and_refuses_a_reload_that_takes_a_monitor(a, b):
    b.write("b.yaml", "shop").record(good, good, good)
    port = free_port()
    keys = {"every": "250ms", "retention": "1s", "listen": f"127.0.0.1:{port}"}
    with DaemonProcess(a.write("a.yaml", **keys).path, port) as daemon:
        daemon.wait_for(lambda: "old runs deleted" in daemon.output)
        a.write("a.yaml", "help", "shop", **keys)
        daemon.wait_for(lambda: f"belongs to {b.path}" in daemon.output)
        assert "the old config stays" in daemon.output
    assert len(b("history", "--json").json["runs"]) == 3


@pytest.mark.parametrize("change", ["url", "renamed", "moved", "new pod"])
def test_a_config_that_moves_or_changes_its_retriever_keeps_its_incident(a, b, change, move_host):
    a.write("one/monitor.yaml").record(bad, bad)
    if change == "new pod":
        move_host("pod-2", a.path.parent)
    a.path.unlink(missing_ok=True)
    file = {"renamed": "one/search.yaml", "moved": "two/monitor.yaml"}.get(change)
    a.write(file or "one/monitor.yaml", url=b.search.url).record(good, good)
    assert a.pages == RESOLVED


def test_a_config_map_may_point_its_link_at_a_new_folder(a, b):
    link = a.root / "monitor.yaml"
    for version, url, ranker in (("..1", None, bad), ("..2", b.search.url, good)):
        link.unlink(missing_ok=True)
        link.symlink_to(a.write(f"{version}/monitor.yaml", url=url).path)
        write_judgments(a.root)
        a.path = link
        a.record(ranker, ranker)
    assert a.pages == RESOLVED


def test_a_monitor_that_is_renamed_as_its_pod_is_replaced_is_resolved(a, move_host):
    a.write("etc/monitor.yaml").record(bad, bad)
    move_host("pod-2", a.path.parent)
    a.write("etc/monitor.yaml", "support").record(good)
    assert a.pages == RESOLVED


@pytest.mark.parametrize("copy", ["ci.yaml", "checkout/monitor.yaml"])
def test_a_copy_without_alerts_records_and_leaves_the_resolve_to_the_original(a, copy):
    a.write("monitor.yaml", "help", "shop").record(bad, bad)
    assert a.write(copy, alerts=[]).record(good, good).status == 0
    a.search.ranker = bad
    a.write("monitor.yaml", "help", "shop")("check", "--record", "--monitor", "shop")
    assert sorted(a.pages) == [("firing", "help"), ("firing", "shop"), ("resolved", "help")]


@pytest.mark.parametrize(
    "retriever",
    [
        {"type": "python", "object": "search:find"},
        {"type": "sql", "url": "sqlite:///docs.db", "statement": "SELECT {{query}} AS id"},
    ],
)
def test_copies_in_two_folders_agree_on_a_retriever_that_lies_beside_them(a, retriever):
    for folder in ("one", "two"):
        config = json.loads(a.write(f"{folder}/monitor.yaml").path.read_text())
        config["monitors"][0]["retriever"] = retriever
        a.path.write_text(json.dumps(config))
        a.path.with_name("search.py").write_text("def find(query, k):\n    return [query]\n")
        a.path.with_name("docs.db").touch()
        assert a.record(good).status == 1


def test_a_broken_monitor_cannot_take_another_config_s_name(a, b):
    a.write("one/prod.yaml").record(bad, bad)
    b.write("two/staging.yaml", "help", "shop")
    b.path.write_text(b.path.read_text().replace("judgments.json", "gone.json", 1))
    assert f"belongs to {a.path}" in b.record(good).err
    a.record(good, good)
    assert (a.pages, b.pages) == (RESOLVED, [])


def test_unnamed_pagerduty_receivers_on_one_database_page_their_own_teams(a, b, database_url):
    with run_receiver(Reply(503)) as pagerduty:
        for team, name in ((a, "help"), (b, "shop")):
            alerts = [{"type": "pagerduty", "routing_key": f"key-of-{name}", "url": pagerduty.url}]
            team.write(f"{name}/monitor.yaml", name, alerts=alerts, database=database_url)
        a.record(bad, bad)  # its page is left in the outbox
        pagerduty.default = Reply()
        b.record(bad, bad)
        a.record(bad)
    events = [request.json for request in pagerduty.accepted]
    paged = [(event["routing_key"], event["payload"]["source"]) for event in events]
    assert paged == [("key-of-shop", "shop"), ("key-of-help", "help")]
