"""A hearing as a rule's result."""

import numpy as np

from monitor.model.rule import GroupResult, RuleStatus, Verdict
from monitor.scoring.statistics import mean
from monitor.slo.regression.baseline import Change
from monitor.slo.regression.hearing import Hearing
from monitor.slo.regression.limits import ROUNDING
from monitor.slo.regression.memory import WHOLE

_WORST_SHOWN = 5


def report(hearing: Hearing) -> RuleStatus:
    rulings = hearing.rulings
    results = [
        GroupResult(group, rulings[group].verdict, mean(hearing.run.scores[at]))
        for group, at in hearing.scope.groups.items()
    ]
    worst = max(results, key=_gravity)
    incident = rulings[worst.group].incident
    against = incident.against if incident else ()
    evidence = rulings[worst.group].evidence
    reason, losers, baseline_run = "", (), None
    if worst.verdict is Verdict.LEARNING:
        reason = f"Learning what is usual{_within(hearing, worst.group)}: {evidence}."
    elif worst.verdict is Verdict.UNKNOWN:
        reason = f"Not compared with earlier runs{_within(hearing, worst.group)}: {evidence}."
    else:
        change = hearing.change(hearing.run, against)
        reason, baseline_run = (
            _comparison(hearing, change, worst.group),
            change.baseline.runs[-1].id,
        )
    return RuleStatus(
        worst.verdict,
        worst.value,
        groups=_groups(hearing, [result for result in results if result.group != WHOLE]),
        reason=reason,
        worst=_losers(hearing, against, worst.group) if worst.verdict is Verdict.BREACH else losers,
        baseline_run=baseline_run,
    )


def _groups(hearing: Hearing, results: list[GroupResult]) -> tuple[GroupResult, ...]:
    """A loss that only the whole shows is put down to the groups that shared in its onset."""
    whole = hearing.rulings[WHOLE]
    if whole.verdict is not Verdict.BREACH or whole.incident is None:
        return tuple(results)
    if any(result.verdict is Verdict.BREACH for result in results):
        return tuple(results)
    onset = hearing.onset(whole.incident)
    groups = hearing.scope.groups
    return tuple(
        result._replace(verdict=Verdict.BREACH)
        if (onset.falls[onset.among(groups[result.group])] > ROUNDING).any()
        else result
        for result in results
    )


def _gravity(result: GroupResult) -> tuple[int, bool, float]:
    return -result.verdict.rank, result.group != WHOLE, -(result.value or 0)


def _within(hearing: Hearing, group: str) -> str:
    return "" if group == WHOLE else f" for {hearing.scope.rule.by} {group}"


def _comparison(hearing: Hearing, change: Change, group: str) -> str:
    at = change.among(hearing.scope.groups[group])
    ruling = hearing.rulings[group]
    if not len(at):
        return ""
    now, usual = hearing.run.scores[at].mean(), change.baseline.level[at].mean()
    measure = hearing.scope.rule.expect.measure
    text = f"{measure}{_within(hearing, group)} is {now:.4g} against a usual {usual:.4g}"
    if len(at) < len(hearing.scope.groups[group]):
        text += f" on the {len(at)} queries that can be compared"
    return f"{text}: {ruling.evidence}." if ruling.evidence else f"{text}."


def _losers(
    hearing: Hearing, against: tuple[int, ...], group: str
) -> tuple[tuple[str, float], ...]:
    change, query_ids = hearing.change(hearing.run, against), hearing.scope.judgments.query_ids
    at = change.among(hearing.scope.groups[group])
    at = at[change.falls[at] > ROUNDING]
    ordered = at[np.argsort(-change.falls[at], kind="stable")[:_WORST_SHOWN]]
    return tuple((query_ids[position], float(hearing.run.scores[position])) for position in ordered)
