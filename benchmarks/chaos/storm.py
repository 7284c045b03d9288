"""Running daemons, and killing them and their database at random."""

import random
import signal
import sqlite3
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field

from benchmarks.chaos.world import World, run_world
from monitor.store import monitors, outbox
from monitor.store.database import Database
from monitor.store.errors import StoreError
from tests.support.notifications import ROUTING_KEY
from tests.support.postgres import run_postgres
from tests.support.processes import Process, free_port, wait_for
from tests.support.watched import monitor_section, write_config, write_judgments

QUERIES = 6
_KILLS_PER_OUTAGE = 10


@dataclass
class Record:
    """`kills` and `outages` are times on the receivers' clock."""

    database: Database
    world: World
    kills: list = field(default_factory=list)
    outages: list = field(default_factory=list)
    unasked_exits: list = field(default_factory=list)


@contextmanager
def storm(folder, kind, kills, seed):
    """Gives the record once the storm is over and every alert has settled."""
    dice = random.Random(seed)
    with ExitStack() as stack:
        world = stack.enter_context(run_world(dice))
        postgres = stack.enter_context(run_postgres(fsync="on")) if kind != "sqlite" else None
        url = postgres.create_database() if postgres else f"sqlite:///{folder / 'monitor.db'}"
        record = Record(stack.enter_context(Database(url, read_only=True)), world)
        with ExitStack() as running:
            replicas = [folder / name for name in (("one", "two") if postgres else ("one",))]
            daemons = [running.enter_context(_daemon(place, url, world)) for place in replicas]
            for number in range(1, kills + 1):
                _kill_one(daemons, dice, record)
                if number % _KILLS_PER_OUTAGE == 2:
                    record.outages.append(time.time())
                    _restart(postgres, dice) if postgres else _lock(record.database.file, dice)
            world.calm()
            wait_for(lambda: _has_settled(record.database), "alerts to settle", timeout=180)
        yield record


def _daemon(folder, url, world):
    folder.mkdir()
    write_judgments(folder, QUERIES)
    # So often that most kills land inside a run or a delivery.
    sections = [monitor_section(s.url, name=n, every="200ms") for n, s in world.searches.items()]
    alerts = [{"type": kind, "url": r.url, "timeout": "2s"} for kind, r in world.receivers.items()]
    alerts[1]["routing_key"] = ROUTING_KEY
    listen = f"127.0.0.1:{free_port()}"
    config = write_config(folder, *sections, database=url, listen=listen, alerts=alerts)
    return Process([sys.executable, "-m", "monitor", "run", config])


def _kill_one(daemons, dice, record):
    """Mostly while it works, and now and then while it starts or migrates."""
    daemon = dice.choice(daemons)
    if dice.random() < 0.9:
        wait_for(lambda: _has_started(daemon), "the daemon to start", timeout=90)
    time.sleep(dice.uniform(0, 1.5))
    if daemon.stop(signal.SIGKILL) != -signal.SIGKILL:
        record.unasked_exits.append(daemon.output[-1000:])
    record.kills.append(time.time())
    daemon.logged_before = len(daemon.output)
    daemon.start()


def _has_started(daemon):
    return not daemon.running or '"started"' in daemon.output[getattr(daemon, "logged_before", 0) :]


def _restart(postgres, dice):
    dice.choice([postgres.stop, postgres.crash])()
    time.sleep(dice.uniform(0, 3))
    postgres.start()


def _lock(file, dice):
    """SQLite has no server to restart, so it is locked, at times for longer than writers wait."""
    with closing(sqlite3.connect(file, timeout=30)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        time.sleep(dice.uniform(1, 8))


def _has_settled(database):
    try:
        with database.read() as connection:
            states = [stored.state for stored in monitors.find_all(connection).values()]
            streaks = [alert.streak for state in states for alert in state.alerts.values()]
            calm = bool(streaks) and all(streak.passes >= 8 for streak in streaks)
            return calm and not outbox.backlogs(connection)
    except StoreError:
        return False
