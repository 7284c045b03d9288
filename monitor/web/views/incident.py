"""One firing of an alert: its cause, its course, and the queries behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from monitor.analysis.explain import Question, explain
from monitor.analysis.lookup import lead_measure
from monitor.analysis.rankings import SideBySide
from monitor.config.models import Monitor
from monitor.model.alert import Alert, AlertName
from monitor.model.diagnosis import Diagnosis
from monitor.model.errors import InputError
from monitor.model.incident import Incident
from monitor.model.rule import FINAL, LATENCY, Rule
from monitor.store import monitors
from monitor.store.content import find_documents
from monitor.store.events import find_incident
from monitor.web.breakdown import QueryRow, query_table
from monitor.web.context import HttpError, RequestContext
from monitor.web.summary import MonitorSummary, stored_summary
from monitor.web.trends import (
    LONGEST_PERIOD,
    TimeRange,
    TrendReader,
    Trends,
    interval,
    since_first_run,
)
from monitor.web.views.monitor import stored_result

_QUERIES_COMPARED = 8
_QUERIES_LISTED = 10
_DOCUMENTS_NAMED = 12
_RUNS_BEFORE, _RUNS_AFTER = 36, 12
_UNKNOWN = (
    "No incident has this id. `retention` may have deleted it, its monitor may have left the "
    "config, or its alert was about the database failing, and so could not be stored."
)


@dataclass(frozen=True)
class IncidentEvidence:
    """A diagnosis, the titles of the first documents that it names, and the worst queries."""

    diagnosis: Diagnosis
    k: int | None
    titles: dict[str, str]
    before_at: datetime | None
    after_at: datetime
    queries: Sequence[SideBySide]


@dataclass(frozen=True)
class IncidentView:
    """The incident page.

    `alert` has the words that it fired with. `standing` is the monitor's now.
    A breach of a ranking rule has `evidence`. Other alerts list the failed or slowest `queries`.
    `missing` says why there is neither, when there should be.
    """

    id: str
    monitor: str
    alert: Alert
    resolution: str
    run_id: int
    held: bool
    standing: MonitorSummary | None = None
    rule: str | None = None
    history: Trends | None = None
    evidence: IncidentEvidence | None = None
    queries: Sequence[QueryRow] = ()
    missing: str = ""


def incident_view(connection: Connection, context: RequestContext) -> IncidentView:
    """With `run=latest`, the evidence is the latest run's instead of the one that fired."""
    incident = find_incident(connection, context.params["incident"])
    # Other configs may share the database, under other passwords.
    if incident is None or not (monitor := context.find_monitor(incident.monitor)):
        raise HttpError(404, _UNKNOWN)
    alert = incident.alert
    held = alert.ends_at is None and context.is_held(alert)
    view = IncidentView(
        incident.id, incident.monitor, alert, incident.resolution, incident.lead.run_id, held
    )
    stored = monitors.find(connection, monitor.name)
    assert stored is not None  # an incident is deleted with its monitor
    if context.choice("run", ["latest"]) and stored.state.latest:
        view = replace(view, run_id=stored.state.latest.run_id)

    rule = _rule(monitor, incident)
    period = since_first_run(connection, stored.id, _period(context, monitor, alert))
    reader = TrendReader(connection, monitor, stored.id, period)
    found = [reader.of_rule(rule)] if rule else []
    if alert.labels["alertname"] == AlertName.UNDECIDED or "rule" not in alert.labels:
        found.append(reader.of_failures())
    view = replace(
        view,
        standing=stored_summary(context, monitor, stored),
        rule=rule.key if rule else None,
        history=reader.with_events(found),
    )
    if incident.lead.measure is None or incident.lead.measure.endswith(LATENCY):
        return replace(
            view, queries=_failed_or_slowest(connection, context, monitor, stored.id, view)
        )
    question = Question(
        view.run_id,
        incident.lead.baseline_run,
        measure=incident.lead.measure,
        worst=_QUERIES_COMPARED,
        covers=incident.lead.covers,
    )
    try:
        return replace(view, evidence=_evidence(connection, monitor, stored.id, question))
    except InputError as error:
        return replace(view, missing=f"The rankings cannot be shown: {error}.")


def _rule(monitor: Monitor, incident: Incident) -> Rule | None:
    """A breach knows its rule. A warning about a rule has only its name."""
    if incident.lead.rule_key:
        return next((rule for rule in monitor.rules if rule.key == incident.lead.rule_key), None)
    return next((r for r in monitor.rules if r.name == incident.alert.labels.get("rule")), None)


def _period(context: RequestContext, monitor: Monitor, alert: Alert) -> TimeRange:
    step, end = interval(monitor, alert.starts_at), alert.ends_at or context.now
    lasted = max(end, alert.starts_at) - alert.starts_at
    start = alert.starts_at - min(max(lasted, _RUNS_BEFORE * step), LONGEST_PERIOD / 2)
    end = min(end + max(lasted / 2, _RUNS_AFTER * step), context.now, start + LONGEST_PERIOD)
    return TimeRange(start, max(end, alert.starts_at))


def _evidence(
    connection: Connection, monitor: Monitor, monitor_id: int, question: Question
) -> IncidentEvidence:
    found = explain(connection, monitor, question)
    diagnosis = found.diagnosis
    assert diagnosis is not None
    named = (*diagnosis.gone[:_DOCUMENTS_NAMED], *diagnosis.unjudged[:_DOCUMENTS_NAMED])
    known = find_documents(connection, monitor_id, (each.doc_id for each in named))
    return IncidentEvidence(
        diagnosis,
        found.measure.k,
        {doc_id: document.title for doc_id, document in known.items()},
        found.before.started_at if found.before else None,
        found.after.started_at,
        found.queries,
    )


def _failed_or_slowest(
    connection: Connection,
    context: RequestContext,
    monitor: Monitor,
    monitor_id: int,
    view: IncidentView,
) -> list[QueryRow]:
    timed = next((r.expect.measure.stage for r in monitor.rules if r.key == view.rule), FINAL)
    result = stored_result(connection, monitor, monitor_id, view.run_id)
    if result is None:
        return []
    is_slow = view.alert.labels["alertname"] == AlertName.BREACH
    params = {"sort": f"-{LATENCY}" if is_slow else "", "limit": str(_QUERIES_LISTED)}
    rows = query_table(
        replace(context, params=params), result, lead_measure(monitor), stage=timed
    ).queries.rows
    return [row for row in rows if is_slow or row.failure]
