"""Silences, maintenance windows and changed peers, in a real Alertmanager."""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from urllib.request import Request, urlopen

import pytest

from monitor.daemon.service import running
from tests.support.alertmanager import run_alertmanager
from tests.support.commands import command
from tests.support.processes import eventually, fetch_json, free_port
from tests.support.watched import bad, good, write_config


@pytest.fixture
def repeating(setup, receiver):
    """An Alertmanager that repeats its pages to `receiver` every second, and a firing alert."""
    with run_alertmanager(receiver.url, repeat_interval="1s") as server:
        setup.top["alerts"] = [{"type": "alertmanager", "urls": [server.url]}]
        write(setup)
        setup.search.ranker = bad
        command("check", setup.config, "--record")
        server.wait_for(lambda: receiver.alerts, "the page")
        yield server


def write(setup, **top):
    setup.top.update(top)
    setup.write(setup.monitor(fire_after=1, clear_after=1, every="1000d"))


def states(alertmanager):
    return [alert["status"]["state"] for alert in alertmanager.alerts()]


def silences(alertmanager):
    listed = fetch_json(f"{alertmanager.url}/api/v2/silences")
    return sorted(one["comment"] for one in listed if one["status"]["state"] != "expired")


def test_a_silence_holds_there_and_ends_there_with_no_false_resolve(setup, repeating, receiver):
    theirs = {
        "matchers": [
            {"name": name, "value": "help", "isRegex": False} for name in ("monitor", "team")
        ],
        "startsAt": datetime.now(UTC).isoformat(),
        "endsAt": (datetime.now(UTC) + timedelta(hours=1)).isoformat(),
        "createdBy": "on-call",
        "comment": "by hand",
    }
    url, headers = f"{repeating.url}/api/v2/silences", {"Content-Type": "application/json"}
    urlopen(Request(url, json.dumps(theirs).encode(), headers)).close()
    silence = command("silence", setup.config, "--for", "2h", "--reason", "re-index", "--json")
    command("check", setup.config, "--record")
    assert (states(repeating), silences(repeating)) == (["suppressed"], ["by hand", "re-index"])

    pages = len(receiver.alerts)
    command("silence", setup.config, "--end", silence.json["id"])
    assert (states(repeating), silences(repeating)) == (["active"], ["by hand"])
    repeating.wait_for(lambda: len(receiver.alerts) > pages, "a repeat")
    assert {alert["status"] for alert in receiver.alerts} == {"firing"}


def staging(setup, **keys):
    """A config with the same id and monitor as `setup`, and a database of its own."""
    (folder := setup.config.parent / "staging").mkdir()
    top = {"alerts": setup.top["alerts"], "listen": f"127.0.0.1:{free_port()}"}
    return write_config(folder, setup.monitor(fire_after=1, every="1000d"), **top, **keys)


def test_a_process_with_another_database_leaves_our_silences_alone(setup, repeating):
    command("silence", setup.config, "--for", "2h", "--reason", "re-index")
    setup.search.ranker = good
    assert command("check", staging(setup), "--record").status == 0
    assert (states(repeating), silences(repeating)) == (["suppressed"], ["re-index"])


async def test_a_daemon_that_cannot_read_another_database_does_not_renew_our_alerts(
    setup, repeating
):
    def updated():
        return {alert["labels"]["alertname"]: alert["updatedAt"] for alert in repeating.alerts()}

    before = updated()["RetrievalSLOBreach"]
    async with running(staging(setup, database=f"postgresql://127.0.0.1:{free_port()}/staging")):
        await eventually(lambda: "RetrievalMonitorStale" in updated(), "its own alert")
    assert updated()["RetrievalSLOBreach"] == before


def test_a_cluster_gets_one_silence_which_ends_on_every_peer(setup):
    def peer(port, other):
        flags = [f"listen-address=127.0.0.1:{port}", f"peer=127.0.0.1:{other}", "settle-timeout=0s"]
        return run_alertmanager(cluster=[f"--cluster.{flag}" for flag in flags])

    def everywhere():
        return [silences(one), silences(other)]

    ports = free_port(), free_port()
    with peer(*ports) as one, peer(*reversed(ports)) as other:
        write(setup, alerts=[{"type": "alertmanager", "urls": [one.url, other.url]}])
        setup.search.ranker = bad
        command("check", setup.config, "--record")
        command("silence", setup.config, "--for", "2h", "--reason", "re-index")
        one.wait_for(lambda: all(everywhere()), "the gossip")
        ids = {s["id"] for at in (one, other) for s in fetch_json(f"{at.url}/api/v2/silences")}
        assert len(ids) == 1
        command("silence", setup.config, "--end", 1)
        one.wait_for(lambda: everywhere() == [[], []], "the end of the silence")


def test_a_daemon_copies_a_window_and_a_recovery_in_it_is_passed_on(setup, repeating, receiver):
    with setup.daemon() as daemon:
        write(setup, maintenance=[{"cron": "0 0 1 1 *", "duration": "400d"}])
        daemon.wait_for(lambda: states(repeating) == ["suppressed"], "the silence")
        setup.search.ranker = good
        command("check", setup.config, "--record")
        daemon.wait_for(lambda: receiver.alerts[-1]["status"] == "resolved", "the resolve")
        daemon.wait_for(lambda: not silences(repeating), "the end of the silence")


def test_a_changed_list_of_peers_is_the_same_destination(setup, repeating, receiver):
    with run_alertmanager() as added:
        write(setup, alerts=[{"type": "alertmanager", "urls": [added.url, repeating.url]}])
        command("check", setup.config, "--record")
        assert states(added) == states(repeating) == ["active"]
        setup.search.ranker = good
        command("check", setup.config, "--record")
        assert states(added) == states(repeating) == []
    write(setup, alerts=[{"type": "webhook", "url": receiver.url}])
    assert "resolves wait" not in command("check", setup.config, "--record").err


async def test_a_silence_of_the_new_name_holds_an_alert_that_fired_under_the_old(setup, repeating):
    keys = {"fire_after": 1, "clear_after": 1, "every": "1000d", "previous_names": ["help"]}
    async with running(setup.config) as daemon:
        await eventually(lambda: daemon.status().runs_stored, "the run of this slot")
        setup.write(setup.monitor(name="support", **keys))
        await eventually(
            lambda: [(m.name, len(m.firing)) for m in daemon.status().monitors] == [("support", 1)]
        )
        await asyncio.to_thread(command, "silence", setup.config, "--for", "1h")
        await eventually(lambda: states(repeating) == ["suppressed"], "the silence", 10)
        setup.search.ranker = good
        await daemon.run_now("support")
        await eventually(lambda: states(repeating) == [], "the resolve")
