"""A threshold that passes once and breaches again has no new fault."""

from datetime import timedelta
from itertools import product

from benchmarks.drill.on_call import OnCall, make_rule
from tests.support.histories import START, answers_of, judged

GOOD = {f"q{n}": [f"q{n}-{letter}" for letter in "abc"] for n in range(6)}
BAD = {query: [docs[0], "stray-1", "stray-2"] for query, docs in GOOD.items()}


def test_no_order_of_good_and_bad_runs_makes_news_of_a_firing_alert():
    for runs in product([GOOD, BAD], repeat=7):
        on_call = OnCall(judged(GOOD), (make_rule("precision@3 >= 0.9"),))
        for minute, rankings in enumerate(runs):
            was_firing = on_call.firing
            news = on_call.see(answers_of(rankings), START + timedelta(minutes=minute))
            assert not (was_firing and news)
