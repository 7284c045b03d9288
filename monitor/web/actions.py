"""What the pages' buttons do. Each is one transaction, and reads its own form."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import Connection

from monitor.analysis.accept import refuse_if_changed
from monitor.analysis.archive import Archive
from monitor.cycle.reconcile import accept
from monitor.model.errors import InputError
from monitor.model.rule import SEVERITIES
from monitor.model.schedule import Window
from monitor.store import monitors
from monitor.store.events import add_silence, end_silence, silences_of
from monitor.text import parse_duration
from monitor.web.context import HttpError, RequestContext
from monitor.web.next_steps import LONGEST_REASON, acceptable
from monitor.web.summary import DisplayState, stored_summary
from monitor.web.views.incident import requested_incident

Form = Mapping[str, str]


def silence_incident(connection: Connection, context: RequestContext, form: Form) -> None:
    """Holds the incident's alerts, and those that join it and are no more severe."""
    incident, _ = requested_incident(connection, context)
    # A run may be resolving it, or a second tap silencing it, at this moment.
    monitors.lock(connection, incident.monitor)
    incident, _ = requested_incident(connection, context)
    if incident.alert.ends_at:
        raise HttpError(409, "This incident has resolved, so there is nothing to silence.")
    try:
        duration = parse_duration(form.get("for", ""))
    except ValueError as error:
        raise HttpError(400, f"`for`: {error}.") from None
    # An alert from before a rename has the old name.
    names = [firing.alert.labels["monitor"] for firing in incident.firings]
    match = {
        "monitor": tuple(dict.fromkeys([*names, incident.monitor])),
        "severity": SEVERITIES[incident.alert.severity_rank :],
    }
    add_silence(
        connection, Window(context.now, duration, match, _reason(form), incident=incident.id)
    )


def unsilence(connection: Connection, context: RequestContext, form: Form) -> None:
    for silence_id in silences_of(connection, context.config.names, context.now):
        if str(silence_id) == form.get("id"):
            end_silence(connection, silence_id, context.now)


def accept_incident(connection: Connection, context: RequestContext, form: Form) -> None:
    """Accepts the incident's own rules only, as another's breach may be a real fault.

    `run` is the one that the form showed. Without it, that is taken to be the one that fired.
    """
    incident, monitor = requested_incident(connection, context)
    if monitor is None:
        raise HttpError(409, "The monitor cannot be loaded, so nothing can be accepted.")
    reason, stored = _reason(form), monitors.lock(connection, monitor.name)
    state = stored_summary(context, monitor, stored).state
    if state in (DisplayState.UNAVAILABLE, DisplayState.STALE, DisplayState.NEVER_RUN):
        raise HttpError(409, f"The monitor is {state}, so its latest run cannot be the normal.")
    archive = Archive(connection, monitor)
    found = acceptable(archive, incident)
    if not found:
        raise HttpError(409, "No alert of this incident waits to be accepted.")
    seen_run = replace(context, params=form).number("run") or incident.lead.run_id
    try:
        refuse_if_changed(archive, found.rules, seen_run, judgments=found.judgments)
    except InputError as error:
        raise HttpError(409, f"Things have changed: {error}.") from None
    config, now = context.config, context.now
    accept(connection, config, monitor, found.rules, now, judgments=found.judgments, reason=reason)


def _reason(form: Form) -> str:
    reason = " ".join(form.get("reason", "").split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise HttpError(400, f"Give a `reason` of up to {LONGEST_REASON} characters.")
    return reason
