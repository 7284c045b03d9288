import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from monitor.delivery.senders import alertmanager as module
from monitor.net.errors import RequestError
from tests.support.alertmanager import run_alertmanager
from tests.support.notifications import LABELS, LINK, SUMMARY, firing, resolved, send, settings
from tests.support.processes import free_port
from tests.support.receiver import Reply, run_receiver


def peers(*urls, **keys):
    return settings("alertmanager", urls=list(urls), **keys)


def lease_of(alertmanager):
    [held] = alertmanager.alerts()
    return datetime.fromisoformat(held["endsAt"]) - datetime.now(UTC)


async def test_an_alert_that_is_renewed_fires_once_and_resolves_once(alertmanager, receiver):
    fired = firing()
    async with peers(alertmanager.url).open() as sender:
        await sender.send(fired)
        receiver.wait_for(1)
        await sender.renew([fired.alert], datetime.now(UTC))
        await sender.send(resolved(fired))
        await sender.renew([resolved(fired).alert], datetime.now(UTC))
    receiver.wait_for(2)
    first, last = receiver.alerts
    assert (first["status"], last["status"]) == ("firing", "resolved")
    assert first["labels"] == LABELS
    assert (first["annotations"]["summary"], first["generatorURL"]) == (SUMMARY, LINK)
    assert datetime.fromisoformat(first["startsAt"]) == fired.alert.starts_at
    assert alertmanager.alerts() == []


async def test_a_worsening_reaches_alertmanagers_own_receivers(alertmanager, receiver):
    fired = firing()
    await send(peers(alertmanager.url), fired)
    receiver.wait_for(1)
    words = {"summary": "Now nothing is found"}
    worse = replace(fired, alert=replace(fired.alert, annotations=words, worsenings=1))
    await send(peers(alertmanager.url), worse, worse)
    receiver.wait_for(2)
    assert receiver.alerts[1]["annotations"]["summary"] == "Now nothing is found"
    assert receiver.alerts[1]["labels"].items() > LABELS.items()
    assert len(alertmanager.alerts()) == 2
    await send(peers(alertmanager.url), resolved(worse))
    assert alertmanager.alerts() == []


async def test_a_renewal_extends_the_lease(alertmanager):
    fired = firing()
    async with peers(alertmanager.url).open() as sender:
        await sender.send(fired)
        assert timedelta(minutes=3) < lease_of(alertmanager) <= timedelta(minutes=4)
        await sender.renew([fired.alert], datetime.now(UTC) + timedelta(minutes=2))
    assert lease_of(alertmanager) > timedelta(minutes=5)


async def test_a_renewal_restores_what_a_restarted_alertmanager_forgot(alertmanager):
    alerts = [firing({"rule": f"rule {n}"}).alert for n in range(300)]
    async with peers(alertmanager.url).open() as sender:
        await sender.renew(alerts, datetime.now(UTC))
        await asyncio.to_thread(alertmanager.stop)
        await asyncio.to_thread(alertmanager.start)
        assert alertmanager.alerts() == []
        await sender.renew(alerts, datetime.now(UTC))
    assert len(alertmanager.alerts()) == 300


@pytest.mark.parametrize("link", ["", "https://bücher.example/a b/%zz?rule=share(p < 1)"])
async def test_no_link_has_an_alert_refused(alertmanager, link):
    await send(peers(alertmanager.url), firing(link=link))
    assert len(alertmanager.alerts()) == 1


async def test_a_clock_that_was_set_back_has_no_resolve_refused(alertmanager):
    fired = firing()
    ended = replace(fired.alert, ends_at=fired.alert.starts_at - timedelta(seconds=5))
    await send(peers(alertmanager.url), fired, replace(resolved(fired), alert=ended))
    assert alertmanager.alerts() == []


async def test_every_peer_gets_the_alert(alertmanager):
    with run_alertmanager() as second:
        await send(peers(alertmanager.url, second.url), firing())
        assert len(alertmanager.alerts()) == len(second.alerts()) == 1


async def test_one_acceptance_counts_and_the_dead_peer_is_logged(alertmanager, caplog):
    dead = f"127.0.0.1:{free_port()}"
    await send(peers(f"http://{dead}", alertmanager.url), firing())
    assert len(alertmanager.alerts()) == 1
    assert [dead in message for message in caplog.messages] == [True]


async def test_a_peer_that_hangs_is_not_waited_for(alertmanager, monkeypatch):
    monkeypatch.setattr(module, "GRACE", 0.05)
    with run_receiver(Reply(hang=True)) as hung:
        async with asyncio.timeout(60):
            await send(peers(hung.url, alertmanager.url, timeout="1h"), firing())
    assert len(alertmanager.alerts()) == 1


async def test_when_all_peers_fail_it_is_worth_retrying_if_one_of_them_is():
    with run_receiver(Reply(400)) as refusing, run_receiver(Reply(503, retry_after=7)) as busy:
        with pytest.raises(RequestError, match=r"HTTP 400.*HTTP 503") as caught:
            await send(peers(refusing.url, busy.url), firing())
        assert (caught.value.retryable, caught.value.retry_after) == (True, 7)


@pytest.mark.parametrize("typed", ["/am", "/am/", "/am/api/v2/alerts"])
async def test_a_url_may_have_a_prefix_or_the_whole_path(receiver, typed):
    await send(settings("alertmanager", urls=receiver.url + typed), firing())
    assert [request.path for request in receiver.requests] == ["/am/api/v2/alerts"]


async def test_nothing_is_posted_when_there_is_nothing_to_renew(receiver):
    async with peers(receiver.url).open() as sender:
        await sender.renew([], datetime.now(UTC))
    assert receiver.requests == []
