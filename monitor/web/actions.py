"""What the incident page's buttons do. Each is one transaction, and reads its own form."""

from collections.abc import Mapping

from sqlalchemy import Connection

from monitor.cycle.reconcile import accept
from monitor.model.rule import SEVERITIES
from monitor.model.schedule import Window
from monitor.store import monitors
from monitor.store.events import add_silence, end_silence
from monitor.text import parse_duration
from monitor.web.context import HttpError, RequestContext
from monitor.web.next_steps import LONGEST_REASON, acceptable, silences_over
from monitor.web.summary import DisplayState, stored_summary
from monitor.web.views.incident import requested_incident

Form = Mapping[str, str]


def silence_incident(connection: Connection, context: RequestContext, form: Form) -> None:
    """Holds the incident's alerts and those that join it. An outage or a more severe rule pages."""
    incident, _ = requested_incident(connection, context)
    if incident.alert.ends_at:
        raise HttpError(409, "This incident has resolved, so there is nothing to silence.")
    try:
        duration = parse_duration(form.get("for", ""))
    except ValueError as error:
        raise HttpError(400, f"`for`: {error}.") from None
    labels = [firing.alert.labels for firing in incident.firings]
    match = {
        name: tuple(sorted({each[name] for each in labels}))
        for name in ("monitor", "alertname", "rule")
        if all(name in each for each in labels)
    }
    match |= {"severity": SEVERITIES[incident.alert.severity_rank :], "incident": (incident.id,)}
    add_silence(connection, Window(context.now, duration, match, _reason(form)))


def unsilence_incident(connection: Connection, context: RequestContext, form: Form) -> None:
    incident, _ = requested_incident(connection, context)
    for silence in silences_over(connection, context, incident):
        if silence.can_end and str(silence.id) == form.get("id"):
            end_silence(connection, silence.id, context.now)


def accept_incident(connection: Connection, context: RequestContext, form: Form) -> None:
    """Accepts the incident's own rules only, as another's breach may be a real fault."""
    incident, monitor = requested_incident(connection, context)
    if monitor is None:
        raise HttpError(409, "The monitor cannot be loaded, so nothing can be accepted.")
    reason, stored = _reason(form), monitors.lock(connection, monitor.name)
    found = acceptable(monitor, stored.state, incident)
    if not found:
        raise HttpError(409, "No alert of this incident waits to be accepted.")
    state = stored_summary(context, monitor, stored).state
    if state in (DisplayState.UNAVAILABLE, DisplayState.STALE):
        raise HttpError(409, f"The monitor is {state}, so its latest run cannot be the normal.")
    config, now = context.config, context.now
    accept(connection, config, monitor, found.rules, now, judgments=found.judgments, reason=reason)


def _reason(form: Form) -> str:
    reason = " ".join(form.get("reason", "").split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise HttpError(400, f"Give a `reason` of up to {LONGEST_REASON} characters.")
    return reason
