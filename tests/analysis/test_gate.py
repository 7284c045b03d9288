import numpy as np
import pytest

from monitor.analysis.compare import Finding, compare
from monitor.analysis.gate import MaxDrop
from monitor.model.errors import InputError
from monitor.model.measure import FINAL, Measure
from tests.support.histories import answers_of, backwards, changed, collection, first, judged

JUDGMENTS, GOOD = collection(25)
NDCG = Measure("ndcg", 10)


def gate(control, treatment, judgments=JUDGMENTS, measure=NDCG, **options):
    sides = (answers_of(side)[FINAL] for side in (control, treatment))
    return compare(judgments, *sides, [measure], **options)


def killed(queries, rankings=GOOD):
    return changed(rankings, queries, lambda ranking: ranking[4:])


@pytest.mark.parametrize("count", [1, 3])
def test_searches_that_die_fail_though_the_mean_is_unclear(count):
    found = gate(GOOD, killed(first(count)))
    assert found.differences[0].finding is Finding.UNCLEAR
    assert [query.query_id for query in found.broken] == first(count)
    assert found.reasons[0].startswith("Nothing relevant is left in the top 10")


def test_as_many_fixed_searches_offset_them_and_a_small_gain_does_not():
    assert not gate(killed(["q7", "q8", "q9"]), killed(first(3))).reasons
    assert gate(killed(["q7"]), killed(first(3))).reasons
    assert gate(changed(GOOD, ["q7", "q8"], backwards), killed(first(3))).reasons


def test_a_ranker_that_gains_more_than_it_loses_passes():
    assert not gate(changed(GOOD, first(25)[5:], backwards), killed(first(2))).reasons


def test_a_tie_broken_the_other_way_at_the_last_place_passes():
    judgments = judged(JUDGMENTS.grades | {"q0": ["d0x9"]})
    found = gate(GOOD, changed(GOOD, ["q0"], lambda r: [*r[:9], "other"]), judgments)
    assert (found.differences[0].losses, found.reasons) == (1, ())


def test_jitter_passes_and_does_not_hide_dead_searches():
    random = np.random.default_rng(1)
    judgments = judged({f"q{n}": [f"d{n % 12}"] for n in range(60)})

    def jittered():
        places = np.argsort(np.arange(30) + random.normal(0, 2.5, (60, 30)))
        return {f"q{n}": [f"d{doc}" for doc in row] for n, row in enumerate(places)}

    lost = 0
    for _ in range(30):
        control, treatment = jittered(), jittered()
        found = gate(control, treatment, judgments, alpha=0.0001)
        lost += len(found.broken)
        assert not found.reasons
    assert lost
    dead = changed(treatment, ["q0", "q12", "q24", "q36"], lambda r: [d for d in r if d != "d0"])
    assert gate(control, dead, judgments, alpha=0.0001).reasons


@pytest.mark.parametrize(
    ("limit", "fails"), [("5%", True), ("12%", False), ("0.1", True), ("0.15", False), ("0", True)]
)
def test_a_limit_of_ones_own_decides_alone(limit, fails):
    assert bool(gate(GOOD, killed(first(3)), max_drop=MaxDrop.parse(limit)).reasons) is fails


@pytest.mark.parametrize("limit", ["5", "-1%", "nan", "", "much", "100%"])
def test_a_limit_that_could_never_or_always_fail_is_refused(limit):
    with pytest.raises(InputError, match="such as 5%"):
        MaxDrop.parse(limit)


def test_with_no_judgments_only_emptied_answers_fail():
    unjudged, results = judged(dict.fromkeys(GOOD, ())), Measure("results", 10)
    shorter = gate(GOOD, changed(GOOD, GOOD, lambda r: r[:5]), unjudged, results)
    assert (shorter.differences[0].finding, shorter.overlap) == (Finding.LOWER, 0.5)
    assert not shorter.reasons
    emptied = gate(GOOD, changed(GOOD, first(2), lambda _: []), unjudged, results)
    assert emptied.reasons[0].startswith("Nothing comes back for 2 queries")
