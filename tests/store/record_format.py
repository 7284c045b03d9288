"""Writes the present schema's dumps in `formats`: `python -m tests.store.record_format`.

Never run it once that schema is released. It makes hourly runs of two monitors, one judged by ids
and one by live passages, and after each stretch in `HISTORY` changes the index. At the end a daemon
marks a deploy, silences an incident and takes a rating, while the webhook is down.
"""

import asyncio
import hashlib
import json
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from monitor.config.load import load_config
from monitor.cycle.check import check
from monitor.daemon.service import running
from monitor.store.schema import REVISION
from tests.support.commands import command
from tests.support.needs import need_module
from tests.support.pages import Clock
from tests.support.postgres import run_postgres
from tests.support.processes import SERVERS, eventually, fetch, fetch_json, free_port
from tests.support.receiver import Reply, run_receiver

FORMATS = Path(__file__).with_name("formats")
START, HOUR = datetime(2025, 3, 3, tzinfo=UTC), timedelta(hours=1)
TOPICS = ["alarm", "bill", "cart", "email", "gift", "invoice", "login", "order", "refund", "tax"]
# The documents that each query returns. The first three are relevant, the first most.
FAIR, DOWN, BEST, BROKEN = (2, 1, 0, 3, 4), None, (0, 1, 2, 3, 4), (2, 3, 4)
HISTORY = [(FAIR, 10), (DOWN, 2), (FAIR, 2), (BEST, 6), (BROKEN, 3)]
RANKINGS = [ranking for ranking, runs in HISTORY for _ in range(runs)]
RATING = {"monitor": "help", "query_id": "alarm", "doc": "alarm-3", "grade": 1, "rater": "support"}


def ranking_of(topic, ranking):
    """The fault spares the second shard."""
    return BEST if ranking is BROKEN and topic in TOPICS[8:] else ranking


def text_of(topic, number):
    return " ".join(f"{topic}{number}{letter}" for letter in "abcdefghij")


class Installation:
    """The recorded config, with an index and receivers of its own."""

    def __init__(self, revision, folder, database_url, webhook, pagerduty):
        self.recorded = FORMATS / revision
        self.folder, self.database_url = folder, database_url
        self.webhook, self.pagerduty = webhook, pagerduty
        self.config, self.port = folder / "monitor.yaml", free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.configure()
        self.judge(TOPICS)
        self.rank(BROKEN)

    def configure(self, more_rules=""):
        text = (self.recorded / "monitor.yaml").read_text()
        for word, value in {
            "DATABASE_URL": self.database_url,
            "LISTEN_PORT": str(self.port),
            "WEBHOOK_URL": self.webhook.url,
            "PAGERDUTY_URL": self.pagerduty.url,
            "      - p95(": f"{more_rules}      - p95(",
        }.items():
            text = text.replace(word, value)
        self.config.write_text(text)

    def judge(self, topics):
        queries = [
            {"query": topic, "relevant": {f"{topic}-{n}": 3 - n for n in range(3)}, "shard": shard}
            for topic, shard in zip(topics, ["first"] * 8 + ["second"] * 3, strict=False)
        ]
        (self.folder / "judgments.json").write_text(json.dumps(queries))

    def rank(self, ranking, topics=TOPICS):
        rows = [
            (topic, rank, f"{topic}-{n}", f"Title of {topic}-{n}", text_of(topic, n))
            for topic in topics
            for rank, n in enumerate(ranking_of(topic, ranking) or ())
        ]
        self.index_sql("DROP TABLE IF EXISTS docs")
        if ranking is not DOWN:
            self.index_sql("CREATE TABLE docs (topic, rank, id, title, text)")
            self.index_sql("INSERT INTO docs VALUES (?, ?, ?, ?, ?)", rows)

    def index_sql(self, statement, rows=None):
        with closing(sqlite3.connect(self.folder / "index.db")) as index, index:
            index.executemany(statement, rows) if rows else index.execute(statement)

    def destinations(self):
        """By their words in the dumps, with a frozen copy of the hash that this schema stores."""

        def hashed(address):
            return hashlib.blake2b(repr((address, [], "")).encode(), digest_size=8).hexdigest()

        return {
            "WEBHOOK_HASH": hashed(self.webhook.url),
            "PAGERDUTY_HASH": hashed(f"{self.pagerduty.url} example-routing-key"),
        }

    def restore(self):
        """Fills the database from its dump. Of the live passages, only the stored copy is left."""
        on_sqlite = self.database_url.startswith("sqlite")
        dump = (self.recorded / ("sqlite.sql" if on_sqlite else "postgresql.sql")).read_text()
        for word, hashed in self.destinations().items():
            dump = dump.replace(word, hashed)
        dump += "UPDATE leases SET expires_at = 0;"
        if on_sqlite:
            with closing(sqlite3.connect(self.folder / "monitor.db")) as connection:
                connection.executescript(dump)
        else:
            with need_module("psycopg").connect(self.database_url, autocommit=True) as connection:
                connection.execute(dump)


