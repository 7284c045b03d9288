"""Is the treatment better or worse than the control, and on which queries?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from heapq import nsmallest
from math import isclose
from statistics import fmean

import numpy as np

from monitor.analysis.gate import Breakage, MaxDrop, find_breakage
from monitor.analysis.lookup import check_depth, find_measure, run_label
from monitor.analysis.rankings import asked_alike
from monitor.config.models import Monitor
from monitor.model.answer import Answer
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments
from monitor.model.measure import COVERAGE, FINAL, RESULTS, WORDS, Floats, Measure
from monitor.model.rule import Verdict
from monitor.model.run import History, Run
from monitor.scoring.answers import scorable, score_run, score_stage
from monitor.scoring.notes import stage_notes
from monitor.scoring.statistics import TOLERANCE, confidence_interval, holm, randomisation_p_value
from monitor.slo.evaluate import evaluate
from monitor.text import counted

_BIGGEST_SHOWN = 5


class Finding(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    # For a count, such as of words, of which neither more nor less is known to be better.
    HIGHER = "higher"
    LOWER = "lower"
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
class NamedQuery:
    query_id: str
    query: str


@dataclass(frozen=True)
class ContextSize:
    """The mean number of words in each side's top `k`."""

    k: int
    control: float
    treatment: float


@dataclass(frozen=True)
class Comparison:
    """The differences over the `compared` queries, which both sides answered in full.

    The treatment fails the gate if there are `reasons`, and does not pass it if a `never` rule is
    `undecided`. `broken`, `fixed` and `k` are those of `Breakage`, and `overlap` is its mean.
    Unless it is `judged`, no measure says which is better.
    """

    differences: tuple[Difference, ...]
    alpha: float
    compared: int
    skipped: int
    control_failed: int
    treatment_failed: int
    notes: tuple[str, ...]
    reasons: tuple[str, ...]
    judged: bool
    k: int
    broken: tuple[NamedQuery, ...]
    fixed: tuple[NamedQuery, ...]
    overlap: float
    most_changed: tuple[NamedQuery, ...]
    words: ContextSize | None
    undecided: tuple[str, ...] = ()

    @property
    def worse(self) -> bool:
        """Whether the treatment is significantly worse on any measure."""
        return any(difference.finding is Finding.WORSE for difference in self.differences)


def compare(
    judgments: Judgments,
    control: Mapping[str, Answer],
    treatment: Mapping[str, Answer],
    measures: Sequence[Measure],
    *,
    alpha: float = 0.05,
    max_drop: MaxDrop | None = None,
    scores: Sequence[Mapping[Measure, Floats]] = (),
) -> Comparison:
    """Compares one stage's answers query by query.

    A query that either side failed, or has no answer for, is left out. For a run file, in which
    an absent query scores 0, give it an empty `Answer()`. Both sides' `scores` may be given.
    """
    if not 0 < alpha < 1:
        raise InputError(f"the significance level lies between 0 and 1, such as 0.05, not {alpha}")
    before, after = scores or (
        score_stage(judgments, side, measures) for side in (control, treatment)
    )
    for measure in before:
        _require_pairs(judgments, measure, before[measure], after[measure])
    changes = {measure: _changes(before[measure], after[measure]) for measure in before}
    wanted = {measure: scorable(judgments, measure) for measure in changes}
    control_failed, treatment_failed = (
        int(np.any([wanted[m] & np.isnan(side[m]) for m in changes], axis=0).sum())
        for side in (before, after)
    )
    p_values = [randomisation_p_value(each[~np.isnan(each)]) for each in changes.values()]
    judged = any(measure.needs_judgments for measure in changes)
    differences = {
        m: _difference(judgments, m, before[m], after[m], p_value, adjusted, alpha, judged=judged)
        for m, p_value, adjusted in zip(changes, p_values, holm(p_values), strict=True)
    }
    compared = int((~np.isnan(list(changes.values()))).any(axis=0).sum())
    breakage = find_breakage(judgments, control, treatment, measures)
    overlaps = breakage.overlaps
    words = _context_size(judgments, control, treatment, measures, breakage.k)
    notes = [f"Control: {note}" for note in stage_notes(judgments, control, measures)]
    notes += [f"Treatment: {note}" for note in stage_notes(judgments, treatment, measures)]
    deciding = [
        measure
        for measure in changes
        if measure.needs_judgments == judged and not measure.is_unwanted
    ]
    coverages = [measure for measure in changes if measure.kind == COVERAGE]
    if coverages and coverages != deciding and _is_rechunked(words, overlaps):
        deciding = coverages
        notes.append("The chunks differ in size, so coverage decides: other measures count hits.")
    if not judged:
        notes.append("No measure uses judgments, so a difference may be for better or for worse.")
    # The smallest p there can be is that of every query moving the same way.
    if len(changes) * 2.0 ** (1 - compared) > alpha:
        notes.append("With so few queries, no difference could be significant.")
    changed = nsmallest(
        _BIGGEST_SHOWN, (q for q in overlaps if overlaps[q] < 1), overlaps.__getitem__
    )
    broken, fixed, most_changed = (
        tuple(NamedQuery(query, judgments.query(query).text) for query in queries)
        for queries in (breakage.broken, breakage.fixed, changed)
    )
    flagged = [m for m in changes if m.is_unwanted and differences[m].finding is Finding.WORSE]
    reasons = _reasons([differences[m] for m in deciding], breakage, max_drop, judged=judged)
    return Comparison(
        differences=tuple(differences.values()),
        alpha=alpha,
        compared=compared,
        skipped=int((~np.any(list(wanted.values()), axis=0)).sum()),
        control_failed=control_failed,
        treatment_failed=treatment_failed,
        notes=tuple(notes),
        reasons=(*reasons, *(f"{measure} is significantly higher." for measure in flagged)),
        judged=judged,
        k=breakage.k,
        broken=broken,
        fixed=fixed,
        overlap=fmean(overlaps.values()),
        most_changed=most_changed,
        words=words,
    )


