"""The hits that a flag marks, or that the judgments forbid."""

import math
from collections.abc import Iterator, Mapping

from monitor.model.answer import Answer, FlagResult, Outcome
from monitor.model.judgments import Judgments
from monitor.model.measure import FORBIDDEN, Measure
from monitor.scoring.cache import per_judgments
from monitor.scoring.text import WholeText


def flagged_hits(
    judgments: Judgments, query_id: str, answer: Answer, measure: Measure
) -> FlagResult:
    """What a flag, or `forbidden`, finds within the measure's top k."""
    if measure.kind == FORBIDDEN:
        found = _forbidden(judgments, query_id, answer)
    else:
        untested = FlagResult(measure.kind, problem="the run did not test this flag")
        found = next((one for one in answer.flags if one.name == measure.kind), untested)
    if measure.k and found.hits:
        return found._replace(hits=tuple(hit for hit in found.hits if hit[0] <= measure.k))
    return found


def count_flagged(judgments: Judgments, query_id: str, answer: Answer, measure: Measure) -> float:
    """A flagged hit counts even in a partial answer. Only a whole answer can be clean."""
    found = flagged_hits(judgments, query_id, answer, measure)
    is_whole = answer.outcome == Outcome.OK and not found.problem
    return len(found.hits) or (0 if is_whole else math.nan)


def flagged_texts(judgments: Judgments, answers: Mapping[str, Answer]) -> set[str]:
    """The texts of the flagged and forbidden hits, which no alert may quote."""
    return {
        text
        for query_id, answer in answers.items()
        if answer.texts
        for result in (*answer.flags, _forbidden(judgments, query_id, answer))
        for _, flagged in result.hits
        for doc, text in answer.chunks
        if doc == flagged
    }


def _forbidden(judgments: Judgments, query_id: str, answer: Answer) -> FlagResult:
    if query_id in judgments.expect_nothing:
        return FlagResult(FORBIDDEN, tuple(enumerate(answer.ids, 1)))
    docs = {*judgments.forbidden.get(query_id, ()), *_with_phrase(judgments, query_id, answer)}
    grades, retired = judgments.grades.get(query_id, {}), judgments.retired_ids
    hits = tuple(
        (rank, doc)
        for rank, doc in enumerate(answer.ids, 1)
        if doc in docs or doc in retired or grades.get(doc, 0) < 0
    )
    lacks_text = query_id in judgments.forbidden_text and answer.ids and not any(answer.texts)
    problem = "the hits have no text to search for `forbidden_text`" if lacks_text else ""
    return FlagResult(FORBIDDEN, hits, problem)


def _with_phrase(judgments: Judgments, query_id: str, answer: Answer) -> Iterator[str]:
    for phrase in _phrases(judgments).get(query_id, ()):
        yield from (doc for doc, text in answer.chunks if phrase.is_in(text))


@per_judgments
def _phrases(judgments: Judgments) -> dict[str, list[WholeText]]:
    return {q: list(map(WholeText, texts)) for q, texts in judgments.forbidden_text.items()}
