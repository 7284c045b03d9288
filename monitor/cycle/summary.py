"""A run in brief, as metrics and pages read it."""

from collections.abc import Mapping
from datetime import datetime

from monitor.cycle.report import RunReport
from monitor.model.rule import Budget
from monitor.model.run import Floats, Outcome
from monitor.model.status import Distribution, LatestRun, RuleStatus
from monitor.scoring.statistics import distribution
from monitor.store import judgment_sets

_FLOORS = (0.1, 0.25, 0.5, 0.75, 1.0)


def summarise(
    report: RunReport,
    started_at: datetime,
    budgets: Mapping[str, Budget],
    previous: LatestRun | None,
) -> LatestRun:
    assert report.run_id is not None
    assessment, stages = report.assessment, report.replay.answers.values()
    last_success_at = previous.last_success_at if previous else None
    return LatestRun(
        run_id=report.run_id,
        started_at=started_at,
        duration=report.duration,
        counts=assessment.counts,
        partial=sum(
            any(answers[query].outcome is Outcome.PARTIAL for answers in stages)
            for query in assessment.failures
        ),
        scores=_distributions({str(m): v for m, v in assessment.scores.items()}, _FLOORS),
        latencies=_distributions(report.replay.latencies, ()),
        rules={
            r.rule.key: RuleStatus(r.verdict, r.value, r.groups, r.reason, budgets.get(r.rule.key))
            for r in assessment.results
        },
        last_success_at=last_success_at if report.unavailable else started_at,
        judgments_digest=judgment_sets.digest(report.monitor.judgments),
        notes=assessment.notes,
    )


def _distributions(
    values: Mapping[str, Floats], floors: tuple[float, ...]
) -> dict[str, Distribution]:
    return {name: found for name in values if (found := distribution(values[name], floors))}
