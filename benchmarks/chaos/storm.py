"""Running daemons through incidents, while killing them, their database and their config."""

import random
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlencode

from benchmarks.chaos.edits import BROKEN, MILD_RULE, Configs
from benchmarks.chaos.neighbour import Neighbour
from benchmarks.chaos.rater import rating
from benchmarks.chaos.world import (
    ACCEPTED,
    BREACH,
    BROKEN_FILE,
    EDITED,
    PERMANENT,
    SILENCED,
    STALE,
    TEAMS,
    World,
    run_world,
    still_open,
)
from monitor.model.schedule import utc_now
from monitor.store import monitors, outbox
from monitor.store.database import Database
from monitor.store.errors import StoreError
from monitor.store.events import unexpired_silences
from tests.support.postgres import run_postgres
from tests.support.processes import Process, fetch, fetch_json, wait_for
from tests.support.watched import bad, good, only

_KILLS_PER_INCIDENT = 10
_STALE_WITHIN = 90
# Generous, as a receiver that fails several times in a row is retried ever more slowly.
_PATIENCE = 180


class Period(NamedTuple):
    start: float
    end: float


class Incident(NamedTuple):
    """When the edited monitors' retriever broke, paged, was repaired, and had been resolved.

    On-call silences and accepts in some incidents, at `handled_at`.
    """

    broke_at: float
    paged_at: float
    repaired_at: float
    resolved_at: float
    handled_at: float | None = None


@dataclass
class Record:
    """What the storm did. `faults` are those that it saw on the way, such as a wait in vain."""

    database: Database
    world: World
    kills: list = field(default_factory=list)
    outages: list = field(default_factory=list)
    lost_folders: list = field(default_factory=list)
    incidents: list = field(default_factory=list)
    rated: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
    faults: list = field(default_factory=list)


@contextmanager
def storm(folder, kind, kills, seed, long_outage_every=3):
    """Gives the record once the storm is over and every alert has settled.

    Every ten kills make an incident, which has a short database outage. The first incident, and
    every `long_outage_every` after it, has a long one too; 0 means none. The first of every three
    also loses an included folder, and comes after a short incident that on-call handles.
    """
    dice = random.Random(seed)
    with ExitStack() as stack:
        world = stack.enter_context(run_world(dice))
        postgres = stack.enter_context(run_postgres(fsync="on")) if kind != "sqlite" else None
        url = postgres.create_database() if postgres else f"sqlite:///{folder / 'monitor.db'}"
        record = Record(stack.enter_context(Database(url, read_only=True)), world)
        replicas = [folder / name for name in (("one", "two") if postgres else ("one",))]
        configs = Configs(replicas, url, world)
        neighbour = Neighbour(folder, url, world)
        with ExitStack() as running:
            daemons = [running.enter_context(_Daemon(path)) for path in configs.paths]
            running.enter_context(rating(configs.paths.values(), record.rated))
            director = _Director(record, configs, daemons, postgres, dice)
            if postgres:  # SQLite takes one daemon only
                running.enter_context(_Daemon(neighbour.path))
            for number, done in enumerate(range(0, kills, _KILLS_PER_INCIDENT)):
                is_long = bool(long_outage_every) and number % long_outage_every == 0
                if is_third := number % 3 == 0:
                    director.handled_incident(neighbour)
                count = min(kills - done, _KILLS_PER_INCIDENT)
                director.incident(count, long_outage=is_long, lost_folder=is_third)
            director.settle()
            for daemon in daemons:
                record.faults += daemon.logged_faults()
        yield record


class _Daemon(Process):
    def __init__(self, config):
        super().__init__([sys.executable, "-m", "monitor", "run", config])

    def start(self):
        self._logged_before = len(self.output)
        super().start()

    def has_started(self):
        return not self.running or '"started"' in self.output[self._logged_before :]

    def logged_faults(self):
        signs = ("Traceback", "reload failed")
        lines = self.output.splitlines()
        return [f"a daemon logged {line[-600:]}" for line in lines if any(s in line for s in signs)]


