from datetime import timedelta

from monitor.alerting.state_machine import Routing
from monitor.daemon.board import Board
from monitor.daemon.watchdog import Watchdog
from monitor.model.alert import Route
from monitor.model.schedule import Window
from monitor.store import silences
from tests.support.watched import START, bad, good


def test_an_alert_that_healed_in_a_window_stays_held_for_prometheus(sqlite_timeline):
    timeline = sqlite_timeline
    timeline.write(silences.add, Window(START, timedelta(minutes=12)))
    timeline.run(bad, bad, good)
    board = Board(None, lambda: timeline.now)
    board.update(timeline.stored)
    status = board.status(timeline.monitor, Routing())
    assert status.held == {status.firing[0].fingerprint}


def test_replicas_share_one_stale_page_which_the_first_stored_run_resolves(sqlite_timeline):
    def messages(began):
        watchdog, routing = Watchdog(), Routing((Route("pager"),))
        errors = ["down", "down", "down", None] * 2
        for step, error in enumerate(errors):
            now = began + step * timedelta(minutes=3)
            yield from watchdog.observe(sqlite_timeline.monitor, error, routing, now)

    one, other = list(messages(START)), list(messages(START + timedelta(seconds=1)))
    assert [message.reason for message in one] == ["fired", "resolved"] * 2
    assert len({message.page_key for message in one + other}) == 1
