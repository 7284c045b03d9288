"""The hits of an answer with their ranks and grades, for queries judged by id or by passage."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from monitor.model.answer import Answer
from monitor.model.judgments import Judgments, is_relevant
from monitor.model.measure import COVERAGE, Measure
from monitor.scoring.passages import match_answer


class GradedHit(NamedTuple):
    """A hit, ranked from 1. Where passages judge, every hit has a grade: 1 or 0."""

    doc_id: str
    rank: int
    grade: float | None
    relevant: bool


def judged_by_text(judgments: Judgments, query_id: str, measure: Measure) -> bool:
    """Whether the measure scores this query by its passages."""
    return query_id in (judgments.passages if measure.kind == COVERAGE else judgments.by_text)


def relevant_hits(
    judgments: Judgments, query_id: str, answer: Answer, measure: Measure
) -> list[bool]:
    """For each hit in order, whether it is relevant."""
    if judged_by_text(judgments, query_id, measure):
        return list(map(bool, match_answer(judgments, query_id, answer.texts).relevant))
    grades, least = judgments.grades[query_id], judgments.relevant_from
    return [doc in grades and is_relevant(grades[doc], least) for doc in answer.ids]


def graded_hits(
    judgments: Judgments, query_id: str, answer: Answer, measure: Measure
) -> dict[str, GradedHit]:
    """In order, by what each is known by: its text where passages judge, and otherwise its id."""
    by_text, grades = judged_by_text(judgments, query_id, measure), judgments.grades[query_id]
    keys, ids = (answer.keys, answer.text_ids or answer.ids) if by_text else (answer.ids,) * 2
    flags = relevant_hits(judgments, query_id, answer, measure)
    hits: dict[str, GradedHit] = {}
    for rank, (key, doc, relevant) in enumerate(zip(keys, ids, flags, strict=False), start=1):
        grade = float(relevant) if by_text else grades.get(doc)
        hits.setdefault(key, GradedHit(doc, rank, grade, relevant))
    return hits


def ranks(keys: tuple[str, ...]) -> dict[str, int]:
    """Each hit's first rank, counted from 1."""
    return {key: rank for rank, key in reversed(list(enumerate(keys, start=1)))}


def missed(
    judgments: Judgments,
    query_id: str,
    old: Mapping[str, int],
    new: Mapping[str, int],
    k: int | None,
) -> list[str]:
    """The relevant documents outside the new top k: by old rank, new rank, then grade."""
    grades = judgments.grades[query_id]
    outside = (d for d in judgments.relevant(query_id) if d not in new or new[d] > (k or inf))
    return sorted(outside, key=lambda doc: (old.get(doc, inf), new.get(doc, inf), -grades[doc]))
