"""The results that no judgment speaks of. They score as not relevant, whatever they are."""

from collections.abc import Iterable
from typing import NamedTuple

from monitor.model.answer import Answer
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL, Measure
from monitor.scoring.passages import match_answer

_USUAL_MEASURE = Measure("precision", 3)
_USUAL_DEPTH = 10


class Result(NamedTuple):
    """A result at its rank, from 1. It has its `text` only where passages judge the query."""

    rank: int
    doc: str
    text: str = ""


def results(judgments: Judgments, query_id: str, answer: Answer, depth: int) -> list[Result]:
    """The top of an answer: its hits where passages judge the query, and otherwise its ids."""
    if query_id in judgments.by_text and answer.texts:
        return [Result(rank, *hit) for rank, hit in enumerate(answer.chunks[:depth], 1)]
    return [Result(rank, doc) for rank, doc in enumerate(answer.ids[:depth], 1)]


def allowed(judgments: Judgments, query_id: str, answer: Answer, depth: int) -> list[Result]:
    """The results down to `depth` that are not flagged, forbidden or gone."""
    flagged = (doc for flag in answer.flags for _, doc in flag.hits)
    barred, retired = {*judgments.forbidden.get(query_id, ()), *flagged}, judgments.retired_ids
    found = results(judgments, query_id, answer, depth)
    return [one for one in found if not (one.doc in barred or one.doc in retired)]


def unrated(judgments: Judgments, query_id: str, answer: Answer, depth: int) -> list[Result]:
    """The `allowed` results that have no grade or passage."""
    grades = judgments.grades[query_id]
    found = [one for one in allowed(judgments, query_id, answer, depth) if one.doc not in grades]
    if found and query_id in judgments.by_text and answer.texts:
        relevant = match_answer(judgments, query_id, answer.texts).relevant
        return [one for one in found if not relevant[one.rank - 1]]
    return found


def depth_of(measure: Measure) -> int:
    return measure.k or _USUAL_DEPTH


def rated_measures(measures: Iterable[Measure]) -> list[Measure]:
    """Those that a rating can move, shallowest first. Without any, that is precision@3."""
    found = [measure for measure in dict.fromkeys(measures) if measure.needs_judgments]
    return sorted(found, key=lambda one: (one.stage != FINAL, depth_of(one))) or [_USUAL_MEASURE]
