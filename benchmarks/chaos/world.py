"""The retrievers and receivers around the daemons, all of them unreliable."""

import random
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from tests.support.receiver import Reply, run_receiver
from tests.support.watched import bad, good, run_search

# These keep their config, and their retrievers fail and recover every few seconds.
FLAPPING = ("alpha", "beta", "gamma")
# These share one retriever, which the storm breaks and repairs, and are edited meanwhile.
EDITED = ("threshold", "regression")
# On-call silences the first and accepts the second, which is in an included file.
SILENCED, ACCEPTED = EDITED
# The monitor of another config on the same database.
NEIGHBOUR = "neighbour"
# These receivers are always in the config, whereas the teams come and go.
PERMANENT = ("webhook", "pagerduty")
TEAMS = ("team-a", "team-b", "team-c")

BREACH, STALE, BROKEN_FILE = "RetrievalSLOBreach", "RetrievalMonitorStale", "RetrievalMonitorBroken"
_FAILURES = (Reply(500), Reply(503), Reply(429, retry_after=1), Reply(hang=True))


class Message(NamedTuple):
    """A message that a receiver accepted. All with one `identity` are about one firing.

    `happened_at` is when the alert fired or resolved. A resolve to PagerDuty has the first three
    fields only. An `abandoned` one was accepted too late for its sender to learn of it.
    """

    at: float
    firing: bool
    identity: str
    monitor: str | None = None
    alertname: str | None = None
    severity: str | None = None
    happened_at: float | None = None
    summary: str = ""
    names_groups: bool = False
    abandoned: bool = False
    description: str = ""


class FlappingRanker:
    """A ranker that turns bad and good again every few seconds, until it is calmed."""

    def __init__(self, seed):
        self.calm = False
        self._dice = random.Random(seed)
        self._ranker, self._until = good, 0.0

    def __call__(self, query):
        if time.monotonic() > self._until:
            self._ranker = bad if self._ranker is good else good
            self._until = time.monotonic() + self._dice.uniform(0.3, 6)
        return (good if self.calm else self._ranker)(query)


class FlakyReceiver:
    """A receiver's reply function that fails, hangs or answers 429 on three requests in ten."""

    def __init__(self, seed):
        self.calm = False
        self.failures = 0
        self.messages = []
        self._dice = random.Random(seed)

    def __call__(self, request):
        if not self.calm and self._dice.random() < 0.3:
            self.failures += 1
            return self._dice.choice(_FAILURES)
        self.messages.append(_parse(request.json)._replace(abandoned=request.abandoned))
        return Reply(202)


def still_open(messages):
    """The firings that have had no resolve."""
    last = {message.identity: message for message in list(messages)}
    return [message for message in last.values() if message.firing]


def _parse(body):
    if "alerts" in body:
        (alert,) = body["alerts"]
        labels, firing = alert["labels"], alert["status"] == "firing"
        return Message(
            time.time(),
            firing,
            f"{alert['fingerprint']} {alert['startsAt']}",
            *(labels[name] for name in ("monitor", "alertname", "severity")),
            datetime.fromisoformat(alert["startsAt" if firing else "endsAt"]).timestamp(),
            alert["annotations"]["summary"],
            "Breached by " in alert["annotations"]["description"],
            description=alert["annotations"]["description"],
        )
    if body["event_action"] == "resolve":
        return Message(time.time(), False, body["dedup_key"])
    payload = body["payload"]
    return Message(
        time.time(),
        True,
        body["dedup_key"],
        *(payload[name] for name in ("source", "class", "severity")),
        datetime.fromisoformat(payload["timestamp"]).timestamp(),
        payload["summary"],
    )


@dataclass
class World:
    """`searches` are by monitor name, and `receivers` by receiver name."""

    searches: dict
    receivers: dict
    neighbour_search: object
    neighbour_receiver: object

    def messages(self, receiver):
        return self.receivers[receiver].default.messages

    def calm(self):
        for name in FLAPPING:
            self.searches[name].ranker.calm = True
        for receiver in self.receivers.values():
            receiver.default.calm = True


@contextmanager
def run_world(dice):
    with ExitStack() as stack:
        searches = {name: stack.enter_context(run_search()) for name in FLAPPING}
        for search in searches.values():
            search.ranker = FlappingRanker(dice.random())
        searches |= dict.fromkeys(EDITED, stack.enter_context(run_search()))
        receivers = {
            name: stack.enter_context(run_receiver(FlakyReceiver(dice.random())))
            for name in (*PERMANENT, *TEAMS)
        }
        neighbour_search = stack.enter_context(run_search())
        neighbour_search.ranker = bad
        yield World(searches, receivers, neighbour_search, stack.enter_context(run_receiver()))
