"""The daemon's unreliable neighbours."""

import json
import random
import time
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tests.support.receiver import Reply, run_receiver
from tests.support.watched import bad, good, run_search

MONITORS = ("alpha", "beta", "gamma")
_MISHAPS = (Reply(500), Reply(503), Reply(429, retry_after=1), Reply(hang=True))


class Heard(NamedTuple):
    """A message that a receiver accepted. All with one `identity` are about one incident."""

    at: float
    monitor: str | None
    firing: bool
    identity: str


class Moody:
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


class Flaky:
    """A receiver's reply function that fails, hangs or answers 429 on three requests in ten."""

    def __init__(self, seed):
        self.calm = False
        self.mishaps = 0
        self.heard = []
        self._dice = random.Random(seed)

    def __call__(self, request):
        if not self.calm and self._dice.random() < 0.3:
            self.mishaps += 1
            return self._dice.choice(_MISHAPS)
        self.heard.append(_understand(json.loads(request.body)))
        return Reply(202)


def _understand(body):
    if "alerts" in body:
        (alert,) = body["alerts"]
        identity = f"{alert['fingerprint']} {alert['startsAt']}"
        return Heard(time.time(), alert["labels"]["monitor"], alert["status"] == "firing", identity)
    firing = body["event_action"] == "trigger"
    monitor = body["payload"]["summary"].partition(":")[0] if firing else None
    return Heard(time.time(), monitor, firing, body["dedup_key"])


class World:
    def __init__(self, searches, receivers):
        self.searches, self.receivers = searches, receivers

    def calm(self):
        for search in self.searches.values():
            search.ranker.calm = True
        for receiver in self.receivers.values():
            receiver.default.calm = True


@contextmanager
def run_world(dice):
    with ExitStack() as stack:
        searches = {name: stack.enter_context(run_search()) for name in MONITORS}
        for search in searches.values():
            search.ranker = Moody(dice.random())
        kinds = ("webhook", "pagerduty")
        receivers = {k: stack.enter_context(run_receiver(Flaky(dice.random()))) for k in kinds}
        yield World(searches, receivers)
