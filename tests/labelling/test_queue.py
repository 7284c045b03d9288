import pytest

from monitor.labelling.queue import build_queue, by_query
from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Judgments, Passage, Query
from monitor.model.measure import FINAL
from monitor.model.rule import Rule
from monitor.model.run import Run
from monitor.scoring.answers import score_run
from monitor.scoring.measures import parse_measure
from monitor.slo.language import parse_expectation


def judged(grades, **more):
    return Judgments(tuple(Query(query, f"about {query}") for query in grades), grades, **more)


def run_of(judgments, **answers):
    made = {q: Answer(tuple(a)) if isinstance(a, str) else a for q, a in answers.items()}
    return Run(judgments, {FINAL: made})


def queue_of(judgments, *runs, expect="precision@3 >= 0.5"):
    return build_queue(judgments, [Rule("rule", parse_expectation(expect))], (), runs)


def pairs(queue):
    return [(entry.query_id, entry.doc) for entry in queue.entries]


def test_new_results_lead_then_risen_ones_then_old_ones_then_those_that_left():
    judgments = judged({"p": {"a": 1}, "q": {"a": 1}})
    before, now = run_of(judgments, p="oagr", q="oa"), run_of(judgments, p="ora", q="oan")
    queue = queue_of(judgments, before, now)
    assert pairs(queue) == [("q", "n"), ("p", "r"), ("p", "o"), ("q", "o"), ("p", "g")]
    assert queue.sentence == "4 ratings settle precision@3."
    assert [len(entries) for entries in by_query(queue.entries).values()] == [2, 3]


def test_each_rating_leaves_one_less_until_it_says_to_stop():
    grades = {f"q{n}": {"a": 1} for n in range(50)}
    run = run_of(judged(grades), **dict.fromkeys(grades, "ab"))
    for left in range(49, 0, -1):
        queue = queue_of(judged(grades), run)
        assert list(queue.settle.values()) == [left]
        grades = grades | {queue.entries[0].query_id: {"a": 1, "b": 0}}
    queue = queue_of(judged(grades), run)
    assert (queue.is_settled, len(queue.entries)) == (True, 1)
    assert queue.sentence.startswith("You can stop")


@pytest.mark.parametrize("name", ["precision@3", "recall@3", "mrr@3", "hit_rate@3"])
@pytest.mark.parametrize("ranking", ["xay", "xyz"])
def test_the_effect_is_what_a_relevant_rating_adds(name, ranking):
    judgments, measure = judged({"q": {"a": 1, "b": 1}}), parse_measure(name)
    run = run_of(judgments, q=ranking)
    for entry in queue_of(judgments, run, expect=f"{name} >= 0.5").entries:
        rated = judged({"q": {"a": 1, "b": 1, entry.doc: 1}})
        gain = score_run(run, rated, measure) - score_run(run, judgments, measure)
        assert entry.effect == pytest.approx(gain[0])


def test_a_hit_that_holds_a_passage_or_has_a_grade_is_rated_already():
    passage = "the tide comes in twice a day"
    judgments = judged({"q": {"no": 0}}, passages={"q": (Passage(passage),)})
    answer = Answer(("yes", "no", "open"), texts=(f"Mind that {passage}.", "other", "unread"))
    (entry,) = queue_of(judgments, run_of(judgments, q=answer)).entries
    assert (entry.doc, entry.text, entry.rank) == ("open", "unread", 3)


def test_without_judgments_every_querys_first_result_comes_first():
    judgments = judged({"p": {}, "q": {}})
    queue = queue_of(judgments, run_of(judgments, p="abcd", q="ef"), expect="no_regression")
    assert pairs(queue) == [("p", "a"), ("q", "e"), ("p", "b"), ("q", "f"), ("p", "c")]
    assert queue.sentence == "5 ratings settle precision@3."


def test_a_failed_query_keeps_the_results_of_its_last_answer():
    judgments = judged({"q": {"a": 1}})
    failed = run_of(judgments, q=Answer(outcome=Outcome.FAILED))
    queue = queue_of(judgments, run_of(judgments, q="ab"), failed)
    assert (pairs(queue), queue.is_settled) == ([("q", "b")], False)