class _Director:
    """Does the damage, and waits for what on-call must hear of it."""

    def __init__(self, record, configs, daemons, postgres, dice):
        self._record, self._world, self._configs = record, record.world, configs
        self._daemons, self._postgres, self._dice = daemons, postgres, dice

    def incident(self, kills, *, long_outage, lost_folder):
        configs = self._configs
        broke_at, paged_at = self._break()
        if lost_folder:
            self._lose_folder()
        for number in range(kills):
            self._record.counts["config edits"] += configs.edit(self._dice)
            self._kill(self._dice.choice(self._daemons))
            if number == kills // 3:
                with self._outage():
                    time.sleep(self._dice.uniform(1, 8))
            if number == kills // 2 and long_outage:
                self._long_outage()
        configs.lacks_broken_queries = False
        configs.save()
        self._expect("each receiver to hold a page of the new severity", self._all_are_paged)
        self._record.incidents.append(Incident(broke_at, paged_at, *self._repair()))

    def handled_incident(self, neighbour):
        """On-call silences one monitor and accepts the other, while another config runs."""
        configs = self._configs
        configs.teams = {TEAMS[0]}
        configs.save()
        for daemon in self._daemons:  # so that none still has a message for another team
            self._kill(daemon)
        broke_at, paged_at = self._break()
        self._record.faults += neighbour.check()
        self._expect("the daemons to start", self._have_started)
        for _ in range(2):  # a double tap
            self._press(SILENCED, "silence", {"for": "2h", "reason": "being fixed"})
        if (count := self._silences()) != 1:
            self._record.faults.append(f"a double tap left {count} silences")
        handled_at = time.time()
        self._press(ACCEPTED, "accept", {"reason": "intended"})
        # A new receiver is told of all that fires, so it shows what the silence holds.
        configs.teams = {TEAMS[0], TEAMS[1]}
        configs.save()
        self._kill(self._dice.choice(self._daemons))
        left = [(ACCEPTED, MILD_RULE["severity"])]
        self._expect("the new receiver to be told", lambda: self._breaches(TEAMS[1]) == left)
        self._expect("the accepted alert to resolve", self._is_accepted)
        self._record.incidents.append(Incident(broke_at, paged_at, *self._repair(), handled_at))
        if self._silences():
            self._record.faults.append("a silence outlasted its incident")
        self._record.counts["incidents handled"] += 1

    def _break(self):
        """Gives the times at which the edited monitors' retriever broke, and had paged."""
        self._expect("the edited monitors to pass", lambda: self._have_passed(EDITED))
        broke_at, self._world.searches[SILENCED].ranker = time.time(), only(BROKEN, bad)
        self._expect("each receiver to be paged", self._all_are_paged)
        return broke_at, time.time()

    def _repair(self):
        """Gives the times at which the retriever was repaired, and the alerts had resolved."""
        repaired_at, self._world.searches[SILENCED].ranker = time.time(), good
        self._expect("each receiver to get its resolves", self._all_are_resolved)
        return repaired_at, time.time()

    def _press(self, monitor, button, form):
        """Press a button on the page of the monitor's most severe incident."""
        url = f"http://127.0.0.1:{self._dice.choice([*self._configs.paths.values()])}"
        (shown,) = (
            m for m in fetch_json(f"{url}/api/monitors")["monitors"] if m["name"] == monitor
        )
        severity = self._configs.rules[monitor]["severity"]
        (alert,) = (a for a in shown["alerts"] if a["alert"]["labels"]["severity"] == severity)
        address, body = f"{url}/incidents/{alert['incident']}/{button}", urlencode(form).encode()
        try:
            fetch(address, body, content_type="application/x-www-form-urlencoded")
        except OSError as error:
            self._record.faults.append(f"{button} failed: {error}")

    def _silences(self):
        with self._record.database.read() as connection:
            return len(unexpired_silences(connection, utc_now()))

    def _is_accepted(self):
        """PagerDuty's page stays open, as it holds the monitor's other rule too."""
        return (ACCEPTED, self._configs.rules[ACCEPTED]["severity"]) not in self._breaches(
            "webhook"
        )

    def _lose_folder(self):
        """The daemons reload without it, and then start without it."""

        def severities():
            return {m.severity for m in self._open("webhook") if m.alertname == BROKEN_FILE}

        self._expect("the daemons to start", self._have_started)
        began = time.time()
        with self._configs.without_included_folder():
            self._expect("a warning of the lost folder", lambda: "warning" in severities())
            for daemon in self._daemons:
                self._kill(daemon)
            self._expect("a page for the lost folder", lambda: "critical" in severities())
        self._expect("the lost folder's alerts to resolve", lambda: not severities())
        self._record.lost_folders.append(Period(began, time.time()))

    def settle(self):
        """A team that left may still be owed a resolve, which only a config that has it sends."""
        self._configs.teams = set(TEAMS)
        self._configs.save()
        self._world.calm()
        self._expect("all alerts to settle", self._has_settled)

    def _expect(self, what, condition, seconds=_PATIENCE):
        try:
            wait_for(condition, what, seconds)
        except TimeoutError:
            self._record.faults.append(f"waited {seconds} s in vain for {what}")

    def _kill(self, daemon):
        """Mostly while it works, and now and then while it starts."""
        if self._dice.random() < 0.9:
            self._expect("a daemon to start", daemon.has_started)
        time.sleep(self._dice.uniform(0, 1.5))
        if daemon.stop(signal.SIGKILL) != -signal.SIGKILL:
            self._record.faults.append(f"a daemon ended by itself: {daemon.output[-1000:]}")
        self._record.kills.append(time.time())
        daemon.start()

    def _long_outage(self):
        """On-call must hear of it, and the daemons that told them do not live to see its end."""
        self._expect("the daemons to start", self._have_started)
        self._expect("an earlier Stale page to close", lambda: not self._is_stale("pagerduty"))
        began, webhook = time.time(), self._world.messages("webhook")
        with self._outage(hang_chance=0.7):
            self._expect(
                STALE,
                lambda: (
                    self._is_stale("pagerduty")
                    or any(m.alertname == STALE and m.firing and m.at > began for m in webhook)
                ),
                _STALE_WITHIN,
            )
            slowest = self._record.counts["seconds to Stale, at most"]
            self._record.counts["seconds to Stale, at most"] = max(
                slowest, round(time.time() - began)
            )
            self._expect(f"{STALE} at PagerDuty", lambda: self._is_stale("pagerduty"))
            for daemon in self._daemons:
                self._kill(daemon)
            self._expect("the daemons to start without their database", self._have_started)
        self._record.counts["outages across a restart"] += 1
        self._expect("a later daemon to close Stale", lambda: not self._is_stale("pagerduty"))

    @contextmanager
    def _outage(self, hang_chance=0.4):
        """SQLite has no server to stop or freeze, so it is locked."""
        if not self._postgres:
            outage = _locked(self._record.database.file)
        elif self._dice.random() < hang_chance:
            outage = self._postgres.frozen()
            self._record.counts["database hangs"] += 1
        else:
            outage = _down(self._postgres, self._dice)
        began = time.time()
        with outage:
            yield
        self._record.outages.append(Period(began, time.time()))

    def _open(self, receiver):
        return still_open(self._world.messages(receiver))

    def _is_stale(self, receiver):
        return any(message.alertname == STALE for message in self._open(receiver))

    def _have_started(self):
        return all(daemon.has_started() for daemon in self._daemons)

    def _all_are_paged(self):
        """PagerDuty holds one page for a monitor's two rules, and a webhook an alert for each."""
        pages = sorted((name, rule["severity"]) for name, rule in self._configs.rules.items())
        alerts = sorted([*pages, *((name, MILD_RULE["severity"]) for name in EDITED)])
        return all(
            self._breaches(receiver) == (pages if receiver == "pagerduty" else alerts)
            for receiver in self._configs.receivers
        )

    def _all_are_resolved(self):
        return not any(map(self._breaches, self._configs.receivers))

    def _breaches(self, receiver):
        pages = (m for m in self._open(receiver) if m.monitor in EDITED and m.alertname == BREACH)
        return sorted((message.monitor, message.severity) for message in pages)

    def _have_passed(self, names):
        try:
            with self._record.database.read() as connection:
                stored = [monitors.find(connection, name) for name in names]
        except StoreError:
            return False
        return all(
            one
            and one.state.latest
            and all(status.verdict == "pass" for status in one.state.latest.rules.values())
            and all(alert.streak.passes >= 8 for alert in one.state.alerts.values())
            for one in stored
        )

    def _has_settled(self):
        if not self._have_passed(self._world.searches) or any(map(self._is_stale, PERMANENT)):
            return False
        with self._record.database.read() as connection:
            return not outbox.backlogs(connection)


@contextmanager
def _down(postgres, dice):
    dice.choice([postgres.stop, postgres.crash])()
    yield
    postgres.start()


@contextmanager
def _locked(file):
    with closing(sqlite3.connect(file, timeout=30)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield
