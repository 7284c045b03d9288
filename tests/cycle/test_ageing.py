"""Judged documents leave a few at a time, and unrated ones take their places."""

import pytest

from monitor.analysis.archive import Archive
from monitor.labelling.recent import read_recent
from monitor.model.cause import Cause
from monitor.model.rating import Rating
from monitor.store import monitors, retention
from monitor.store.ratings import add_ratings
from tests.support.asking import ask
from tests.support.watched import QUERIES, down, good

RATINGS, BREACH = "RetrievalRatingsNeeded", "RetrievalSLOBreach"


def aged(count):
    """The first queries have each lost a judged result to a new document."""
    return lambda query: (
        [*good(query)[:2], f"new-{query}"] if int(query[1:]) < count else good(query)
    )


def rate_the_queue(timeline, count, grade=1):
    def rate(connection):
        queue = read_recent(Archive(connection, timeline.monitor)).queue(timeline.monitor)
        rated = [(entry.query_id, entry.query, entry.doc) for entry in queue.entries[:count]]
        add_ratings(connection, "help", [Rating(*r, "", grade, "a", timeline.now) for r in rated])

    timeline.write(rate)
    recorder = timeline.recorder
    timeline.read(recorder.ratings.read, recorder.monitor)
    timeline.monitor = recorder.monitor = recorder.ratings.apply(recorder.monitor)


def test_the_warning_comes_first_and_the_threshold_still_pages_and_names_ageing(sqlite_timeline):
    timeline = sqlite_timeline
    timeline.configure({"external_url": "https://monitor.example/"})
    timeline.run(*map(aged, range(7)))
    (warning,) = (message.alert for message in timeline.messages())
    assert (warning.labels["alertname"], warning.labels["severity"]) == (RATINGS, "warning")
    assert "4 ratings would settle it" in warning.annotations["summary"]
    assert "https://monitor.example/monitors/help/rate" in warning.annotations["description"]

    result = timeline.run(aged(7), aged(7))
    (diagnosis,) = result.diagnoses.values()
    assert (diagnosis.cause, timeline.told()[1:]) == (Cause.JUDGMENTS_AGED, [("fired", BREACH)])
    assert timeline.messages()[1].alert.labels["severity"] == "critical"
    assert "/monitors/help/rate" in timeline.messages()[1].alert.annotations["description"]
    assert diagnosis.sentence in " ".join(ask(timeline, "explain").out.split())

    rate_the_queue(timeline, 7)
    timeline.run(aged(7), aged(7))
    assert timeline.told()[2:] == [("resolved", RATINGS), ("resolved", BREACH)]
    past = ask(timeline, "explain", "--run", result.run.run_id)
    assert diagnosis.sentence in " ".join(past.out.split())


@pytest.mark.parametrize("grade", [0, 1])
def test_the_ratings_that_it_asks_for_resolve_it_in_a_set_that_was_always_sparse(
    sqlite_timeline, grade
):
    def sparse(count):
        return lambda query: ["never-judged", *aged(count)(query)[1:]]

    sqlite_timeline.configure(rules=[])
    sqlite_timeline.run(*[sparse(0)] * 3)
    assert sqlite_timeline.told() == []
    result = sqlite_timeline.run(*map(sparse, range(1, 9)), *[sparse(8)] * 21)
    assert (result.ageing.ratings_needed, sqlite_timeline.told()) == (8, [("fired", RATINGS)])
    rate_the_queue(sqlite_timeline, 8, grade)
    sqlite_timeline.run(sparse(8))
    assert sqlite_timeline.told()[1:] == [("resolved", RATINGS)]


@pytest.mark.parametrize("before", [0, 2, 5])
def test_a_sudden_loss_is_not_ageing(sqlite_timeline, before):
    result = sqlite_timeline.run(*map(aged, range(before + 1)), *[aged(QUERIES)] * 3)
    (diagnosis,) = result.diagnoses.values()
    assert (diagnosis.cause, result.ageing.ratings_needed) == (Cause.DOCUMENTS_GONE, before)


@pytest.mark.parametrize("fault", [down, lambda _: []])
def test_it_outlasts_a_fault_a_restart_and_retention(timeline, fault):
    timeline.configure(rules=[])
    timeline.run(*map(aged, range(6)), fault, fault, aged(5))
    timeline.write(lambda c: retention.prune_runs(c, monitors.lock(c, "help"), timeline.now))
    timeline.configure(rules=[])
    assert timeline.run(aged(6)).ageing.ratings_needed == 6
    assert [told for told in timeline.told() if RATINGS in told] == [("fired", RATINGS)]
