import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from monitor.cycle.record import deliver_now
from monitor.delivery.orphans import lease_name
from monitor.delivery.outbox import OutboxWorker
from monitor.store import leases, outbox
from monitor.store.async_database import AsyncDatabase
from monitor.store.errors import StoreError
from monitor.store.leases import LeaseOwner
from tests.support.receiver import Reply
from tests.support.watched import bad, down, good, only


def worker_for(timeline, name="sender"):
    (receiver,) = timeline.config.receivers
    db = AsyncDatabase(timeline.database, LeaseOwner(name, timedelta(minutes=1)))
    route, secrets = receiver.route, timeline.config.secrets
    return OutboxWorker(route, receiver.settings, secrets, db, lambda: timeline.now)


def lease_of(timeline):
    return lease_name(timeline.config.receivers[0].route.destination)


@pytest.fixture
def hooked(timeline, receiver):
    timeline.configure({"alerts": [{"type": "webhook", "url": receiver.url}]})
    return timeline


async def deliver_after(timeline, worker, seconds):
    timeline.now += timedelta(seconds=seconds)
    await worker.deliver([timeline.stored])


def heard(receiver):
    return [(alert["status"], alert["labels"]["alertname"][9:]) for alert in receiver.alerts]


async def test_a_failing_receiver_gets_everything_later_in_order(hooked, receiver):
    hooked.run(bad, bad, good, good)
    receiver.script(Reply(503), Reply(429, retry_after=20))
    worker = worker_for(hooked)
    for seconds in (0, 1, 19):
        await deliver_after(hooked, worker, seconds)
    await worker_for(hooked, "replica").deliver([hooked.stored])
    assert len(receiver.requests) == 2
    await deliver_after(hooked, worker, 1)
    await worker_for(hooked, "replica").deliver([hooked.stored])
    assert heard(receiver) == [("firing", "SLOBreach"), ("resolved", "SLOBreach")]
    assert hooked.messages() == []


async def test_a_refused_message_holds_back_only_its_own_alert(hooked, receiver):
    hooked.run(bad, bad, good, good, down, down)
    receiver.script(Reply(400))
    worker = worker_for(hooked)
    for _ in range(2):
        await deliver_after(hooked, worker, 60)
    assert heard(receiver) == [("firing", "Unavailable")]
    await deliver_after(hooked, worker, 300)
    assert heard(receiver)[1:] == [("firing", "SLOBreach"), ("resolved", "SLOBreach")]


async def test_a_refused_message_does_not_block_the_next_page(hooked, receiver):
    hooked.run(bad, bad, good, good, bad, bad)
    receiver.script(Reply(400))
    await worker_for(hooked).deliver([hooked.stored])
    assert heard(receiver) == [("firing", "SLOBreach")]
    assert hooked.messages() == []


async def test_a_message_that_always_breaks_the_receiver_lets_others_pass(hooked, receiver):
    hooked.run(bad, bad, down, down)
    receiver.default = lambda request: Reply(500 if b"SLOBreach" in request.body else 200)
    worker = worker_for(hooked)
    for _ in range(10):
        await deliver_after(hooked, worker, 30)
    assert heard(receiver) == [("firing", "Unavailable")]
    assert len(hooked.messages()) == 1


async def test_only_the_lease_holder_sends(hooked, receiver):
    hooked.run(bad, bad)
    hooked.write(leases.take, lease_of(hooked), LeaseOwner("other", timedelta(minutes=1)))
    await worker_for(hooked).deliver([hooked.stored])
    assert receiver.requests == []


async def test_a_message_that_could_not_be_marked_is_not_sent_again(hooked, receiver, monkeypatch):
    def fail_after_sending(_connection, sent, _now):
        if sent:
            raise StoreError("disk full")

    hooked.run(bad, bad)
    worker = worker_for(hooked)
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "finish", fail_after_sending)
        await worker.deliver([hooked.stored])
        await worker.deliver([hooked.stored])
    await worker.deliver([hooked.stored])
    assert len(receiver.requests) == 1
    assert hooked.messages() == []


async def test_alertmanager_leases_are_renewed_each_minute_even_with_no_database(
    sqlite_timeline, receiver
):
    timeline = sqlite_timeline
    timeline.configure({"alerts": [{"type": "alertmanager", "urls": [receiver.url]}]})
    timeline.run(bad, bad)
    worker = worker_for(timeline)
    await deliver_after(timeline, worker, 0)
    posts = len(receiver.requests)
    await deliver_after(timeline, worker, 59)
    assert len(receiver.requests) == posts
    await deliver_after(timeline, worker, 1)
    with closing(sqlite3.connect(timeline.database.file)) as connection:
        connection.execute("DROP TABLE outbox")
    await deliver_after(timeline, worker, 60)
    ends = [request.json[0]["endsAt"][:19] for request in receiver.requests[posts:]]
    assert ends == ["2030-01-07T12:15:00", "2030-01-07T12:16:00"]


async def test_a_refused_update_does_not_stop_the_renewals(sqlite_timeline, receiver):
    timeline, rule = sqlite_timeline, {"expect": "precision@3 >= 0.9", "by": "template"}
    timeline.configure({"alerts": [{"type": "alertmanager", "urls": [receiver.url]}]}, rules=[rule])
    timeline.run(*[only({"q0", "q2"}, bad)] * 2, bad)
    receiver.script(Reply(), Reply(404))
    await worker_for(timeline).deliver([timeline.stored])
    assert [one.reply.status for one in receiver.requests if one.body] == [200, 404, 200]


async def test_messages_of_another_config_are_left_to_it(hooked, receiver):
    hooked.run(bad, bad)
    await worker_for(hooked).deliver([])
    assert (receiver.requests, len(hooked.messages())) == ([], 1)


async def test_a_command_waits_for_its_turn_and_leases_until_its_next_call(timeline, receiver):
    timeline.configure({"alerts": [{"type": "alertmanager", "urls": [receiver.url]}]})
    timeline.run(bad, bad, after=timedelta(hours=1))
    timeline.write(leases.take, lease_of(timeline), LeaseOwner("other", timedelta(seconds=0.5)))
    db = AsyncDatabase(timeline.database, LeaseOwner("command", timedelta(0)))
    await deliver_now(timeline.config, db, lambda: timeline.now)
    assert (
        [one for one in receiver.requests if one.body][-1]
        .json[0]["endsAt"]
        .startswith("2030-01-07T16:04")
    )


@pytest.mark.parametrize(("hours", "waiting"), [(23, 1), (25, 0)])
async def test_a_resolve_that_nobody_can_send_waits_for_a_day(hooked, hours, waiting):
    db = AsyncDatabase(hooked.database, LeaseOwner("command", timedelta(0)))
    hooked.run(bad, bad)
    await deliver_now(hooked.config, db, lambda: hooked.now)
    hooked.configure({"alerts": []})
    hooked.run(good, good)
    await deliver_now(hooked.config, db, lambda: hooked.now + timedelta(hours=hours))
    assert len(hooked.messages()) == waiting