@contextmanager
def installed(revision, folder, database_url):
    with run_receiver() as webhook, run_receiver() as pagerduty:
        yield Installation(revision, folder, database_url, webhook, pagerduty)


async def record(site):
    """The dump, taken while the daemon holds its leases."""
    clock = Clock(START)
    site.index_sql("CREATE TABLE golden (query, passages)")
    site.index_sql("INSERT INTO golden VALUES (?, ?)", [(one, text_of(one, 0)) for one in TOPICS])
    for number, ranking in enumerate(RANKINGS[:-1], 1):
        # The first run has a query and a rule that are then removed.
        topics = [*TOPICS, "retired"] if number == 1 else TOPICS
        site.configure("      - mrr@10 >= 0.5\n" if number == 1 else "")
        site.judge(topics)
        site.rank(ranking, topics)
        clock.now = START + number * HOUR
        if number == RANKINGS.index(BROKEN) + 1:
            site.webhook.default = Reply(503)
            with patch("monitor.cli.silence.utc_now", clock):
                options = "--for", "36000d", "--rule", "coverage@3", "--reason", "re-chunk"
                assert command("silence", site.config, *options).status == 0
        config = load_config(site.config)
        for monitor in config.monitors:  # one by one, for the same run ids each time
            await check(config, [monitor], record=True, clock=clock)

    clock.now += HOUR
    async with running(site.config, clock) as daemon:
        await eventually(lambda: len(daemon.status().runs_stored) == 2, "the scheduled runs")
        await asyncio.to_thread(use_the_pages, site)
        return await asyncio.to_thread(dump, site.database_url)


def use_the_pages(site):
    deployed_at = START + (RANKINGS.index(BROKEN) + 0.5) * HOUR
    fetch(f"{site.url}/api/deploys", {"label": "v2.1", "at": deployed_at.isoformat()})
    monitors = {one["name"]: one for one in fetch_json(f"{site.url}/api/monitors")["monitors"]}
    incident = monitors["help"]["alerts"][0]["incident"]
    form = {"content_type": "application/x-www-form-urlencoded"}
    fetch(f"{site.url}/incidents/{incident}/silence", b"for=2h&reason=rolling+back", **form)
    fetch(f"{site.url}/api/ratings", RATING)
    assert command("accept", site.config, "--monitor", "answers", "--reason", "meant").status == 0


def dump(url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.execute("BEGIN")
            return "\n".join(connection.iterdump()) + "\n"
    options = "--inserts", "--no-owner", "--no-privileges"
    text = subprocess.check_output([SERVERS / "bin" / "pg_dump", *options, url], text=True)
    return re.sub(r"(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|)\n", "", text)


def write_dump(name, database_url=None):
    with (
        tempfile.TemporaryDirectory() as folder,
        installed(REVISION, Path(folder), database_url or f"sqlite:///{folder}/monitor.db") as site,
        patch("socket.gethostname", lambda: "recorder"),
    ):
        text = asyncio.run(record(site)).replace(folder, "/etc/retrieval-monitor")
        for word, hashed in site.destinations().items():
            assert hashed in text
            text = text.replace(hashed, word)
        (site.recorded / f"{name}.sql").write_text(text)


if __name__ == "__main__":
    write_dump("sqlite")
    with run_postgres() as server:
        write_dump("postgresql", server.create_database())
