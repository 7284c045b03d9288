import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from monitor.delivery.probe import try_receivers
from tests.support.notifications import ROUTING_KEY, PagerDuty, settings
from tests.support.processes import eventually, free_port
from tests.support.receiver import Reply, run_receiver


@pytest.fixture
def service(receiver):
    receiver.default = PagerDuty()
    return receiver.default


async def try_one(kind, **keys):
    [result] = await try_receivers({kind: settings(kind, **keys)}, {"team": "search"})
    return result


def try_pager(receiver, **keys):
    return try_one("pagerduty", routing_key=ROUTING_KEY, url=receiver.url, **keys)


def taken_without_reply(service):
    return lambda request: service(request) and Reply(hang=True)


async def test_a_test_alert_outlives_alertmanagers_default_waits(alertmanager, receiver):
    result = await try_one("alertmanager", urls=alertmanager.url, match={"severity": "warning"})
    [held] = alertmanager.alerts()
    assert result.error is None
    assert datetime.fromisoformat(held["endsAt"]) - datetime.now(UTC) > timedelta(minutes=6)
    labels = receiver.wait_for(1)[0].json["commonLabels"]
    expected = {"alertname": "RetrievalMonitorTest", "severity": "warning", "team": "search"}
    assert labels.items() >= expected.items()


async def test_a_second_test_alert_is_not_taken_for_the_first(alertmanager, receiver):
    for count in (1, 2):
        await try_one("alertmanager", urls=alertmanager.url)
        assert len(receiver.wait_for(count)) == count


async def test_a_dead_peer_fails_the_test_alert(alertmanager):
    dead = f"127.0.0.1:{free_port()}"
    result = await try_one("alertmanager", urls=[alertmanager.url, f"http://{dead}"])
    assert result.error.startswith(f"1 of 2 accepted: {dead}")


async def test_a_test_alert_leaves_no_incident_open_though_its_resolve_fails_at_first(
    receiver, service
):
    receiver.script(service, Reply(500), Reply(429, retry_after=0))
    result = await try_pager(receiver)
    assert (result.error, service.incidents, service.open) == (None, 1, set())


async def test_a_trigger_whose_reply_was_lost_is_resolved_too(receiver, service):
    receiver.script(taken_without_reply(service))
    result = await try_pager(receiver, timeout="500ms")
    assert "no answer" in result.error
    assert (service.incidents, service.open) == (1, set())


async def test_a_trigger_behind_a_gateway_that_timed_out_is_resolved_too(receiver, service):
    receiver.script(lambda request: service(request) and Reply(504))
    assert "504" in (await try_pager(receiver)).error
    assert (service.incidents, service.open) == (1, set())


async def test_an_interrupted_test_alert_is_resolved_too(receiver, service):
    receiver.script(taken_without_reply(service))
    trying = asyncio.create_task(try_pager(receiver))
    await eventually(lambda: service.open)
    trying.cancel()
    with pytest.raises(asyncio.CancelledError):
        await trying
    assert service.open == set()


async def test_an_incident_that_stays_open_is_reported(receiver, service):
    receiver.script(service, Reply(400))
    assert "close it by hand" in (await try_pager(receiver)).error


async def test_a_receiver_that_hangs_delays_no_other(receiver):
    with run_receiver() as hung:
        hung.script(Reply(hang=True))
        hooks = {"hung": hung.url, "well": receiver.url}
        receivers = {n: settings("webhook", url=url, timeout="1h") for n, url in hooks.items()}
        trying = asyncio.create_task(try_receivers(receivers, {}))
        await eventually(lambda: len(receiver.alerts) == 2 and hung.requests)
        hung.release()
        assert [result.error is None for result in await trying] == [False, True]
