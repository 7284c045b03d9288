"""Text is stored once, reads back whole, and goes when the runs that returned it do."""

import random
import zlib
from dataclasses import replace
from datetime import timedelta

import orjson

from monitor.model.answer import Answer
from monitor.model.judgments import Document, Passage
from monitor.store import content, monitors, retention, runs, schema
from monitor.store.texts import find_documents
from tests.support.chunking import by_passages
from tests.support.watched import DOWN


def store(timeline, ranker):
    """Stores a run with the documents that its answers show."""
    run = type(timeline).replay(timeline, ranker)
    shown = (chunk for answer in run.answers[""].values() for chunk in answer.chunks)
    run = replace(run, documents={doc: Document("Title", text) for doc, text in shown})
    timeline.replay = lambda _: run
    return timeline.run(ranker).run


def chunks(index, version):
    texts = (f"Shared \0 text {version}", "")
    return lambda q: Answer((f"{index}-a", f"{index}-b", f"{index}-{q}"), texts=(*texts, q))


def count(timeline, table):
    return timeline.sql(f"SELECT count(*) FROM {table}")[0][0]


def prune(timeline, cutoff):
    with timeline.database.write() as connection:
        while retention.prune_runs(connection, monitors.lock(connection, "help"), cutoff):
            pass


def read_back(timeline):
    stored = timeline.read(runs.latest, timeline.stored.id, 1000)
    return timeline.read(lambda c: list(runs.load(c, timeline.stored.id, stored)))


def test_text_is_stored_once_under_any_ids_and_pruned_with_its_documents(timeline):
    timeline.configure(rules=[])
    for index in range(5):
        store(timeline, chunks(index, "one"))
    assert (count(timeline, "texts"), count(timeline, "documents")) == (21, 5 * 22)

    store(timeline, chunks(5, "two"))
    prune(timeline, timeline.now - timedelta(minutes=1))
    assert (count(timeline, "texts"), count(timeline, "documents")) == (21, 22)
    found = timeline.read(find_documents, timeline.stored.id, ["4-a", "5-a", "5-b"])
    assert found == {"5-a": Document("Title", "Shared \0 text two"), "5-b": Document("Title")}


def test_every_kept_run_has_its_text_through_restarts_failures_and_pruning(timeline):
    timeline.configure(rules=[])
    dice, written = random.Random(0), {}

    def ranker(_query):
        texts = tuple(f"text {dice.randrange(150)}" for _ in range(3))
        folded = Answer(("a", "b"), texts=texts, text_ids=("a", "a", "b"))
        return dice.choice([folded, Answer(("a", "b", "c"), texts=texts), Answer(), DOWN])

    for _ in range(25):
        if dice.random() < 0.2:
            timeline.recorder = timeline.new_recorder()
        run = store(timeline, ranker)
        written[run.run_id] = run.answers
        prune(timeline, timeline.now - timedelta(minutes=12))
        assert all(run.answers == written[run.run_id] for run in read_back(timeline))
    assert len(read_back(timeline)) < 6


def test_passages_are_part_of_a_stored_set_only_where_it_has_some(timeline):
    judgments = by_passages({"q": ["Some text.", Passage("99.9%", whole=True)]}, {"r": {"a": 1}})
    timeline.run(lambda _: [])
    ids = replace(judgments, passages={})
    set_id = timeline.write(content.register_judgments, ids)
    sets = schema.judgment_sets
    row = timeline.read(lambda c: c.execute(sets.select().where(sets.c.id == set_id)).one())
    assert list(orjson.loads(zlib.decompress(row.content))) == ["queries", "relevant_from"]

    set_id, expected = timeline.write(content.register_judgments, judgments), judgments.passages
    del judgments
    assert timeline.read(content.load_judgments, set_id).passages == expected
