"""Spot checks and deploy marks in a daemon whose next slot is years away."""

import asyncio
import json
from datetime import timedelta
from urllib.request import urlopen

from monitor.cycle.commit import Recorder
from monitor.daemon.service import running
from monitor.store.errors import StoreError
from tests.support.processes import eventually
from tests.support.receiver import run_receiver
from tests.support.watched import bad, good

CHECKED = {"every": "3650d", "recheck": "100ms", "spot_check": {"every": "200ms"}}


def state(daemon):
    return daemon.status().monitors[0]


async def test_checks_alone_bring_the_page_and_its_resolve(setup, receiver):
    setup.write(setup.monitor(**CHECKED))
    async with running(setup.config) as daemon:
        await eventually(lambda: state(daemon).spot_check, "a check")
        assert daemon.status().runs_stored["help"] == 1
        setup.search.ranker = bad
        await eventually(lambda: receiver.alerts, "the page")
        setup.search.ranker = good
        await eventually(lambda: len(receiver.alerts) == 2, "the resolve")
    assert [alert["status"] for alert in receiver.alerts] == ["firing", "resolved"]


async def test_checks_keep_the_heartbeat_going(setup, monkeypatch):
    monkeypatch.setattr("monitor.daemon.notifier._HEARTBEAT_GAP", timedelta())
    with run_receiver() as switch:
        setup.top["heartbeat"] = switch.url
        setup.write(setup.monitor(**CHECKED))
        async with running(setup.config) as daemon:
            await eventually(lambda: len(switch.requests) >= 2, "a second ping")
            assert daemon.status().runs_stored["help"] == 1


async def test_a_check_that_cannot_be_stored_is_followed_by_a_run(setup, monkeypatch):
    def disk_full(*_):
        monkeypatch.setattr(Recorder, "save_spot_check", save)
        raise StoreError("disk full")

    save = Recorder.save_spot_check
    monkeypatch.setattr(Recorder, "save_spot_check", disk_full)
    setup.write(setup.monitor(**CHECKED))
    async with running(setup.config) as daemon:
        await eventually(lambda: state(daemon).spot_check, "a stored check")
        assert daemon.status().runs_stored["help"] == 2


async def test_a_deploy_mark_starts_a_run(setup):
    setup.write(setup.monitor(every="3650d"))
    async with running(setup.config) as daemon:
        await eventually(lambda: state(daemon).latest, "the first run")
        url, mark = f"http://127.0.0.1:{setup.port}/api/deploys", json.dumps({"label": "v2"})
        (await asyncio.to_thread(urlopen, url, mark.encode())).close()
        await eventually(lambda: state(daemon).latest.trigger == "deploy", "the deploy's run")
        assert state(daemon).requests == len(setup.search.server.requests) == 40
