"""The runs, measure and queries that a diagnosis is about, and what several causes ask of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from monitor.comparison.comparison import USUAL_STEPS, Comparison
from monitor.comparison.ranking import RANKS, TOP, Ranking, View, rank
from monitor.diagnosis.hits import GradedHit, graded_hits, judged_by_text
from monitor.model.answer import Answer
from monitor.model.diagnosis import FindDocuments
from monitor.model.judgments import Document, Judgments
from monitor.model.measure import OVERLAP, Floats, Measure
from monitor.model.rule import Expectation
from monitor.model.run import Run
from monitor.scoring.answers import ceilings, score_run
from monitor.scoring.flags import flagged_texts
from monitor.scoring.index import Flags
from monitor.slo.groups import wants_high_scores
from monitor.text import counted, truncate

# The share of a loss that one change or one group must hold to be named: clearly over half.
MOST = 0.6
# So many runs before the earlier one show how answers change by themselves.
NORMAL_RUNS = USUAL_STEPS
_EXCERPT = 45


def no_documents(_doc_ids: Iterable[str]) -> Mapping[str, Document]:
    return {}


@dataclass(frozen=True)
class RunPair:
    """Two runs to compare on one measure, both scored with the later one's judgments.

    `chosen` limits the queries, `recent` holds other stored runs, and `expect` is the breached
    rule, if there is one. An array has a value for each of `query_ids`. A hit is known by a key,
    which is its id or its text, as the comparison has it.
    """

    before: Run | None
    after: Run
    measure: Measure
    chosen: frozenset[str] | None = None
    recent: Sequence[Run] = ()
    expect: Expectation | None = None
    documents: FindDocuments = no_documents

    @property
    def judgments(self) -> Judgments:
        return self.after.judgments

    @property
    def wants_low(self) -> bool:
        """Whether it is a rise that hurts, as under `max(hit_rate@10) <= 0`."""
        return self.expect is not None and not wants_high_scores(self.expect)

    @property
    def scored(self) -> bool:
        """Whether judgments tell a loss from a gain. If not, any change counts as a loss."""
        return self.measure.needs_judgments

    @cached_property
    def earlier(self) -> list[Run]:
        """The known runs before `after`, oldest first. A run that is not stored comes after all."""
        runs = {run.run_id: run for run in [*self.recent, *filter(None, [self.before])]}
        end = self.after.run_id
        return [runs[run_id] for run_id in sorted(runs) if end <= 0 or run_id < end]

    @cached_property
    def view(self) -> View:
        return View.of(self.measure, self.judgments, [self.before or self.after, self.after])

    def ranked(self, run: Run) -> Ranking:
        return rank(run, self.judgments, self.view)

    @cached_property
    def change(self) -> Comparison:
        """With no earlier run, the later one is compared with itself."""
        before, ids = self.before or self.after, self.judgments.query_ids
        normal = [run for run in self.earlier if run.run_id < before.run_id][-NORMAL_RUNS:]
        *normal_runs, old, new = map(self.ranked, [*normal, before, self.after])
        among = np.array([self.chosen is None or query in self.chosen for query in ids], np.bool_)
        if self.measure.is_scored:
            for run in (before, self.after):
                among &= ~np.isnan(score_run(run, self.judgments, self.measure))
        return Comparison.of([old], [new], among, [*normal_runs, old])

    @cached_property
    def steady(self) -> Comparison:
        """The change less the noise: only a result that all the normal runs had can have left."""
        usual = self.change.usual
        is_noisy = usual is not None and usual.turnover > 0
        return replace(self.change, before=self.change.recent) if is_noisy else self.change

    @cached_property
    def query_ids(self) -> list[str]:
        return [self.judgments.query_ids[at] for at in self.change.at.tolist()]

    def named(self, queries: Flags) -> list[str]:
        return list(compress(self.query_ids, queries))

    def of_all(self, count: int | np.integer) -> str:
        return f"{count:,} of {counted(self.change.size, 'query')}"

    def overlaps(self, run: Ranking) -> Floats:
        """The share of the earlier run's results that a run has too, or NaN if it failed."""
        shares = replace(self.change, after=[run]).overlaps
        return np.where(run.answered[self.change.at], shares, np.nan)

    @cached_property
    def usual_overlaps(self) -> Floats:
        normal = self.change.recent[:-1]
        if not normal:
            return np.ones(self.change.size)
        return self.change.mean(lambda run: np.nan_to_num(self.overlaps(run)), normal)

    @cached_property
    def drops(self) -> Floats:
        """How much more of its results than usual each query lost."""
        return self.usual_overlaps - self.change.overlaps

    def values(self, run: Run) -> Floats:
        if self.measure.kind == OVERLAP:
            return self.overlaps(self.ranked(run))
        return score_run(run, self.judgments, self.measure)[self.change.at]

    @cached_property
    def now(self) -> Floats:
        return self.values(self.after)

    @cached_property
    def was(self) -> Floats:
        is_overlap = self.measure.kind == OVERLAP
        return self.usual_overlaps if is_overlap else self.values(self.before or self.after)

    def losses_in(self, run: Run) -> Floats:
        """What each query had lost by a run. A gain is negative, but a count has no gain."""
        falls = (self.was - self.values(run)).round(12)
        if self.wants_low:
            return -falls
        return falls if self.scored or self.measure.kind == OVERLAP else np.abs(falls)

    @cached_property
    def losses(self) -> Floats:
        """With no earlier run, how far each query is from the best that it could do."""
        if self.before:
            return self.losses_in(self.after)
        if self.wants_low:
            return self.now
        if self.scored:
            best = ceilings(self.judgments, [self.measure])[self.measure][self.change.at]
            return (best - self.now).round(12)
        return np.maximum((self.measure.k or 1) - self.lengths, 0)

    @cached_property
    def lengths(self) -> Floats:
        return np.array([len(self.answer(self.after, q).keys) for q in self.query_ids], float)

    @cached_property
    def worse(self) -> list[str]:
        """The queries that lost, worst first."""
        order = np.argsort(-self.losses, kind="stable")
        return [self.query_ids[at] for at in order[: np.count_nonzero(self.losses > 0)].tolist()]

    def explains(self, queries: Flags) -> bool:
        """Whether some queries lost as much as all others, give or take the others' noise."""
        losses = self.losses if self.scored else self.drops
        own, others = losses[queries].sum(), losses[~queries]
        if queries.sum() > 1:
            return bool(own >= others.sum() - 2 * np.linalg.norm(others))
        return bool(own > 0 and own >= MOST * losses.sum())

    def answer(self, run: Run | None, query_id: str, stage: str | None = None) -> Answer:
        answers = run.answers.get(self.measure.stage if stage is None else stage, {}) if run else {}
        return answers.get(query_id) or Answer()

    def keys(self, answer: Answer) -> tuple[str, ...]:
        return answer.keys if self.view.by_text else answer.ids

    def hits(self, run: Run | None, query_id: str) -> dict[str, GradedHit]:
        if (run, query_id) not in self._hits:
            answer = self.answer(run, query_id)
            self._hits[run, query_id] = graded_hits(self.judgments, query_id, answer, self.measure)
        return self._hits[run, query_id]

    def top(self, run: Run | None, query_id: str) -> dict[str, GradedHit]:
        """The hits that the measure looks at."""
        k = self.measure.k
        return {
            key: hit for key, hit in self.hits(run, query_id).items() if hit.rank <= (k or hit.rank)
        }

    def by_text(self, query_id: str) -> bool:
        return self.scored and judged_by_text(self.judgments, query_id, self.measure)

    @cached_property
    def returned(self) -> set[str]:
        """The key of every hit in the later run, at any stage."""
        stages = self.after.answers.values()
        return {key for answers in stages for one in answers.values() for key in self.keys(one)}

    @cached_property
    def left(self) -> dict[tuple[str, str], list[str]]:
        """The id and text of each hit that left an answer, highest first, with those queries.

        Hits that newcomers only pushed off the end, or that stand lower, have not left.
        """
        change, left = self.steady, defaultdict(list)
        pushed = change.lengths[0] - self.change.arrived.sum(axis=0) <= RANKS
        places = change.vanished | change.left & ~pushed
        for place, column in np.argwhere(places).tolist():
            query, (doc, text) = self.query_ids[column], self.old_hits[column][place]
            if (text or doc) not in self.keys(self.answer(self.after, query)):
                left[doc, text].append(query)
        # The comparison sees the first page, and the measure may look further.
        for query in self.worse if self.scored and (self.measure.k or TOP + 1) > TOP else ():
            for key, hit in self.top(self.before, query).items():
                if hit.rank > TOP and hit.relevant and key not in self.hits(self.after, query):
                    left[hit.doc_id, key if self.by_text(query) else ""].append(query)
        return left

    @cached_property
    def gone(self) -> dict[tuple[str, str], list[str]]:
        """Those that no query returns, with the queries that lost them: if scored, as relevant."""
        return {
            hit: [query for query in queries if not self.scored or self.was_relevant(query, *hit)]
            for hit, queries in self.left.items()
            if (hit[1] or hit[0]) not in self.returned
        }

    @cached_property
    def old_hits(self) -> list[list[tuple[str, str]]]:
        return list(map(self.change.before[-1].hits, self.change.at.tolist()))

    @cached_property
    def new_hits(self) -> list[list[tuple[str, str]]]:
        return list(map(self.change.after[-1].hits, self.change.at.tolist()))

    def was_relevant(self, query: str, doc: str, text: str) -> bool:
        if not self.by_text(query):
            return doc in self.judgments.relevant(query)
        hit = self.hits(self.before, query).get(text or doc)
        return hit is not None and hit.relevant

    def excerpt(self, text: str) -> str:
        """The quoted start of a hit that is known by its text. A flagged hit is never quoted."""
        start = " ".join(text.split(maxsplit=_EXCERPT)[:_EXCERPT])
        return f'"{truncate(start, _EXCERPT)}"' if start and text not in self._flagged else ""

    def name(self, doc: str, text: str) -> str:
        return self.excerpt(text) or truncate(doc)

    @cached_property
    def _flagged(self) -> set[str]:
        stages = (of for run in (self.before, self.after) if run for of in run.answers.values())
        return {text for answers in stages for text in flagged_texts(self.judgments, answers)}

    @cached_property
    def _hits(self) -> dict[tuple[Run | None, str], dict[str, GradedHit]]:
        return {}
