"""The two sides of a comparison: a monitor asked now, its latest stored run, or a run by id."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from monitor.analysis.compare import Comparison, compare
from monitor.analysis.live import deepened, narrowed
from monitor.analysis.naming import check_stored_depth, find_measure, stage_depth
from monitor.analysis.rankings import asked_alike
from monitor.config.models import Config, Monitor
from monitor.cycle.check import Progress, replay_once
from monitor.model.errors import InputError
from monitor.model.rule import FINAL, Measure
from monitor.model.run import History, Run
from monitor.slo.evaluate import evaluate


@dataclass(frozen=True)
class Side:
    """It has no `run` until a live one has been asked."""

    label: str
    monitor: Monitor
    run: Run | None = None


def is_run_id(config: Config, name: str) -> bool:
    return name.isdecimal() and all(monitor.name != name for monitor in config.monitors)


def find_side(config: Config, name: str, *, stored: bool) -> Side:
    """`name` is a monitor's or, failing that, the id of a stored run."""
    by_id = is_run_id(config, name)
    if not by_id and not stored:
        return Side(f"{name} (live)", config.one(name))
    from monitor.analysis.archive import Archive, owner_of, reading

    with reading(config) as connection:
        run_id = int(name[:30]) if by_id else None
        monitor = config.one(name if run_id is None else owner_of(connection, run_id))
        run = Archive(connection, monitor).snapshot(run_id)
    return Side(f"{monitor.name} (run {run.run_id})", monitor, run)


def choose_measures(control: Side, treatment: Side, typed: Sequence[str]) -> list[Measure]:
    """By default the control's own on its last stage, as far as stored answers reach."""
    stored = [side.monitor for side in (control, treatment) if side.run]
    measures = [find_measure(control.monitor, name) for name in typed]
    if not measures:
        depth = min(stage_depth(monitor, FINAL) for monitor in stored or [control.monitor])
        own = [m for m in control.monitor.measures if m.stage == FINAL] or [Measure("ndcg")]
        measures = [m._replace(k=min(m.k or depth, depth)) for m in own]
    if len({measure.stage for measure in measures}) > 1:
        raise InputError("compare one stage at a time: give every measure the same prefix")
    for measure in measures:
        stage_depth(treatment.monitor, measure.stage)
        for monitor in stored:
            check_stored_depth(monitor, measure)
    return list(dict.fromkeys(measures))


def answer(
    config: Config,
    side: Side,
    measures: Sequence[Measure],
    progress: Progress | None,
) -> Run:
    if side.run:
        return side.run
    return asyncio.run(replay_once(deepened(side.monitor, measures), config.secrets, progress))


def outage(monitor: Monitor, run: Run) -> str | None:
    """What went wrong, if the retriever failed more queries than the monitor allows."""
    result = evaluate(run, History(), (), max_failed=monitor.policy.max_failed)
    if not result.unavailable:
        return None
    reason, counts = next(iter(result.failures_by_reason())), result.counts
    return f"{monitor.name} failed {counts.failed:,} of {sum(counts):,} queries: {reason}"


def compare_runs(
    sides: tuple[Side, Side],
    runs: tuple[Run, Run],
    measures: Sequence[Measure],
    alpha: float,
) -> Comparison:
    """Scores both with the control's present judgments, on the queries that both asked."""
    control, treatment = (side.monitor for side in sides)
    judgments, notes = control.judgments, []
    shared = [q for q in judgments.queries if all(asked_alike(run, q) for run in runs)]
    if not shared:
        raise InputError(
            f"{sides[0].label} and {sides[1].label} share no query; "
            "queries are paired when both their id and their text are the same"
        )
    if left_out := len(judgments.queries) - len(shared):
        notes.append(f"Left out, as one side did not ask them: {left_out:,} of the queries.")
        judgments = narrowed(judgments, shared)
    if treatment.judgments.grades != control.judgments.grades:
        notes.append(f"The judgments differ; both sides are scored with those of {control.name}.")
    before, after = (run.answers.get(measures[0].stage, {}) for run in runs)
    comparison = compare(judgments, before, after, measures, alpha=alpha)
    return replace(comparison, notes=(*notes, *comparison.notes))
