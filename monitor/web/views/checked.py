"""A run that has just been made, by `check` or on request, whether or not it was stored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from monitor.analysis.naming import lead_measure
from monitor.analysis.rankings import side_by_side
from monitor.config.models import Monitor
from monitor.model.diagnosis import Cause, Diagnosis
from monitor.model.rule import FINAL, Rule
from monitor.model.run import RunResult
from monitor.scoring.statistics import summarise
from monitor.web.views.incident import Evidence
from monitor.web.views.query_table import QueryTable, ScoredRun, query_table
from monitor.web.views.spread import Spread, spread
from monitor.web.views.standing import Standing, standing
from monitor.web.views.visit import Visit

_QUERIES_SHOWN = 5
_ROWS_SHOWN = 100


@dataclass(frozen=True)
class Checked:
    """`evidence` is by the name of the rule, with one rule for each cause."""

    standing: Standing
    evidence: Mapping[str, Evidence]
    spread: Spread
    table: QueryTable


def run_standing(monitor: Monitor, result: RunResult) -> Standing:
    return replace(standing(monitor, summarise(result)), run_id=result.run.run_id or None)


def run_outcome(monitor: Monitor, result: RunResult) -> dict[str, object]:
    """What a deploy hook needs to know, in the keys of `check --json`."""
    found = run_standing(monitor, result)
    return {
        **{key: value for key, value in vars(found).items() if key != "started_at"},
        "alerts": [alert.labels for alert in result.firing],
        "cause": next((diagnosis.sentence for _, diagnosis in _diagnosed(result)), None),
    }


def checked(visit: Visit, monitor: Monitor, result: RunResult) -> Checked:
    replay = result.run
    run = ScoredRun(monitor.judgments, replay.answers, result.scores, replay.latencies.get(FINAL))
    measure = lead_measure(monitor)
    return Checked(
        run_standing(monitor, result),
        _evidence(result, visit.now),
        spread(visit, run, measure, [rule.by for rule in monitor.rules]),
        query_table(replace(visit, asked={"limit": str(_ROWS_SHOWN)}), run, measure),
    )


def _diagnosed(result: RunResult) -> list[tuple[Rule, Diagnosis]]:
    """One rule for each cause. Those with a good run to compare with know more, and come first."""
    found = [(r, result.diagnoses[r.key]) for r, _ in result.rules if r.key in result.diagnoses]
    by_cause: dict[Cause, tuple[Rule, Diagnosis]] = {}
    for rule, diagnosis in sorted(found, key=lambda pair: pair[1].before is None):
        by_cause.setdefault(diagnosis.cause, (rule, diagnosis))
    return list(by_cause.values())


def _evidence(result: RunResult, now: datetime) -> dict[str, Evidence]:
    run = result.run
    known, found = result.run.documents, {}
    titles = {doc_id: document.title for doc_id, document in known.items()}
    for rule, diagnosis in _diagnosed(result):
        measure = rule.expect.measure
        worst = [query.query_id for query in diagnosis.queries[:_QUERIES_SHOWN]]
        queries = side_by_side(None, run, measure, worst, lambda _: known)
        found[rule.name] = Evidence(diagnosis, measure.k, titles, None, now, queries)
    return found
