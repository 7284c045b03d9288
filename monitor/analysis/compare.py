"""Is the treatment better or worse than the control, and on which queries?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from monitor.analysis.lookup import check_depth, find_measure, run_label
from monitor.analysis.rankings import asked_alike
from monitor.config.models import Monitor
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments
from monitor.model.rule import FINAL, Measure
from monitor.model.run import Answer, Floats, Run
from monitor.scoring.answers import scorable, score_stage
from monitor.scoring.notes import stage_notes
from monitor.scoring.statistics import TOLERANCE, confidence_interval, holm, randomisation_p_value

_BIGGEST_SHOWN = 5


class Finding(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "unclear"
    UNCHANGED = "unchanged"


@dataclass(frozen=True)
class QueryDifference:
    """One query's score on both sides."""

    query_id: str
    query: str
    control: float
    treatment: float
    difference: float


@dataclass(frozen=True)
class Difference:
    """One measure, treatment minus control.

    `finding` rests on `adjusted_p_value`, which allows for the other measures; `interval` does
    not. `gained` and `lost` are the queries that moved most, the biggest move first.
    """

    measure: str
    finding: Finding
    control: float
    treatment: float
    difference: float
    interval: tuple[float, float] | None
    p_value: float
    adjusted_p_value: float
    wins: int
    ties: int
    losses: int
    gained: tuple[QueryDifference, ...]
    lost: tuple[QueryDifference, ...]


@dataclass(frozen=True)
class Comparison:
    """The differences over the `compared` queries, which both sides answered in full."""

    differences: tuple[Difference, ...]
    alpha: float
    compared: int
    skipped: int
    control_failed: int
    treatment_failed: int
    notes: tuple[str, ...]

    @property
    def worse(self) -> bool:
        """Whether the treatment is significantly worse on any measure."""
        return any(difference.finding is Finding.WORSE for difference in self.differences)


@dataclass(frozen=True, eq=False)
class _PairedScores:
    """One measure's scores on the compared queries, which stand at `positions`."""

    judgments: Judgments
    positions: Sequence[int]
    control: Floats
    treatment: Floats

    @property
    def changes(self) -> Floats:
        changes = self.treatment - self.control
        return np.where(abs(changes) > TOLERANCE, changes, 0.0)

    def biggest(self, direction: int) -> tuple[QueryDifference, ...]:
        changes = self.changes
        biggest = np.argsort(-direction * changes, kind="stable")[:_BIGGEST_SHOWN]
        return tuple(self._query_difference(at) for at in biggest if direction * changes[at] > 0)

    def _query_difference(self, at: int) -> QueryDifference:
        query = self.judgments.queries[self.positions[at]]
        before, after = float(self.control[at]), float(self.treatment[at])
        return QueryDifference(query.id, query.text, before, after, after - before)


def compare(
    judgments: Judgments,
    control: Mapping[str, Answer],
    treatment: Mapping[str, Answer],
    measures: Sequence[Measure],
    *,
    alpha: float = 0.05,
    seed: int = 0,
) -> Comparison:
    """Compares one stage's answers query by query.

    A query that either side failed, or has no answer for, is left out. For a run file, in which
    an absent query scores 0, give it an empty `Answer()`.
    """
    if not measures:
        raise InputError("name at least one measure to compare, such as ndcg@10")
    if not 0 < alpha < 1:
        raise InputError(f"the significance level lies between 0 and 1, such as 0.05, not {alpha}")
    before, after = (score_stage(judgments, side, measures) for side in (control, treatment))
    judged = scorable(judgments)
    control_failed, treatment_failed = (judged & np.isnan(s[measures[0]]) for s in (before, after))
    both = np.flatnonzero(judged & ~control_failed & ~treatment_failed)
    if not len(both):
        raise InputError(
            f"no query has a score on both sides: of {judged.sum():,} with a relevant document, "
            f"the control failed {control_failed.sum():,} "
            f"and the treatment {treatment_failed.sum():,}"
        )
    pairs = {
        m: _PairedScores(judgments, both.tolist(), before[m][both], after[m][both]) for m in before
    }
    p_values = [randomisation_p_value(pair.changes, seed) for pair in pairs.values()]
    tests = zip(pairs.items(), p_values, holm(p_values), strict=True)
    sides = {"Control": control, "Treatment": treatment}
    return Comparison(
        differences=tuple(_difference(*named, p, adjusted, alpha) for named, p, adjusted in tests),
        alpha=alpha,
        compared=len(both),
        skipped=int((~judged).sum()),
        control_failed=int(control_failed.sum()),
        treatment_failed=int(treatment_failed.sum()),
        notes=tuple(
            f"{side}: {note}"
            for side, answers in sides.items()
            for note in stage_notes(judgments, answers, measures)
        ),
    )


def _difference(
    measure: Measure, pairs: _PairedScores, p_value: float, adjusted: float, alpha: float
) -> Difference:
    changes = pairs.changes
    if not changes.any():
        finding = Finding.UNCHANGED
    elif adjusted > alpha:
        finding = Finding.UNCLEAR
    else:
        finding = Finding.BETTER if changes.mean() > 0 else Finding.WORSE
    return Difference(
        measure=str(measure),
        finding=finding,
        control=float(pairs.control.mean()),
        treatment=float(pairs.treatment.mean()),
        difference=float(changes.mean()),
        interval=confidence_interval(changes, 1 - alpha),
        p_value=p_value,
        adjusted_p_value=adjusted,
        wins=int((changes > 0).sum()),
        ties=int((changes == 0).sum()),
        losses=int((changes < 0).sum()),
        gained=pairs.biggest(+1),
        lost=pairs.biggest(-1),
    )


def choose_measures(
    control: Monitor, treatment: Monitor, stored: Sequence[Run], typed: Sequence[str]
) -> list[Measure]:
    """The measures to compare: by default the control's, as far as the `stored` runs reach."""
    measures = [find_measure(control, name) for name in typed]
    if not measures:
        depth = min([control.depth(FINAL), *(r.depths[FINAL] for r in stored if FINAL in r.depths)])
        own = [m for m in control.measures if m.stage == FINAL] or [Measure("ndcg")]
        measures = [m._replace(k=min(m.k or depth, depth)) for m in own]
    if len({measure.stage for measure in measures}) > 1:
        raise InputError("compare one stage at a time: give every measure the same prefix")
    for measure in measures:
        treatment.depth(measure.stage)  # refuses a stage that it lacks
        for run in stored:
            check_depth(run, measure)
    return list(dict.fromkeys(measures))


def compare_runs(
    monitors: Sequence[Monitor], runs: Sequence[Run], measures: Sequence[Measure], alpha: float
) -> Comparison:
    """Compares a control's run with a treatment's, by the control's present judgments."""
    control, treatment = monitors
    judgments, notes = control.judgments, []
    shared = [q for q in judgments.queries if all(asked_alike(run, q) for run in runs)]
    if not shared:
        raise InputError(
            f"{' and '.join(map(run_label, monitors, runs))} share no query; "
            "queries are paired when both their id and their text are the same"
        )
    if left_out := len(judgments.queries) - len(shared):
        notes.append(f"Left out, as one side did not ask them: {left_out:,} of the queries.")
        judgments = judgments.only(shared)
    if treatment.judgments.grades != control.judgments.grades:
        notes.append(f"The judgments differ; both sides are scored with those of {control.name}.")
    before, after = (run.answers.get(measures[0].stage, {}) for run in runs)
    comparison = compare(judgments, before, after, measures, alpha=alpha)
    return replace(comparison, notes=(*notes, *comparison.notes))
