"""The runs, measure and queries that a diagnosis is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monitor.diagnosis.hits import HitNames, judged_by_text, relevant_hits
from monitor.diagnosis.ranks import overlap
from monitor.model.answer import Answer, Outcome
from monitor.model.cause import Cause
from monitor.model.judgments import Judgments, is_relevant
from monitor.model.measure import OVERLAP, Floats, Measure
from monitor.model.run import Run
from monitor.scoring.answers import score_run, score_stage, still_asked
from monitor.text import counted, truncate

# The share of a loss that one change or one group must hold to be named: clearly over half.
MOST = 0.6
# So many runs before the earlier one show how answers change by themselves.
NORMAL_RUNS = 6
_EXCERPT = 45
# A ranking: document ids, or names from `HitNames`, best first.
Ids = tuple[str, ...]


class NamedCause(NamedTuple):
    """A cause, and the sentence that says it to a reader."""

    cause: Cause
    sentence: str
    share_of_requests: float | None = None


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

    @property
    def scored(self) -> bool:
        """Whether judgments tell a loss from a gain. If not, any change counts as a loss."""
        return self.measure.needs_judgments

    def scores_of(self, run: Run) -> Floats:
        if self.measure.kind == OVERLAP:
            return self.overlaps(run)
        return score_run(run, self.judgments, self.measure)

    def overlaps(self, run: Run) -> Floats:
        """For each query, the share of the earlier run's results that this run has too."""
        if run not in self._overlaps:
            old, new = self.rankings(self.before or self.after), self.rankings(run)
            self._overlaps[run] = np.array(
                [
                    overlap(old[query], new[query]) if query in old and query in new else np.nan
                    for query in self.judgments.query_ids
                ]
            )
        return self._overlaps[run]

    @cached_property
    def usual_overlap(self) -> Floats:
        """For each of `query_ids`, its mean overlap in the normal runs; 1 if none is known."""
        rows = np.array([self.overlaps(run)[self.positions] for run in self.normal])
        rows = rows.reshape(-1, len(self.positions))
        known = (~np.isnan(rows)).sum(axis=0)
        return np.where(known, np.nansum(rows, axis=0) / np.maximum(known, 1), 1.0)

    def drops(self, run: Run) -> Floats:
        """For each of `query_ids`, how much less than usual it overlaps with the earlier run."""
        return self.usual_overlap - self.overlaps(run)[self.positions]

    @cached_property
    def query_ids(self) -> list[str]:
        """The chosen queries that both runs scored."""
        scored = ~np.isnan(self.scores_of(self.after))
        if self.before:
            scored &= ~np.isnan(self.scores_of(self.before))
        known = [self.rankings(run) for run in (self.after, self.before) if run]
        ids = (self.judgments.query_ids[at] for at in np.flatnonzero(scored))
        ids = (query for query in ids if all(query in rankings for rankings in known))
        return [query for query in ids if self.chosen is None or query in self.chosen]

    @cached_property
    def positions(self) -> list[int]:
        return [self.judgments.positions[query] for query in self.query_ids]

    @cached_property
    def now(self) -> dict[str, float]:
        return self._by_query(self.scores_of(self.after))

    @cached_property
    def was(self) -> dict[str, float]:
        if self.before and self.measure.kind == OVERLAP:
            return dict(zip(self.query_ids, self.usual_overlap.tolist(), strict=True))
        return self._by_query(self.scores_of(self.before)) if self.before else {}

    @cached_property
    def losses(self) -> dict[str, float]:
        """How much each query lost. A gain is negative, but a count has no gain."""
        losses = self.losses_in(self.after).tolist() if self.before else []
        return {query: round(loss, 12) for query, loss in zip(self.was, losses, strict=True)}

    def losses_in(self, run: Run) -> Floats:
        """What each of `query_ids` had lost by this run."""
        falls = np.fromiter(self.was.values(), np.float64) - self.scores_of(run)[self.positions]
        return falls if self.scored or self.measure.kind == OVERLAP else np.abs(falls)

    def loss_of(self, query_ids: Iterable[str]) -> float:
        return sum(self.losses[query] for query in query_ids)

    def of_all(self, count: int) -> str:
        return f"{count:,} of {counted(len(self.query_ids), 'query')}"

    def answer(self, run: Run, query_id: str) -> Answer:
        return run.answers[self.measure.stage][query_id]

    def rankings(self, run: Run, stage: str | None = None) -> Mapping[str, Ids]:
        """A run's `ok` answers at the measure's stage, or another, to the queries still asked."""
        key = run, self.measure.stage if stage is None else stage
        if key not in self._rankings:
            if run is not self.after:  # hits are named by their present ids
                self.rankings(self.after)
            self._rankings[key] = {
                query: self._names.ranking(answer) if self.by_text(query) else answer.ids
                for query, answer in still_asked(run, self.judgments, key[1]).items()
                if answer.outcome == Outcome.OK
                and (answer.texts or not answer.ids or not self.by_text(query))
            }
        return self._rankings[key]

    def ranking(self, query_id: str) -> Ids:
        return self.rankings(self.after)[query_id]

    def old_ranking(self, query_id: str) -> Ids:
        return self.rankings(self.before)[query_id] if self.before else ()

    def top(self, ranking: Ids) -> Ids:
        return ranking[: self.measure.k]

    def by_text(self, query_id: str) -> bool:
        """Whether the query's hits are known by their text."""
        if self.scored:
            return judged_by_text(self.judgments, query_id, self.measure)
        return self._ids_mislead

    @cached_property
    def _ids_mislead(self) -> bool:
        """Whether texts got new ids, or much of the text changed under the same ids."""
        if self.before is None:
            return False
        old, new = (run.answers.get(self.measure.stage, {}) for run in (self.before, self.after))
        pairs = [(old[query], new[query]) for query in old.keys() & new.keys()]
        if not all(one.texts or not one.ids for pair in pairs for one in pair):
            return False
        lead = sum(overlap(a.keys, b.keys) - overlap(a.ids, b.ids) for a, b in pairs)
        return lead > 0 or -lead > MOST * len(pairs)

    def grade(self, query_id: str, doc: str) -> float | None:
        """Where passages judge, every hit has a grade: 1 or 0."""
        if not (self.scored and self.by_text(query_id)):
            return self.judgments.grades[query_id].get(doc)
        hit = self._names.answer((doc,))
        return float(relevant_hits(self.judgments, query_id, hit, self.measure)[0])

    def excerpt(self, doc: str) -> str:
        """The quoted start of a hit that is known by its text, as a chunk's id says little."""
        text = " ".join(self._names.texts.get(doc, "").split(maxsplit=_EXCERPT)[:_EXCERPT])
        return text and f'"{truncate(text, _EXCERPT)}"'

    def label(self, doc: str) -> str:
        return self.excerpt(doc) or truncate(doc)

    def is_relevant(self, query_id: str, doc: str) -> bool:
        grade = self.grade(query_id, doc)
        least = None if self.scored and self.by_text(query_id) else self.judgments.relevant_from
        return grade is not None and is_relevant(grade, least)

    def relevant(self, query_id: str) -> list[str]:
        """The query's relevant documents. Where passages judge, those that any stage returned."""
        if not self.by_text(query_id):
            return self.judgments.relevant(query_id)
        stages = (self.rankings(self.after, stage) for stage in self.after.answers)
        docs = dict.fromkeys(doc for rankings in stages for doc in rankings.get(query_id, ()))
        return [doc for doc in docs if self.is_relevant(query_id, doc)]

    def score(self, rankings: Mapping[str, Ids]) -> dict[str, float]:
        """What some queries would score with other answers."""
        answers = {
            query: self._names.answer(ranking) if self.by_text(query) else Answer(ranking)
            for query, ranking in rankings.items()
        }
        scores = score_stage(self.judgments, answers, [self.measure])[self.measure]
        return {query: float(scores[self.judgments.positions[query]]) for query in rankings}

    @cached_property
    def returned(self) -> set[str]:
        return self.returned_in(self.after)

    def returned_in(self, run: Run) -> set[str]:
        """Every document in any answer, at any stage."""
        stages = (self.rankings(run, stage) for stage in run.answers)
        return set().union(*(ranking for rankings in stages for ranking in rankings.values()))

    @cached_property
    def earlier(self) -> list[Run]:
        """The known runs before `after`, oldest first. A run that is not stored comes after all."""
        runs = {run.run_id: run for run in [*self.recent, *filter(None, [self.before])]}
        end = self.after.run_id
        return [runs[run_id] for run_id in sorted(runs) if end <= 0 or run_id < end]

    @cached_property
    def normal(self) -> list[Run]:
        """The last few runs before the earlier one."""
        start = self.before.run_id if self.before else 0
        return [run for run in self.earlier if run.run_id < start][-NORMAL_RUNS:]

    @cached_property
    def between(self) -> list[Run]:
        return [run for run in self.earlier if self.before and run.run_id > self.before.run_id]

    @cached_property
    def _names(self) -> HitNames:
        return HitNames()

    @cached_property
    def _rankings(self) -> dict[tuple[Run, str], Mapping[str, Ids]]:
        return {}

    @cached_property
    def _overlaps(self) -> dict[Run, Floats]:
        return {}

    def _by_query(self, scores: Floats) -> dict[str, float]:
        return dict(zip(self.query_ids, scores[self.positions].tolist(), strict=True))
