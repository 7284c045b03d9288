import pytest

from monitor.labelling.judge import agreement
from monitor.labelling.model import read_grade
from monitor.labelling.pool import scale_of

SCALE = (0, 1, 2, 3)


@pytest.mark.parametrize(
    ("grades", "relevant_from", "scale"),
    [
        ([], None, (0, 1, 2, 3)),
        ([0, 0], 4, (0, 1, 2, 3, 4)),
        ([1, 1], None, (0, 1)),
        ([-1, 0, 2], None, (0, 1, 2)),
        ([1, 2, 4], 3, (1, 2, 3, 4)),
        ([0, 1, 10, 100], None, (0, 1, 10, 100)),
        ([0.1, 0.01, 1], None, (0, 0.01, 0.1, 1)),
        ([n / 20 for n in range(21)], None, (0, 0.25, 0.5, 0.75, 1)),
    ],
)
def test_the_scale_is_the_sets_own(grades, relevant_from, scale):
    assert scale_of(grades, relevant_from) == scale


@pytest.mark.parametrize(
    "reply",
    ["2", " 2.\n", "2.0", "**2**", "Grade: 2", '```json\n{"grade": 2}\n```', "<think>3?</think>2"],
)
def test_a_grade_is_read_through_the_usual_wrapping(reply):
    assert read_grade(reply, SCALE) == 2


@pytest.mark.parametrize(
    "reply", ["", "4", "-1", "2.5", ".2", "2/3", "1 or 2", "The text says: 3", "<think>3", "two"]
)
def test_anything_else_is_no_grade(reply):
    assert read_grade(reply, SCALE) is None


def test_kappa_is_cohens():
    # 70% agree where chance gives 50%.
    found = agreement([(1, 1)] * 20 + [(1, 0)] * 5 + [(0, 1)] * 10 + [(0, 0)] * 15, None)
    assert (found.on_relevance, found.kappa) == pytest.approx((0.7, 0.4))
    assert agreement([(1, 2)], None).kappa is None