def _changes(before: Floats, after: Floats) -> Floats:
    """NaN for a query that a side has no score for."""
    return np.where(abs(after - before) <= TOLERANCE, 0.0, after - before)


def _require_pairs(judgments: Judgments, measure: Measure, before: Floats, after: Floats) -> None:
    if not np.isnan(before + after).all():
        return
    wanted = scorable(judgments, measure)
    if not wanted.any():
        raise InputError(
            f"no query has the judgments that {measure} needs; results@10 and words@10 need none"
        )
    raise InputError(
        f"no query has a score on both sides for {measure}: of {wanted.sum():,}, the control "
        f"failed {np.isnan(before[wanted]).sum():,} and the treatment "
        f"{np.isnan(after[wanted]).sum():,}"
    )


def _reasons(
    differences: Sequence[Difference], breakage: Breakage, max_drop: MaxDrop | None, *, judged: bool
) -> tuple[str, ...]:
    """Why the treatment fails the gate. The user's own limit takes the place of both tests."""
    if max_drop:
        return tuple(
            f"{one.measure} fell by {-one.difference:.3g} ({-one.difference / one.control:.1%}), "
            f"more than the limit of {max_drop}."
            for one in differences
            if max_drop.is_exceeded(one.control, one.treatment)
        )
    reasons = [
        f"{d.measure} is significantly worse." for d in differences if d.finding is Finding.WORSE
    ]
    fell = not judged or any(one.difference < -TOLERANCE for one in differences)
    if fell and breakage.beyond_jitter and not breakage.is_offset:
        nothing = (
            f"Nothing relevant is left in the top {breakage.k}" if judged else "Nothing comes back"
        )
        reasons.append(
            f"{nothing} for {counted(len(breakage.broken), 'query')} that "
            f"{'worked' if judged else 'had results'}, against {len(breakage.fixed):,} fixed."
        )
    return tuple(reasons)


def _is_rechunked(words: ContextSize | None, overlaps: Mapping[str, float]) -> bool:
    if words is None or fmean(overlaps.values()) > 0.5:
        return False
    return not isclose(words.control, words.treatment, rel_tol=0.1)


def _context_size(
    judgments: Judgments,
    control: Mapping[str, Answer],
    treatment: Mapping[str, Answer],
    measures: Sequence[Measure],
    k: int,
) -> ContextSize | None:
    if not all(any(answer.texts for answer in side.values()) for side in (control, treatment)):
        return None
    k = next((m.k for m in measures if m.kind == COVERAGE and m.k), k)
    words = Measure(WORDS, k)
    before, after = (score_stage(judgments, side, [words])[words] for side in (control, treatment))
    both = ~np.isnan(before + after)
    return ContextSize(k, before[both].mean(), after[both].mean()) if both.any() else None


