import re

import pytest

from monitor.diagnosis.advice import advise
from monitor.diagnosis.describe import describe
from monitor.diagnosis.diagnose import diagnose
from monitor.model.cause import Cause
from monitor.model.measure import OVERLAP, Measure
from tests.support.histories import (
    backwards,
    changed,
    collection,
    first,
    judged,
    snapshot,
    spread,
    without,
)

_, GOOD = collection(30)
UNJUDGED = judged(dict.fromkeys(GOOD, ()))


def some(change, count=10):
    return changed(GOOD, first(count), change)


@pytest.mark.parametrize("measure", [Measure(OVERLAP), Measure("results", 10)])
@pytest.mark.parametrize(
    ("after", "cause"),
    [
        (without(GOOD, spread(GOOD, 5)), Cause.DOCUMENTS_GONE),
        (some(lambda _: [], 3), Cause.EMPTY_ANSWERS),
        (some(lambda r: r[:2], 30), Cause.SHORT_ANSWERS),
        (some(lambda _: GOOD["q29"]), Cause.CROSSED_ANSWERS),
        (some(lambda r: [f"{doc}#0" for doc in r], 30), Cause.IDS_CHANGED),
        (some(lambda r: ["spam", *r[:9]]), Cause.ONE_DOCUMENT),
        (some(backwards), Cause.REORDERED),
        (some(lambda r: [f"n{doc[::-1]}" for doc in r]), Cause.DIFFERENT_RESULTS),
        (GOOD, Cause.NO_LOSS),
    ],
)
def test_a_change_is_named_and_never_called_worse(after, cause, measure):
    diagnosis = diagnose(snapshot(1, UNJUDGED, GOOD), snapshot(2, UNJUDGED, after), measure)
    assert (diagnosis.cause, diagnosis.scored) == (cause, False)
    text = " ".join([*describe(diagnosis), str(advise(diagnosis))])
    assert not re.search("wors[et]|relevant|loss|retired", text.replace("better or for worse", ""))


@pytest.mark.parametrize(
    ("rankings", "cause"),
    [
        (some(lambda _: []), Cause.EMPTY_ANSWERS),
        (some(lambda r: r[:2]), Cause.SHORT_ANSWERS),
        (GOOD, Cause.UNKNOWN),
    ],
)
def test_a_count_with_no_earlier_run_shows_thin_answers(rankings, cause):
    assert diagnose(None, snapshot(1, UNJUDGED, rankings), Measure("results", 10)).cause is cause
