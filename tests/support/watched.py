"""A small judged set with a config around it, and ways to put runs of it in a database."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import numpy as np

from monitor.config.load import load_config
from monitor.cycle.commit import Recorder
from monitor.cycle.run import evaluate_and_commit
from monitor.model.answer import Answer, Outcome
from monitor.model.measure import FINAL
from monitor.model.run import Run
from monitor.model.schedule import Trigger
from monitor.store import outbox
from monitor.store.database import Database
from monitor.store.leases import LeaseOwner
from tests.support.receiver import Reply, run_receiver

START = datetime(2030, 1, 7, 12, tzinfo=UTC)
QUERIES = 20
DOWN = Answer(outcome=Outcome.FAILED, reason="HTTP 500")
NOWHERE = "http://127.0.0.1:9"


def good(query_id):
    return [f"{query_id}-{letter}" for letter in "abc"]


def bad(query_id):
    return [f"{query_id}-a", "stray-1", "stray-2"]


def down(_query_id):
    return DOWN


def only(query_ids, ranker):
    """A ranker that is good, except on these queries."""
    return lambda query_id: (ranker if query_id in query_ids else good)(query_id)


def write_judgments(folder, count=QUERIES):
    """Query `qN` reads `about qN`. It has three relevant documents, and a `template` field."""
    queries = [
        {
            "id": f"q{n}",
            "query": f"about q{n}",
            "relevant": good(f"q{n}"),
            "template": ("even", "odd")[n % 2],
        }
        for n in range(count)
    ]
    (folder / "judgments.json").write_text(json.dumps(queries))


def monitor_section(url=NOWHERE, **keys):
    retriever = {"type": "http", "url": url, "params": {"q": "{{query_id}}"}, "hits": "hits"}
    return {
        "name": "help",
        "judgments": "judgments.json",
        "retriever": retriever | {"retries": 0},
        "rules": ["precision@3 >= 0.9"],
        **keys,
    }


def write_config(folder, *monitors, **top):
    if not (folder / "judgments.json").exists():
        write_judgments(folder)
    top.setdefault("alerts", [{"type": "webhook", "url": NOWHERE}])
    path = folder / "monitor.yaml"
    path.write_text(json.dumps({"monitors": monitors or [monitor_section()], **top}, indent=1))
    return path


class Search:
    """A reply function that serves whatever `ranker` gives."""

    def __init__(self):
        self.ranker = good
        self.url = None

    def __call__(self, request):
        ranking = self.ranker(parse_qs(urlsplit(request.path).query)["q"][0])
        if isinstance(ranking, Reply):
            return ranking
        return Reply(500) if ranking is DOWN else Reply(body=json.dumps({"hits": ranking}))


@contextmanager
def run_search():
    search = Search()
    with run_receiver(search) as search.server:
        search.url = search.server.url
        yield search


class Timeline:
    """Stores runs through the product's own transactions, five minutes apart, with no network."""

    def __init__(self, folder, database_url):
        self.folder, self.now = folder, START
        self.database, self._url = Database(database_url), database_url
        self.owner = LeaseOwner("timeline", timedelta(minutes=1))
        self.configure()

    def configure(self, top=None, **monitor_keys):
        """Loads a config with these keys, as a restart or a reload would."""
        section = monitor_section(**monitor_keys)
        self.config = load_config(
            write_config(self.folder, section, database=self._url, **top or {})
        )
        self.monitor = self.config.monitors[0]
        self.recorder = self.new_recorder()

    def new_recorder(self, owner=None, **options):
        """As another process with this config would have."""
        config = self.config
        return Recorder(self.database, owner or self.owner, lambda: config, self.monitor, **options)

    def replay(self, ranker):
        ranked = {query: ranker(query) for query in self.monitor.judgments.query_ids}
        answers = {q: r if isinstance(r, Answer) else Answer(tuple(r)) for q, r in ranked.items()}
        seconds = [0.02 if a.outcome is Outcome.OK else np.nan for a in answers.values()]
        latencies, depths = {FINAL: np.array(seconds)}, {FINAL: self.monitor.depth(FINAL)}
        return Run(self.monitor.judgments, {FINAL: answers}, latencies, depths=depths)

    def run(self, *rankers, after=timedelta(minutes=5)):
        """Stores a run for each ranker, and gives the last one's report."""
        for ranker in rankers:
            self.now += after
            start = self.recorder.claim(self.now, Trigger.MANUAL)
            report, self.stored = evaluate_and_commit(
                self.recorder, start, self.replay(ranker), self.now
            )
        return report

    def read(self, work, *arguments, **keywords):
        with self.database.read() as connection:
            return work(connection, *arguments, **keywords)

    def write(self, work, *arguments):
        with self.database.write() as connection:
            return work(connection, *arguments)

    def sql(self, statement):
        return self.read(lambda connection: connection.exec_driver_sql(statement).all())

    def messages(self, receiver="webhook"):
        names = {backlog.monitor for backlog in self.read(outbox.backlogs)}
        waiting = self.read(outbox.pending, names, lambda _destination: True)
        return [message for message in waiting.values() if message.receiver == receiver]

    def told(self, receiver="webhook"):
        """Each message so far, as its reason and alert name."""
        return [(m.reason, m.alert.labels["alertname"]) for m in self.messages(receiver)]
