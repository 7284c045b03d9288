"""One incident: its cause, what to do, its rules and its course, and the queries behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from monitor.analysis.archive import Archive
from monitor.analysis.explain import Question, explain
from monitor.analysis.lookup import lead_measure
from monitor.config.models import Monitor
from monitor.diagnosis.advice import Advice, advise
from monitor.judgments.ratings import standing as standing_ratings
from monitor.model.alert import Alert, AlertName
from monitor.model.errors import InputError
from monitor.model.incident import Acceptance, Deploy, Firing, Incident, describe_coverage
from monitor.model.measure import FINAL, LATENCY
from monitor.model.rating import Rating
from monitor.model.rule import Rule
from monitor.model.run import RunResult
from monitor.store import monitors
from monitor.store.events import acceptances_during, find_incident
from monitor.text import counted
from monitor.web.breakdown import QueryRow, query_table
from monitor.web.context import HttpError, RequestContext
from monitor.web.figures import figure, unit_of
from monitor.web.next_steps import NextSteps, general_advice, next_steps, silences_in_force
from monitor.web.periods import TimeRange, period_around
from monitor.web.rated import read_rated
from monitor.web.summary import MonitorSummary, broken_summary, stored_summary
from monitor.web.trends import ABOUT_FAILURES, TrendReader, Trends
from monitor.web.views.evidence import Evidence, gather_evidence
from monitor.web.views.rating import InPlace, in_place
from monitor.web.views.run import stored_result

_QUERIES_COMPARED = 8
_QUERIES_LISTED = 10
_FOLLOW_THE_RUNS = (AlertName.BREACH, *ABOUT_FAILURES)
_UNKNOWN = (
    "No incident has this id. `retention` may have deleted it, its monitor may have left the "
    "config, or its alert was about the database failing, and so could not be stored."
)


@dataclass(frozen=True)
class IncidentView:
    """The incident page, with the evidence of the run `run_id`.

    `alert` has the words that it fired with, and `rule` is that alert's. `standing` is the
    monitor's now. A breach of a ranking rule has `evidence`, over the queries that `covers` names,
    or all. Other alerts have `details`, and list the failed or slowest `queries`. `missing` says
    why there is neither, when there should be. `shows` is the choice of run, where there is one.
    """

    id: str
    monitor: str
    alert: Alert
    resolution: str
    began_at: datetime
    recovered_at: datetime | None
    deploy: Deploy | None
    rules: Sequence[Firing]
    covers: Sequence[str]
    run_id: int
    held: bool
    standing: MonitorSummary
    headline: str
    details: Sequence[str]
    rule: str | None = None
    measures: Sequence[str] = ()
    history: Trends | None = None
    next_steps: NextSteps | None = None
    evidence: Evidence | None = None
    queries: Sequence[QueryRow] = ()
    missing: str = ""
    shows: str | None = None
    accepted: Sequence[Acceptance] = ()
    rating: InPlace | None = None
    ratings: Sequence[Rating] = ()  # given while it was open, the latest first


def requested_incident(
    connection: Connection, context: RequestContext
) -> tuple[Incident, Monitor | None]:
    """With its monitor, unless that is broken."""
    incident = find_incident(connection, context.params["incident"])
    monitor = context.find_monitor(incident.monitor) if incident else None
    # Other configs may share the database, under other passwords.
    if incident is None or not (monitor or context.is_broken(incident.monitor)):
        raise HttpError(404, _UNKNOWN)
    return incident, monitor


def incident_page(connection: Connection, context: RequestContext) -> IncidentView:
    """An open incident leads with the present, which may be far worse than when it fired."""
    return incident_view(connection, context, while_open="latest")


def incident_view(
    connection: Connection, context: RequestContext, while_open: str = "fired"
) -> IncidentView:
    """The parameter `run` chooses whose evidence it has: the `latest`, or the one that `fired`."""
    incident, monitor = requested_incident(connection, context)
    stored = monitors.find(connection, incident.monitor)
    standing = (
        stored_summary(context, monitor, stored)
        if monitor
        else broken_summary(context, incident.monitor, stored)
    )
    view = _outline(context, incident, standing)
    if monitor is None or standing.run_id is None:
        silences = silences_in_force(connection, context, incident)
        return replace(view, next_steps=NextSteps("", (), silences))
    archive, alert = Archive(connection, monitor), incident.alert
    if alert.labels["alertname"] in _FOLLOW_THE_RUNS:
        default = "fired" if alert.ends_at else while_open
        view = replace(view, shows=context.choice("run", ["latest", "fired"]) or default)
    latest = view.shows == "latest"
    view = _with_charts(view, archive, context, incident)
    if latest:
        view = replace(view, run_id=archive.latest_id, details=())
    view, advice = _explained(view, archive, context, incident.lead, latest=latest)
    end = alert.ends_at or context.now
    accepted = acceptances_during(connection, archive.id, alert.starts_at, end)
    steps = next_steps(archive, context, incident, advice)
    rated = read_rated(connection, monitor)
    rating = in_place(rated, [q.query_id for q in view.evidence.queries] if view.evidence else [])
    given = (one for one in standing_ratings(rated.ratings) if view.began_at <= one.rated_at <= end)
    ratings = [replace(one, text="") for one in given][::-1]
    return replace(view, next_steps=steps, accepted=accepted, rating=rating, ratings=ratings)


def _explained(
    view: IncidentView, archive: Archive, context: RequestContext, lead: Firing, *, latest: bool
) -> tuple[IncidentView, Advice]:
    """Adds the evidence of the view's run. In an outage that is the failures, whatever fired."""
    connection, monitor = archive.connection, archive.monitor
    measure, name = lead.measure, AlertName(view.alert.labels["alertname"])
    about_ranking = measure is not None and not measure.endswith(LATENCY)
    result = None
    if latest or not about_ranking:
        result = stored_result(connection, monitor, archive.id, view.run_id)
    if result and result.unavailable and (latest or name is AlertName.UNAVAILABLE):
        name, about_ranking = AlertName.UNAVAILABLE, False

    if about_ranking:
        view = _with_evidence(view, archive, lead, latest=latest)
    elif result:
        view = _with_queries(view, context, result, monitor, name, latest=latest)
    if view.evidence:
        return view, advise(view.evidence.diagnosis)
    return view, general_advice(name, next((row.id for row in view.queries), None))


