"""The runs, measure and queries that a diagnosis is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monitor.model.diagnosis import Cause
from monitor.model.judgments import Judgments, is_relevant
from monitor.model.rule import Measure
from monitor.model.run import Answer, Floats, Outcome, Run
from monitor.scoring.answers import score_run, score_stage

# The share of a loss that one change or one group must hold to be named: clearly over half.
MOST = 0.6
# A ranking: document ids, best first.
Ids = tuple[str, ...]


class NamedCause(NamedTuple):
    """A cause, and the sentence that says it to a reader."""

    cause: Cause
    sentence: str


@dataclass(frozen=True)
class RunPair:
    """Two runs to compare on one measure, both scored with the later one's judgments.

    `chosen` limits the queries. `recent` holds other stored runs, which date a loss.
    """

    before: Run | None
    after: Run
    measure: Measure
    chosen: frozenset[str] | None
    recent: Sequence[Run]

    @property
    def judgments(self) -> Judgments:
        return self.after.judgments

    def scores_of(self, run: Run) -> Floats:
        return score_run(run, self.judgments, self.measure)

    @cached_property
    def query_ids(self) -> list[str]:
        """The chosen queries that both runs scored."""
        scored = ~np.isnan(self.scores_of(self.after))
        if self.before:
            scored &= ~np.isnan(self.scores_of(self.before))
        ids = (self.judgments.query_ids[at] for at in np.flatnonzero(scored))
        return [query for query in ids if self.chosen is None or query in self.chosen]

    @cached_property
    def positions(self) -> list[int]:
        return [self.judgments.positions[query] for query in self.query_ids]

    @cached_property
    def now(self) -> dict[str, float]:
        return self._by_query(self.scores_of(self.after))

    @cached_property
    def was(self) -> dict[str, float]:
        return self._by_query(self.scores_of(self.before)) if self.before else {}

    @cached_property
    def losses(self) -> dict[str, float]:
        """How much each query lost. A gain is negative."""
        return {query: round(was - self.now[query], 12) for query, was in self.was.items()}

    def loss_of(self, query_ids: Iterable[str]) -> float:
        return sum(self.losses[query] for query in query_ids)

    def ranking(self, query_id: str) -> Ids:
        return self.after.answers[self.measure.stage][query_id].ids

    def old_ranking(self, query_id: str) -> Ids:
        return self.before.answers[self.measure.stage][query_id].ids if self.before else ()

    def top(self, ranking: Ids) -> Ids:
        return ranking[: self.measure.k]

    def grade(self, query_id: str, doc: str) -> float | None:
        return self.judgments.grades[query_id].get(doc)

    def is_relevant(self, query_id: str, doc: str) -> bool:
        grade = self.grade(query_id, doc)
        return grade is not None and is_relevant(grade, self.judgments.relevant_from)

    def score(self, rankings: Mapping[str, Ids]) -> dict[str, float]:
        """What some queries would score with other answers."""
        answers = {query: Answer(ranking) for query, ranking in rankings.items()}
        scores = score_stage(self.judgments, answers, [self.measure])[self.measure]
        return {query: float(scores[self.judgments.positions[query]]) for query in rankings}

    @cached_property
    def returned(self) -> set[str]:
        return returned(self.after)

    @cached_property
    def earlier(self) -> list[Run]:
        """The known runs before `after`, oldest first. A run that is not stored comes after all."""
        runs = {run.run_id: run for run in [*self.recent, *filter(None, [self.before])]}
        end = self.after.run_id
        return [runs[run_id] for run_id in sorted(runs) if end <= 0 or run_id < end]

    def _by_query(self, scores: Floats) -> dict[str, float]:
        return dict(zip(self.query_ids, scores[self.positions].tolist(), strict=True))


def returned(run: Run) -> set[str]:
    """Every document in any answer, at any stage."""
    docs: set[str] = set()
    for answers in run.answers.values():
        for answer in answers.values():
            docs.update(answer.ids)
    return docs


def ok_ranking(run: Run, stage: str, query_id: str) -> Ids | None:
    answer = run.answers.get(stage, {}).get(query_id)
    return answer.ids if answer and answer.outcome == Outcome.OK else None
