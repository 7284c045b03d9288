"""One query's ranking in two runs, side by side. Ranks start at 1; None means "not returned"."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isnan

from monitor.diagnosis.ranks import RankChanges, ranks
from monitor.model.judgments import Document, Query, is_relevant
from monitor.model.rule import Measure
from monitor.model.run import Answer, Outcome, Run
from monitor.scoring.answers import score_run

FindDocuments = Callable[[Iterable[str]], Mapping[str, Document]]

_FEWEST_HITS = 10
_MOST_HITS = 100
_MOST_MISSED = 20


@dataclass(frozen=True)
class Hit:
    """A document in a ranking, with its grade if judged and its rank in the other run."""

    doc_id: str
    title: str
    grade: float | None
    relevant: bool
    rank: int | None
    other_rank: int | None


@dataclass(frozen=True)
class GradedRanking:
    """The top of an answer that had `returned` results. One that is not `ok` gives a `reason`."""

    score: float | None
    outcome: Outcome
    reason: str
    returned: int
    hits: tuple[Hit, ...]


@dataclass(frozen=True)
class Missed(Hit):
    """A relevant document outside the measure's top k, with its rank in each other stage."""

    stage_ranks: Mapping[str, int]


@dataclass(frozen=True)
class SideBySide:
    """One query's ranking in two runs, graded by the later one's judgments.

    `before` is None if the earlier run did not ask this query.
    `missed` starts with those that the earlier run had on top, and is cut short.
    """

    query_id: str
    text: str
    before: GradedRanking | None
    after: GradedRanking
    missed: tuple[Missed, ...]
    missed_count: int


def side_by_side(
    before: Run | None,
    after: Run,
    measure: Measure,
    query_ids: Sequence[str],
    find_documents: FindDocuments,
) -> tuple[SideBySide, ...]:
    builders = [
        _SideBySideBuilder(before, after, measure, after.judgments.query(q)) for q in query_ids
    ]
    documents = find_documents({doc for builder in builders for doc in builder.shown})
    return tuple(builder.build(documents) for builder in builders)


def asked_alike(run: Run, query: Query) -> bool:
    """Whether a run asked this query, in these words."""
    return query.id in run.judgments.positions and run.judgments.query(query.id).text == query.text


class _SideBySideBuilder:
    """Finds the documents to show for a query first, so that their titles are read at once."""

    def __init__(self, before: Run | None, after: Run, measure: Measure, query: Query) -> None:
        usable = before and measure.stage in before.answers and asked_alike(before, query)
        self._before, self._after = before if usable else None, after
        self._measure, self._query = measure, query
        self._grades = after.judgments.grades[query.id]
        self._depth = min(max(measure.k or 0, _FEWEST_HITS), _MOST_HITS)
        old, new = self._answer(self._before).ids, self._answer(after).ids
        self._ranks = RankChanges(old, new, self._grades)
        answered = self._answer(after).outcome is Outcome.OK
        relevant = after.judgments.relevant(query.id) if answered else ()
        self._missed = self._ranks.missed(relevant, measure.k)
        self.shown = [*old[: self._depth], *new[: self._depth], *self._missed[:_MOST_MISSED]]

    def build(self, documents: Mapping[str, Document]) -> SideBySide:
        others = {
            stage: ranks(answers[self._query.id].ids)
            for stage, answers in self._after.answers.items()
            if stage != self._measure.stage
        }
        missed = (
            Missed(
                **vars(self._hit(doc, self._ranks.after.get(doc), self._ranks.before, documents)),
                stage_ranks={stage: at[doc] for stage, at in others.items() if doc in at},
            )
            for doc in self._missed[:_MOST_MISSED]
        )
        return SideBySide(
            self._query.id,
            self._query.text,
            self._ranking(self._before, self._ranks.after, documents) if self._before else None,
            self._ranking(self._after, self._ranks.before, documents),
            tuple(missed),
            len(self._missed),
        )

    def _answer(self, run: Run | None) -> Answer:
        return run.answers[self._measure.stage][self._query.id] if run else Answer()

    def _ranking(
        self, run: Run, other: Mapping[str, int], documents: Mapping[str, Document]
    ) -> GradedRanking:
        judgments, answer = self._after.judgments, self._answer(run)
        scores = score_run(run, judgments, self._measure)
        score = float(scores[judgments.positions[self._query.id]])
        top = enumerate(answer.ids[: self._depth], 1)
        hits = tuple(self._hit(doc, rank, other, documents) for rank, doc in top)
        return GradedRanking(
            None if isnan(score) else score, answer.outcome, answer.reason, len(answer.ids), hits
        )

    def _hit(
        self,
        doc: str,
        rank: int | None,
        other: Mapping[str, int],
        documents: Mapping[str, Document],
    ) -> Hit:
        grade = self._grades.get(doc)
        relevant = grade is not None and is_relevant(grade, self._after.judgments.relevant_from)
        return Hit(doc, documents.get(doc, Document()).title, grade, relevant, rank, other.get(doc))
