"""Two daemons on one PostgreSQL, behind PgBouncer in transaction mode."""

import signal
from contextlib import AsyncExitStack, ExitStack
from datetime import timedelta

from monitor.daemon.service import running
from monitor.model.schedule import utc_now
from monitor.store.database import Database
from tests.support.daemon import DaemonProcess
from tests.support.processes import eventually, fetch, free_port
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import bad, good, monitor_section, run_search, write_config


def start_replicas(stack, setup, url, *monitors):
    for name in ("one", "two"):
        folder, port = setup.folder / name, free_port()
        folder.mkdir()
        listen = f"127.0.0.1:{port}"
        config = write_config(folder, *monitors, database=url, listen=listen, **setup.top)
        yield stack.enter_context(DaemonProcess(config, port))


def stored_metrics(daemon):
    lines = fetch(f"{daemon.url}/metrics").splitlines()
    return [line for line in lines if line.startswith(("retrieval_score", "retrieval_alert"))]


def test_replicas_serve_the_same_state_and_page_once(setup, pooled_url, receiver):
    with ExitStack() as stack:
        one, two = start_replicas(stack, setup, pooled_url, setup.monitor())
        setup.search.ranker = bad
        receiver.wait_for(1)
        one.wait_for(lambda: stored_metrics(one) == stored_metrics(two) != [])
        setup.search.ranker = good
        receiver.wait_for(2)
        assert not [line for line in one.log + two.log if line["level"] == "error"]
    assert [alert["status"] for alert in receiver.alerts] == ["firing", "resolved"]


def test_a_run_whose_replica_died_is_taken_over(setup, pooled_url):
    setup.search.ranker = lambda _: Reply(hang=True)
    monitor = setup.monitor(every="3650d")
    monitor["retriever"]["timeout"] = "50s"
    brisk = setup.monitor(name="brisk")  # leases last half the shortest interval
    brisk["retriever"]["url"] = "http://127.0.0.1:9"
    with ExitStack() as stack:
        replicas = start_replicas(stack, setup, pooled_url, monitor, brisk)
        one = next(replicas)
        one.wait_for(lambda: setup.search.server.requests)
        two = next(replicas)
        setup.search.ranker = good
        two.wait_for(two.is_ready)
        assert two.stored_runs() == 0
        one.stop(signal.SIGKILL)
        two.wait_for(lambda: two.stored_runs() == 1)
    with Database(pooled_url) as database, database.read() as connection:
        scored = "SELECT count(DISTINCT run_id) FROM query_scores WHERE monitor = 'help'"
        assert connection.exec_driver_sql(scored).scalar() == 1


async def test_staging_beside_production_resolves_nothing_and_says_that_it_is_not_watched(
    setup, postgres_url, receiver, monkeypatch
):
    section = monitor_section("${SEARCH}", every="250ms", fire_after=1)
    config = write_config(
        setup.folder, section, database=postgres_url, listen="127.0.0.1:${PORT}", **setup.top
    )
    ahead = timedelta(0)

    def start(search, clock=utc_now):
        monkeypatch.setenv("SEARCH", search.url)
        monkeypatch.setenv("PORT", str(free_port()))
        return running(config, clock)

    def heard():
        return [(alert["status"], alert["labels"]["alertname"]) for alert in receiver.alerts]

    async def more_runs(daemon):
        target = daemon.status().runs_stored["help"] + 8
        await eventually(lambda: daemon.status().runs_stored["help"] >= target, "more runs")

    setup.search.ranker = bad
    with run_search() as healthy:
        async with AsyncExitStack() as stack:
            production = await stack.enter_async_context(start(setup.search))
            await eventually(heard, "the breach")
            async with start(healthy, lambda: utc_now() + ahead) as staging:
                await more_runs(production)
                assert (len(heard()), staging.not_ready_because()) == (1, None)
                ahead = timedelta(minutes=11)
                await eventually(lambda: heard()[1:], "word from staging")
                await more_runs(production)
                assert heard()[1:] == [("firing", "RetrievalMonitorStale")]
                assert "another retriever" in receiver.alerts[1]["annotations"]["description"]
                assert healthy.server.requests == []
                await stack.aclose()  # so it was a slow rollout after all
                await eventually(lambda: heard()[3:], "both resolves")
    assert [status for status, _ in heard()[2:]] == ["resolved"] * 2


async def test_replicas_share_one_copy_of_live_judgments(setup, postgres_url):
    with run_receiver(Reply(body=(setup.folder / "judgments.json").read_text())) as source:
        section = setup.monitor(judgments={"url": source.url, "refresh": "1h"})
        configs = []
        for name in ("one", "two"):
            (folder := setup.folder / name).mkdir()
            top = {"database": postgres_url, "listen": f"127.0.0.1:{free_port()}", **setup.top}
            configs.append(write_config(folder, section, **top))
        async with running(configs[0]) as one, running(configs[1]) as two:
            results = [await daemon.run_now("help") for daemon in (one, two, one)]
        assert ([result.counts.scored for result in results], len(source.requests)) == ([20] * 3, 1)