def _difference(
    judgments: Judgments,
    measure: Measure,
    before: Floats,
    after: Floats,
    p_value: float,
    adjusted: float,
    alpha: float,
    *,
    judged: bool,
) -> Difference:
    """Where no measure is `judged`, a win is just a rise."""
    paired = np.flatnonzero(~np.isnan(before + after))
    changes = _changes(before, after)[paired]
    gains = -changes if measure.is_unwanted and judged else changes

    def biggest(moves: Floats) -> Iterator[QueryDifference]:
        order = np.argsort(-moves, kind="stable")[:_BIGGEST_SHOWN]
        for at in paired[order[moves[order] > 0]]:
            query, old, new = judgments.queries[at], float(before[at]), float(after[at])
            yield QueryDifference(query.id, query.text, old, new, new - old)

    if not changes.any():
        finding = Finding.UNCHANGED
    elif adjusted > alpha:
        finding = Finding.UNCLEAR
    elif measure.needs_judgments or measure.is_unwanted:
        finding = Finding.BETTER if (changes.mean() > 0) != measure.is_unwanted else Finding.WORSE
    else:
        finding = Finding.HIGHER if changes.mean() > 0 else Finding.LOWER
    return Difference(
        measure=str(measure),
        finding=finding,
        control=float(before[paired].mean()),
        treatment=float(after[paired].mean()),
        difference=float(changes.mean()),
        interval=confidence_interval(changes, 1 - alpha),
        p_value=p_value,
        adjusted_p_value=adjusted,
        wins=int((gains > 0).sum()),
        ties=int((gains == 0).sum()),
        losses=int((gains < 0).sum()),
        gained=tuple(biggest(gains)),
        lost=tuple(biggest(-gains)),
    )


def choose_measures(
    control: Monitor, treatment: Monitor, stored: Sequence[Run], typed: Sequence[str]
) -> list[Measure]:
    """The measures to compare: by default the control's, as far as the `stored` runs reach."""
    measures = [find_measure(control, name) for name in typed]
    if not measures:
        depth = min([control.depth(FINAL), *(r.depths[FINAL] for r in stored if FINAL in r.depths)])
        usual = Measure("ndcg" if scorable(control.judgments).any() else RESULTS)
        own = [m for m in control.measures if m.stage == FINAL]
        # Two retrievers' own scores and totals are seldom on one scale.
        own = sorted((m for m in own if m.takes_k), key=lambda measure: measure.is_flag)
        own = [m for m in own if scorable(control.judgments, m).any()] or [usual]
        measures = [m._replace(k=min(m.k or depth, depth)) for m in own]
    if len({measure.stage for measure in measures}) > 1:
        raise InputError("compare one stage at a time: give every measure the same prefix")
    for measure in measures:
        treatment.depth(measure.stage)  # refuses a stage that it lacks
        for run in stored:
            check_depth(run, measure)
    return list(dict.fromkeys(measures))


def compare_runs(
    monitors: Sequence[Monitor],
    runs: Sequence[Run],
    measures: Sequence[Measure],
    alpha: float,
    max_drop: MaxDrop | None = None,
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
    if not treatment.judgments.same_labels(control.judgments):
        notes.append(f"The judgments differ; both sides are scored with those of {control.name}.")
    before, after = (run.answers.get(measures[0].stage, {}) for run in runs)
    scores = [{m: score_run(run, judgments, m) for m in measures} for run in runs]
    for measure in [m for m in measures[1:] if m.is_flag]:
        if np.isnan(scores[0][measure] + scores[1][measure]).all():
            notes.append(f"{measure} is left out, as one side has no value for it.")
            measures = [other for other in measures if other != measure]
            scores = [{m: side[m] for m in measures} for side in scores]
    found = compare(
        judgments, before, after, measures, alpha=alpha, max_drop=max_drop, scores=scores
    )
    # One such hit is too many, however far from significant.
    rules = (*control.rules, *treatment.rules)
    nevers = {rule.name: rule for rule in rules if rule.expect.is_never}
    judged = evaluate(replace(runs[1], judgments=judgments), History(), [*nevers.values()]).rules
    leaks, undecided = (
        tuple(f"{rule.name} {outcome}: {s.reason}" for rule, s in judged if s.verdict is verdict)
        for verdict, outcome in ((Verdict.BREACH, "is breached"), (Verdict.UNKNOWN, "is unknown"))
    )
    reasons = (*leaks, *found.reasons)
    return replace(found, notes=(*notes, *found.notes), reasons=reasons, undecided=undecided)
