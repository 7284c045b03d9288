"""A run in brief, as metrics and pages read it."""

from collections.abc import Mapping

from monitor.model.run import UNSTORED, Distribution, Floats, Outcome, RunResult, RunSummary
from monitor.model.schedule import Trigger
from monitor.scoring.statistics import distribution

_FLOORS = (0.1, 0.25, 0.5, 0.75, 1.0)


def summarise(result: RunResult, previous: RunSummary | None = None) -> RunSummary:
    """A run in brief, as metrics and pages read it. Storing it sets its trigger and set id."""
    run, last_success_at = result.run, previous.last_success_at if previous else None
    return RunSummary(
        run_id=run.run_id,
        started_at=run.started_at,
        duration=run.duration,
        counts=result.counts,
        trigger=Trigger.MANUAL,
        judgment_set_id=UNSTORED,
        depths={stage: run.depths.get(stage) for stage in run.answers},
        partial=sum(
            any(answers[query].outcome is Outcome.PARTIAL for answers in run.answers.values())
            for query in result.failures
        ),
        scores=_distributions({str(m): v for m, v in result.scores.items()}, _FLOORS),
        latencies=_distributions(run.latencies, ()),
        rules=result.statuses,
        definitions={rule.key: rule for rule, _ in result.rules},
        last_success_at=last_success_at if result.unavailable else run.started_at,
        notes=result.notes,
        all_empty=run.all_empty,
    )


def _distributions(
    values: Mapping[str, Floats], floors: tuple[float, ...]
) -> dict[str, Distribution]:
    return {name: found for name in values if (found := distribution(values[name], floors))}
