"""One query's ranking in two runs, side by side. Ranks start at 1; None means "not returned"."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from math import isnan, nan

from monitor.diagnosis.hits import judged_by_text, missed, ranks, relevant_hits
from monitor.model.answer import Answer, Outcome
from monitor.model.diagnosis import FindDocuments
from monitor.model.judgments import Query, is_relevant
from monitor.model.measure import Measure
from monitor.model.run import Run
from monitor.scoring.answers import score_run
from monitor.scoring.passages import MarkedText, marked_passages, match_answer
from monitor.text import truncate

_FEWEST_HITS = 10
_MOST_HITS = 100
_MOST_MISSED = 20
_LONGEST_EXCERPT = 300


@dataclass(frozen=True)
class Hit:
    """A document in a ranking, with its grade if judged and its rank in the other run.

    Where passages judge the query, the grade is 1 or 0, and the same text is the same hit.
    `text` is the start of the hit's text.
    """

    doc_id: str
    title: str
    grade: float | None
    relevant: bool
    rank: int | None
    other_rank: int | None
    text: str


@dataclass(frozen=True)
class MarkedPassage:
    """An expected passage, in parts that the top k hold or lack. They hold `share` of it."""

    share: float
    parts: Sequence[MarkedText]


@dataclass(frozen=True)
class GradedRanking:
    """The top of an answer that had `returned` results. One that is not `ok` gives a `reason`."""

    score: float | None
    outcome: Outcome
    reason: str
    returned: int
    hits: tuple[Hit, ...]
    passages: tuple[MarkedPassage, ...] = ()


@dataclass(frozen=True)
class Missed(Hit):
    """A relevant document outside the measure's top k, with its rank in each other stage."""

    stage_ranks: Mapping[str, int]


@dataclass(frozen=True)
class SideBySide:
    """One query's ranking in two runs, graded by the later one's judgments.

    `before` is None if the earlier run did not ask this query.
    `missed` starts with those that the earlier run had on top, and is cut short.
    `judged` says that the query has a grade or a passage.
    """

    query_id: str
    text: str
    before: GradedRanking | None
    after: GradedRanking
    missed: tuple[Missed, ...]
    missed_count: int
    judged: bool


def side_by_side(
    before: Run | None,
    after: Run,
    measure: Measure,
    query_ids: Sequence[str],
    find_documents: FindDocuments,
) -> tuple[SideBySide, ...]:
    return tuple(
        _QueryRankings(before, after, measure, query_id, find_documents).side_by_side()
        for query_id in query_ids
    )


def asked_alike(run: Run, query: Query) -> bool:
    """Whether a run asked this query, in these words."""
    return query.id in run.judgments.positions and run.judgments.query(query.id).text == query.text


class _QueryRankings:
    """One query's answers in two runs, with the judgments and documents needed to show them."""

    def __init__(
        self, before: Run | None, after: Run, measure: Measure, query_id: str, find: FindDocuments
    ) -> None:
        query = after.judgments.query(query_id)
        usable = before and measure.stage in before.answers and asked_alike(before, query)
        self._before, self._after = before if usable else None, after
        self._measure, self._query = measure, query
        self._grades = after.judgments.grades[query.id]
        self._by_text = judged_by_text(after.judgments, query.id, measure)
        self._depth = min(max(measure.k or 0, _FEWEST_HITS), _MOST_HITS)
        old, new = self._answer(self._before).ids, self._answer(after).ids
        self._was, self._now = ranks(old), ranks(new)
        answered = self._answer(after).outcome is Outcome.OK
        outside = missed(after.judgments, query.id, self._was, self._now, measure.k)
        self._missed = outside if answered and not self._by_text else []
        shown = {*old[: self._depth], *new[: self._depth], *self._missed[:_MOST_MISSED]}
        self._titles = {doc: document.title for doc, document in find(shown).items()}

    def side_by_side(self) -> SideBySide:
        others = {
            stage: ranks(answers[self._query.id].ids)
            for stage, answers in self._after.answers.items()
            if stage != self._measure.stage
        }
        lacking = (
            Missed(
                **vars(self._hit(doc, self._now.get(doc), self._was)),
                stage_ranks={stage: at[doc] for stage, at in others.items() if doc in at},
            )
            for doc in self._missed[:_MOST_MISSED]
        )
        return SideBySide(
            self._query.id,
            self._query.text,
            self._ranking(self._before, self._after) if self._before else None,
            self._ranking(self._after, self._before),
            tuple(lacking),
            len(self._missed),
            bool(self._grades) or self._query.id in self._after.judgments.passages,
        )

    def _answer(self, run: Run | None) -> Answer:
        return run.answers[self._measure.stage][self._query.id] if run else Answer()

    def _ranking(self, run: Run, other: Run | None) -> GradedRanking:
        judgments, answer, score = self._after.judgments, self._answer(run), nan
        if self._measure.is_scored:
            scores = score_run(run, judgments, self._measure)
            score = float(scores[judgments.positions[self._query.id]])
        if self._by_text and answer.texts:
            hits = self._chunks(answer, self._answer(other))
        else:
            others = ranks(self._answer(other).ids)
            hits = (self._hit(doc, at, others) for at, doc in enumerate(answer.ids, 1))
        return GradedRanking(
            score=None if isnan(score) else score,
            outcome=answer.outcome,
            reason=answer.reason,
            returned=len(answer.keys if self._by_text else answer.ids),
            hits=tuple(islice(hits, self._depth)),
            passages=self._passages(answer),
        )

    def _hit(self, doc: str, rank: int | None, other: Mapping[str, int]) -> Hit:
        grade = self._grades.get(doc)
        relevant = grade is not None and is_relevant(grade, self._after.judgments.relevant_from)
        title = self._titles.get(doc, "")
        return Hit(doc, title, grade, relevant, rank, other.get(doc), "")

    def _chunks(self, answer: Answer, other: Answer) -> Iterator[Hit]:
        flags = relevant_hits(self._after.judgments, self._query.id, answer, self._measure)
        others = ranks(other.keys)
        for rank, ((doc, text), relevant) in enumerate(zip(answer.chunks, flags, strict=False), 1):
            title, excerpt = self._titles.get(doc, ""), truncate(text, _LONGEST_EXCERPT)
            yield Hit(doc, title, float(relevant), relevant, rank, others.get(text or doc), excerpt)

    def _passages(self, answer: Answer) -> tuple[MarkedPassage, ...]:
        judgments, query, k = self._after.judgments, self._query.id, self._measure.k
        if query not in judgments.passages or answer.outcome is not Outcome.OK:
            return ()
        shares = match_answer(judgments, query, answer.texts).shares(k)
        return tuple(
            map(MarkedPassage, shares, marked_passages(judgments, query, answer.texts[:k]))
        )
