"""Configs that share a database either keep to their own monitors or are refused."""

import asyncio
import json
from datetime import timedelta

import pytest

from monitor.daemon.service import running
from monitor.model.schedule import utc_now
from tests.support.commands import command
from tests.support.daemon import DaemonProcess
from tests.support.processes import eventually, free_port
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


FIRED = [("firing", "help")]
RESOLVED = [*FIRED, ("resolved", "help")]


def listen():
    return f"127.0.0.1:{free_port()}"


async def more_runs(daemon, name, count):
    target = daemon.status().runs_stored.get(name, 0) + count
    await eventually(lambda: daemon.status().runs_stored.get(name, 0) >= target, "more runs")


@pytest.mark.parametrize(
    ("file", "keys"), [("one/staging.yaml", {}), ("two/prod.yaml", {"id": "staging.yaml"})]
)
def test_another_id_is_refused_the_same_monitor(a, b, file, keys):
    a.write("one/prod.yaml").record(bad, bad)
    b.write(file, **keys)
    for refused in (b.record(good), b("silence", "--for", "1h"), b("accept"), b("run")):
        assert refused.status == 2
        for words in ("`prod.yaml`", "`staging.yaml`", "another `name`", "previous_ids"):
            assert words in refused.err
    a.record(good, good)
    assert (a.pages, b.pages) == (RESOLVED, [])


@pytest.mark.parametrize("other", ["one/b.yaml", "two/a.yaml"], ids=["another id", "the same id"])
async def test_a_second_config_neither_resolves_nor_prunes_the_first_one_s_monitor(a, b, other):
    await asyncio.to_thread(a.write("one/a.yaml", "help search").record, good, bad, bad, bad)
    b.write(other, "shop", every="100ms", retention="200ms", listen=listen())
    await asyncio.to_thread(b.record, good, good)
    async with running(b.path) as daemon:
        await more_runs(daemon, "shop", 12)
    assert (a.pages, b.pages) == ([("firing", "help search")], [])
    assert len(a("history", "--json").json["runs"]) == 4
    await asyncio.to_thread(a.record, good, good)
    assert a.pages[1:] == [("resolved", "help search")]


async def test_a_monitor_that_is_gone_after_a_restart_resolves_once_it_is_overdue(a):
    await asyncio.to_thread(a.write("monitor.yaml").record, good, bad, bad, bad)
    a.search.ranker, ahead = good, timedelta(minutes=20)
    a.write("monitor.yaml", "shop", every="100ms", retention="1s", listen=listen())
    async with running(a.path, lambda: utc_now() + ahead) as daemon:
        await more_runs(daemon, "shop", 12)
        assert a.pages == FIRED
        ahead = timedelta(minutes=31)
        await eventually(lambda: a.pages == RESOLVED, "the resolve")
    # It had no retention, and does not get that of the config that it has left.
    assert len(a.write("monitor.yaml")("history", "--json").json["runs"]) == 4


async def test_a_monitor_resolves_at_once_when_its_daemon_reloads_without_it(a):
    a.search.ranker, keys = bad, {"every": "100ms", "listen": listen()}
    async with running(a.write("monitor.yaml", **keys).path):
        await eventually(lambda: a.pages == FIRED, "the breach")
        a.write("monitor.yaml", "shop", **keys)
        await eventually(lambda: ("resolved", "help") in a.pages, "the resolve")


async def test_a_command_is_refused_a_monitor_that_a_daemon_runs_with_another_retriever(a, b):
    async with running(a.write("one/monitor.yaml", listen=listen()).path):
        refused = await asyncio.to_thread(b.write("two/monitor.yaml").record, good)
    assert (refused.status, "with another retriever" in refused.err) == (2, True)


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
        daemon.wait_for(lambda: "the id `b.yaml`" in daemon.output)
        assert "the old config stays" in daemon.output
    assert len(b("history", "--json").json["runs"]) == 3


@pytest.mark.parametrize(
    ("file", "keys"),
    [
        ("one/monitor.yaml", {}),
        ("two/monitor.yaml", {}),
        ("one/search.yaml", {"id": "monitor.yaml"}),
        ("one/monitor.yaml", {"id": "search", "previous_ids": ["monitor.yaml"]}),
    ],
)
def test_a_config_that_moves_or_changes_its_retriever_keeps_its_incident(a, b, file, keys):
    a.write("one/monitor.yaml").record(bad, bad)
    a.write(file, url=b.search.url, **keys).record(good, good)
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


@pytest.mark.parametrize("copy", ["ci.yaml", "checkout/monitor.yaml"])
def test_a_copy_without_alerts_records_and_leaves_the_resolve_to_the_original(a, copy):
    a.write("monitor.yaml", "help", "shop").record(bad, bad)
    assert a.write(copy, id="monitor.yaml", alerts=[]).record(good, good).status == 0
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
    assert "the id `prod.yaml`" in b.record(good).err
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