def _outline(context: RequestContext, incident: Incident, standing: MonitorSummary) -> IncidentView:
    """What the incident's own rows say."""
    alert = incident.alert
    summary = alert.annotations["summary"].removeprefix(f"{incident.monitor}: ")
    return IncidentView(
        id=incident.id,
        monitor=incident.monitor,
        alert=alert,
        resolution=incident.resolution,
        began_at=incident.began_at,
        recovered_at=incident.recovered_at,
        deploy=incident.deploy,
        rules=incident.rules,
        covers=describe_coverage(incident.lead.covers),
        run_id=incident.lead.run_id,
        held=alert.ends_at is None and context.is_held(alert),
        standing=standing,
        headline=alert.annotations.get("cause") or summary,
        details=alert.annotations["description"].splitlines(),
    )


def _with_charts(
    view: IncidentView, archive: Archive, context: RequestContext, incident: Incident
) -> IncidentView:
    connection, monitor, alert = archive.connection, archive.monitor, view.alert
    during = TimeRange(min(view.began_at, alert.starts_at), alert.ends_at or context.now)
    period = period_around(connection, monitor, archive.id, during, context.now)
    reader, rule = TrendReader(connection, monitor, archive.id, period), _rule(monitor, incident)
    charts = [reader.of_rule(rule)] if rule else []
    if alert.labels["alertname"] in (AlertName.UNDECIDED, *ABOUT_FAILURES):
        charts.append(reader.of_failures())
    return replace(
        view,
        rule=rule.key if rule else None,
        measures=list(map(str, monitor.measures)),
        history=reader.with_events(charts, only=incident),
    )


def _rule(monitor: Monitor, incident: Incident) -> Rule | None:
    """A breach knows its rule. A warning about a rule has only its name."""
    if incident.lead.rule_key:
        return next((rule for rule in monitor.rules if rule.key == incident.lead.rule_key), None)
    return next((r for r in monitor.rules if r.name == incident.alert.labels.get("rule")), None)


def _with_evidence(
    view: IncidentView, archive: Archive, lead: Firing, *, latest: bool
) -> IncidentView:
    question = Question(
        view.run_id,
        lead.baseline_run,
        measure=lead.measure,
        worst=_QUERIES_COMPARED,
        covers=lead.covers,
    )
    try:
        found = explain(archive.connection, archive.monitor, question)
    except InputError as error:
        return replace(view, missing=f"The rankings cannot be shown: {error}.")
    assert found.diagnosis is not None
    evidence = gather_evidence(
        found.diagnosis,
        found.measure.k,
        found.before,
        found.after,
        found.queries,
        archive.documents,
    )
    headline = found.diagnosis.sentence if latest else view.headline
    return replace(view, evidence=evidence, headline=headline, details=())


def _with_queries(
    view: IncidentView,
    context: RequestContext,
    result: RunResult,
    monitor: Monitor,
    name: AlertName,
    *,
    latest: bool,
) -> IncidentView:
    """The failed queries or, for a breach of a latency rule, the slowest."""
    timed = next((r.expect.measure.stage for r in monitor.rules if r.key == view.rule), FINAL)
    is_slow = name is AlertName.BREACH
    params = {"sort": f"-{LATENCY}" if is_slow else "", "limit": str(_QUERIES_LISTED)}
    table = query_table(replace(context, params=params), result, lead_measure(monitor), stage=timed)
    view = replace(view, queries=[row for row in table.queries.rows if is_slow or row.failure])
    if name is AlertName.UNAVAILABLE or (latest and name in ABOUT_FAILURES):
        reasons = list(result.failures_by_reason().items())[:_QUERIES_LISTED]
        details = [f"{counted(len(ids), 'query')}: {reason}" for reason, ids in reasons]
        return replace(view, headline=_failures_headline(result), details=details)
    for rule, status in view.standing.rules:
        if latest and rule.key == view.rule:
            value = figure(status.value, unit_of(rule.expect), rule.expect.threshold)
            return replace(view, headline=f"In the latest run, {rule.expect.subject} is {value}")
    return view


def _failures_headline(result: RunResult) -> str:
    failed, asked = result.counts.failed, sum(result.counts)
    if not failed:
        return "The retriever answers every query"
    reason = next(iter(result.failures_by_reason()))
    if failed == asked:
        return f"The retriever is down: {reason}"
    return f"The retriever fails {failed:,} of {counted(asked, 'query')}: {reason}"
