from datetime import timedelta

from monitor.store import history, retention
from monitor.store.history import RunRange
from tests.support.watched import START, bad, down, good

STEP = timedelta(minutes=5)


def steps(timeline, first, last, query="q1", measure="precision@3"):
    period = START + first * STEP, START + last * STEP
    found = timeline.read(history.query_history, timeline.stored.id, query, measure, *period)
    assert all(step.started_at == START + step.run_id * STEP for step in found)
    return [(step.run_id, step.value) for step in found]


def test_steps_give_every_run_the_score_that_the_view_gives_it(timeline):
    timeline.run(down, good, good, bad, down, down, bad, good, down)
    of_query = "FROM query_scores WHERE query_id = 'q1' AND measure = 'precision@3'"
    scores = dict(timeline.sql(f"SELECT run_id, value {of_query}"))
    for first in range(1, 10):
        for last in range(first, 10):
            expected = [
                (run, scores.get(run))
                for run in range(first, last + 1)
                if run == first or scores.get(run) != scores.get(run - 1)
            ]
            assert steps(timeline, first, last) == expected


def test_an_unknown_query_or_measure_has_no_score_and_an_empty_period_no_steps(timeline):
    timeline.run(good)
    assert steps(timeline, 1, 1, query="other") == [(1, None)]
    assert steps(timeline, 1, 1, measure="ndcg@4") == [(1, None)]
    assert steps(timeline, 2, 3) == []


def test_a_change_in_a_deleted_run_shows_at_the_next_that_was_kept(timeline):
    timeline.configure(fire_after=9)
    timeline.run(good, good, down, bad, bad, bad)
    timeline.write(retention.prune_runs, timeline.stored, START + 5 * STEP)
    assert steps(timeline, 0, 9) == [(2, 1), (5, 1 / 3)]


def test_runs_are_read_in_pages_without_a_gap_or_a_repeat(timeline, monkeypatch):
    monkeypatch.setattr(history, "_RUNS_PER_PAGE", 2)
    timeline.run(*[good] * 7)
    found = timeline.read(lambda c: list(history.runs_in(c, 1, RunRange(2, 6))))
    assert [run.run_id for run in found] == [2, 3, 4, 5, 6]
