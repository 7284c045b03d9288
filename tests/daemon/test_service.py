"""The daemon as a process, between real neighbours."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

from tests.support.processes import fetch, find_program, wait_for
from tests.support.prometheus import run_prometheus
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import bad, good, monitor_section, run_search, write_judgments


def heard(receiver):
    return [(alert["status"], alert["labels"]["alertname"]) for alert in receiver.alerts]


def count_runs(setup):
    with closing(sqlite3.connect(setup.folder / "monitor.db")) as connection:
        return connection.execute("SELECT count(*) FROM runs").fetchone()[0]


def test_a_breach_pages_once_through_alertmanager_across_a_restart(setup, alertmanager, receiver):
    setup.top["alerts"] = [{"type": "alertmanager", "urls": [alertmanager.url]}]
    setup.write()
    with setup.daemon() as daemon, run_prometheus([daemon.url]) as prometheus:
        daemon.wait_for_runs(2)
        setup.search.ranker = bad
        receiver.wait_for(1)
        assert daemon.stop() == 0
        daemon.start()
        assert daemon.metric("retrieval_alert_firing", rule="precision@3") == 1
        wait_for(lambda: prometheus.query('retrieval_score{measure="precision@3"} < 0.34'))
        daemon.wait_for_runs(6)
        assert len(alertmanager.alerts()) == 1
        metrics = fetch(f"{daemon.url}/metrics").encode()
        subprocess.run([find_program("promtool"), "check", "metrics"], input=metrics, check=True)

        setup.search.ranker = good
        receiver.wait_for(2)
        daemon.wait_for_runs(6)
        assert all({"event", "level", "time"} <= line.keys() for line in daemon.log)
    assert heard(receiver) == [("firing", "RetrievalSLOBreach"), ("resolved", "RetrievalSLOBreach")]


def test_a_restart_within_a_slot_runs_nothing_twice(setup):
    setup.write(setup.monitor(every="3650d"))
    with setup.daemon() as daemon:
        daemon.wait_for(daemon.stored_runs)
        daemon.stop(signal.SIGKILL)
        setup.write(setup.monitor(every="3650d"), setup.monitor(name="clock"))
        daemon.start()
        daemon.wait_for_runs(3, "clock")
        assert daemon.stored_runs() == 0
        assert daemon.metric("retrieval_score", monitor="help", measure="precision@3") == 1


def test_a_hung_retriever_delays_neither_other_monitors_nor_shutdown(setup):
    with run_search() as hung:
        hung.ranker = lambda _: Reply(hang=True)
        slow = monitor_section(hung.url, name="slow", every="1s")
        slow["retriever"] |= {"timeout": "50s", "concurrency": 2}
        setup.write(slow, setup.monitor())
        with setup.daemon() as daemon:
            daemon.wait_for_runs(5)
            assert len(hung.server.requests) == 2  # one run, however many slots have passed
            assert daemon.metric("retrieval_score", monitor="slow") is None
            assert daemon.stop() == 0


def test_reloads_take_up_good_edits_and_refuse_bad_ones(setup, receiver):
    reloaded = "retrieval_config_last_reload_successful"
    setup.search.ranker = bad
    with setup.daemon() as daemon:
        receiver.wait_for(1)
        setup.write(setup.monitor(rules=["precison@3 >= 0.9"]))
        daemon.wait_for(lambda: daemon.metric(reloaded) == 0)
        daemon.wait_for_runs(2)
        assert any("precison" in str(line.get("problems")) for line in daemon.log)
        receiver.wait_for(2)
        names = ["RetrievalSLOBreach", "RetrievalMonitorBroken"]
        assert heard(receiver) == [("firing", name) for name in names]

        setup.write(setup.monitor(name="renamed", rules=[]))
        receiver.wait_for(4)
        assert set(heard(receiver)[2:]) == {("resolved", name) for name in names}
        assert daemon.metric(reloaded) == 1

        write_judgments(setup.folder, 7)
        daemon.wait_for(lambda: daemon.metric("retrieval_queries", outcome="scored") == 7)
        loaded_at = daemon.metric("retrieval_config_loaded_timestamp_seconds")
        os.kill(daemon.pid, signal.SIGHUP)
        daemon.wait_for(
            lambda: daemon.metric("retrieval_config_loaded_timestamp_seconds") > loaded_at
        )
        daemon.wait_for_runs(2, "renamed")


def test_a_locked_database_shows_pages_and_heals(setup, receiver):
    setup.write(setup.monitor(fire_after=1))
    with setup.daemon() as daemon:
        daemon.wait_for_runs(2)
        with closing(sqlite3.connect(setup.folder / "monitor.db")) as connection:
            connection.execute("BEGIN IMMEDIATE")
            daemon.wait_for(lambda: not daemon.is_ready())
            assert daemon.metric("retrieval_database_up") == 0
            receiver.wait_for(1)
        daemon.wait_for(daemon.is_ready)
        receiver.wait_for(2)
    stale = "RetrievalMonitorStale"
    assert heard(receiver) == [("firing", stale), ("resolved", stale)]


def test_a_second_daemon_on_one_file_is_refused(setup):
    with setup.daemon():
        command = [sys.executable, "-m", "monitor", "run", setup.config]
        second = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert second.returncode == 2
    assert "another daemon is using" in second.stderr


def test_a_dead_receiver_delays_no_other_and_loses_nothing(setup, receiver):
    with run_receiver(Reply(hang=True)) as dead:
        setup.top["alerts"].insert(0, {"type": "webhook", "name": "dead", "url": dead.url})
        setup.write()
        setup.search.ranker = bad
        with setup.daemon() as daemon:
            receiver.wait_for(1)
            setup.search.ranker = good
            receiver.wait_for(2)
            pending = "retrieval_deliveries_pending"
            daemon.wait_for(lambda: daemon.metric(pending, receiver="dead") == 2)
            dead.default = Reply()
            dead.release()
            dead.wait_for(2)
        assert heard(dead) == heard(receiver)


def test_a_daily_monitor_pages_as_soon_as_its_window_closes(setup, receiver):
    def window_until(end):
        start = datetime.now(UTC) - timedelta(hours=1)
        setup.top["maintenance"] = [{"start": start.isoformat(), "end": end.isoformat()}]
        setup.write(setup.monitor(every="3650d", recheck="100ms"))

    window_until(datetime.now(UTC) + timedelta(hours=1))
    setup.search.ranker = bad
    with setup.daemon() as daemon:
        daemon.wait_for(lambda: daemon.metric("retrieval_alert_held") == 1)
        assert receiver.requests == []
        window_until(datetime.now(UTC))
        receiver.wait_for(1)
    assert count_runs(setup) == 3


def test_the_heartbeat_waits_for_every_monitor(setup):
    with run_search() as hung, run_receiver() as dead_man:
        hung.ranker = lambda _: Reply(hang=True)
        setup.top["heartbeat"] = dead_man.url
        setup.write(setup.monitor(), monitor_section(hung.url, name="slow"))
        with setup.daemon() as daemon:
            daemon.wait_for_runs(3)
            assert dead_man.requests == []
            hung.ranker = good
            hung.server.release()
            dead_man.wait_for(1)


def test_no_secret_reaches_the_log_the_database_a_metric_or_a_message(setup, receiver):
    secret = "s3cret-t0ken-value"
    setup.search.ranker = lambda _: Reply(401, f"bad token: Bearer {secret}")
    monitor = setup.monitor()
    monitor["retriever"]["headers"] = {"Authorization": "Bearer ${TOKEN}"}
    setup.top["alerts"][0]["url"] += "/${TOKEN}"
    setup.write(monitor)
    receiver.script(Reply(500, f"no hook /{secret}"))
    with setup.daemon(env=os.environ | {"TOKEN": secret}) as daemon:
        (message,) = receiver.wait_for(1)
        seen = [daemon.output.encode(), fetch(f"{daemon.url}/metrics").encode(), message.body]
    seen += [file.read_bytes() for file in setup.folder.glob("monitor.db*")]
    assert b"401" in message.body
    assert not any(secret.encode() in text for text in seen)
