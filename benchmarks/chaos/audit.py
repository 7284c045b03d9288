"""Checking a storm's record: the stored runs, and the messages against what really happened."""

from collections import Counter, defaultdict
from itertools import pairwise

from benchmarks.chaos.edits import FLAPPING_QUERIES
from benchmarks.chaos.rater import RATED, audit_ratings
from benchmarks.chaos.world import (
    ACCEPTED,
    BREACH,
    BROKEN_FILE,
    EDITED,
    FLAPPING,
    NEIGHBOUR,
    PERMANENT,
    SILENCED,
    STALE,
    still_open,
)
from benchmarks.contradictions import contradictions
from monitor.store import history, monitors, runs
from monitor.store.ratings import read_ratings
from tests.support.watched import good

_MEASURES = 4
# A receiver may read a request just after its sender was killed.
_CLOCK_SLACK = 0.5
# A call that began in an outage fails at its deadline, and a lease outlives its holder.
_OUTAGE_SLACK = 20


def audit(record):
    """Counts of what happened, and a sentence for each fault."""
    counts = Counter(kills=len(record.kills), incidents=len(record.incidents))
    counts.update(
        {
            "database outages": len(record.outages),
            "folders lost": len(record.lost_folders),
            "ratings acknowledged": len(record.rated),
            **record.counts,
        }
    )
    faults, expected = list(record.faults), {}
    with record.database.read() as connection:
        for name in FLAPPING:
            breaches, found = _audit_runs(connection, monitors.find(connection, name))
            expected[name] = expected_messages(breaches)
            faults += found
            counts["runs stored"] += len(breaches)
            counts["firings"] += sum(expected[name])
        for name in EDITED:
            verdicts = _verdicts(connection, monitors.find(connection, name))
            found = audit_verdicts(verdicts, _as_due(name, record.incidents))
            if not any(start < record.incidents[0].broke_at for start, _, _ in verdicts):
                found.append("its first runs were deleted")
            faults += [f"{name}: {fault}" for fault in found]
            counts["runs stored"] += len(verdicts)
        stored = read_ratings(connection, monitors.find(connection, RATED).id)
        faults += audit_ratings(record.rated, [rating.doc for rating in stored])
    faults += audit_neighbour(record.world.neighbour_receiver.alerts)
    crashes = [*record.kills, *(moment for outage in record.outages for moment in outage)]
    for name, receiver in record.world.receivers.items():
        messages = with_labels(receiver.default.messages)
        repeats, found = audit_order(messages, crashes)
        found += audit_flapping(messages, expected if name in PERMANENT else {})
        found += audit_incidents(messages, record.incidents)
        found += audit_silences(messages, record.incidents)
        found += audit_broken(messages, record.lost_folders)
        found += audit_words(messages)
        found += audit_stale(messages, record.outages, must_close=name in PERMANENT)
        faults += [f"{name}: {fault}" for fault in found]
        counts["receiver failures"] += receiver.default.failures
        counts["messages accepted"] += len(messages)
        counts["repeats"] += repeats
    return dict(counts), faults


def _audit_runs(connection, monitor):
    """Whether each run breached, worked out from its stored rankings, and the faults."""
    ours = f"monitor = '{monitor.name}'"
    sql = connection.exec_driver_sql
    rows = dict(sql(f"SELECT run_id, count(*) FROM query_scores WHERE {ours} GROUP BY 1").all())
    precise = f"{ours} AND measure = 'precision@3'"
    means = dict(
        sql(f"SELECT run_id, avg(value) FROM query_scores WHERE {precise} GROUP BY 1").all()
    )
    verdicts = dict(sql("SELECT run_id, verdict FROM verdicts").all())
    slots = sql(f"SELECT slot_ms FROM runs WHERE monitor_id = {monitor.id} AND slot_ms > 0").all()

    stored, breaches, faults = runs.latest(connection, monitor.id, 10**9), [], []
    for run in runs.load(connection, monitor.id, stored):
        hits = sum(len(set(a.ids) & set(good(query))) for query, a in run.answers[""].items())
        precision = hits / (3 * FLAPPING_QUERIES)
        breaches.append(precision < 0.9)
        whole = (
            rows.get(run.run_id) == FLAPPING_QUERIES * _MEASURES
            and abs(means[run.run_id] - precision) < 1e-9
            and verdicts.get(run.run_id) == ("breach" if breaches[-1] else "pass")
        )
        if not whole:
            faults.append(f"run {run.run_id} is half-stored")
    if len(set(slots)) < len(slots):
        faults.append(f"{monitor.name} stored a slot twice")
    faults += [
        f"run {second.run_id} was stored after {first.run_id}, but began before it"
        for first, second in pairwise(stored)
        if (second.started_at - first.started_at).total_seconds() < 0
    ]
    return breaches, faults


def expected_messages(breaches):
    """True for each firing and False for each resolve, by the documented defaults.

    Written apart from the product's state machine, so that it can disagree with it.
    """
    messages = []
    for end in range(1, len(breaches) + 1):
        last = breaches[max(end - 6, 0) : end]
        if not (messages and messages[-1]):
            if last[-1] and (last[-2:] == [True, True] or sum(last) >= 3):
                messages.append(True)
        elif not any(last if len(messages) > 1 else last[-2:]):
            messages.append(False)
    return messages


def _verdicts(connection, monitor):
    """The start, end and verdict of each of its runs."""
    return [
        (start := run.started_at.timestamp(), start + run.duration, status.verdict)
        for run in runs.latest(connection, monitor.id, 10**9)
        for status in history.verdicts_at(connection, monitor.id, run.run_id).values()
    ]


def _as_due(monitor, incidents):
    """The incidents as a monitor should see them. Once it is accepted, an incident is over."""
    return [
        one._replace(repaired_at=one.handled_at) if monitor == ACCEPTED and one.handled_at else one
        for one in incidents
    ]


def audit_verdicts(verdicts, incidents):
    """No edit may turn a monitor green while its retriever is still broken."""
    return [
        f"a run at {start:.1f} was `{verdict}` in the middle of an incident"
        for start, end, verdict in verdicts
        if verdict in ("pass", "learning")
        and any(one.paged_at < start and end < one.repaired_at for one in incidents)
    ]


def with_labels(messages):
    """The messages, with each of PagerDuty's bare resolves labelled as its firing is.

    A daemon that starts resolves the Stale page whether or not there is one. So one key, and only
    one, may be resolved without ever having fired.
    """
    firings = {message.identity: message for message in messages if message.firing}
    stale_keys = [key for key, message in firings.items() if message.alertname == STALE]
    stale_keys += [m.identity for m in messages if not m.monitor and m.identity not in firings]
    labelled = []
    for message in messages:
        firing = firings.get(message.identity)
        if message.monitor:
            labelled.append(message)
        elif firing:
            labelled.append(message._replace(monitor=firing.monitor, alertname=firing.alertname))
        else:
            is_stale = message.identity == stale_keys[0]
            labelled.append(message._replace(alertname=STALE if is_stale else None))
    return labelled


def audit_order(messages, crashes):
    """Each firing is followed by its resolve, and only a crash or a lost reply repeats either.

    Gives the number of repeats, and the faults.
    """
    stored = [message for message in messages if message.alertname != STALE]
    last, repeats, faults = {}, 0, []
    for message in stored:
        before, last[message.identity] = last.get(message.identity), message
        if before is None:
            if not message.firing:
                faults.append(f"a resolve that does not follow its firing: {message}")
        elif message.firing and not before.firing:
            faults.append(f"a firing after its resolve: {message}")
        # A rule that gains a `by` reports its groups in an update.
        elif message.firing == before.firing and not _is_update(before, message):
            repeats += 1
            crashed = any(before.at - _CLOCK_SLACK <= at <= message.at for at in crashes)
            if not (crashed or before.abandoned or message.abandoned):
                faults.append(f"repeated with no crash between: {message}")
    return repeats, [*faults, *(f"never resolved: {one}" for one in still_open(stored))]


def _is_update(before, message):
    has_news = message.summary != before.summary or message.names_groups > before.names_groups
    return message.monitor in EDITED and message.firing and has_news


def audit_flapping(messages, expected):
    """A receiver that was always there got just the messages that the stored runs call for."""
    told = defaultdict(list)
    for message in messages:
        event = message.identity, message.firing
        if message.alertname != STALE and told[message.monitor][-1:] != [event]:
            told[message.monitor].append(event)
    return [
        f"{name} was due {len(due)} messages in turn, and got {got}"
        for name, due in expected.items()
        if (got := [firing for _, firing in told[name]]) != due
    ]


def audit_incidents(messages, incidents):
    """An edited monitor fires only in an incident, and resolves only after the repair.

    The exception is a change of severity, whose resolve must come with a new firing.
    """
    ours = [m for m in messages if m.monitor in EDITED and m.alertname == BREACH]
    faults = []
    for message in ours:
        at = message.happened_at or message.at
        is_accepted = "accepted" in message.summary or not message.summary
        due = _as_due(message.monitor, incidents) if is_accepted else incidents
        incident = next((one for one in due if one.broke_at <= at <= one.resolved_at), None)
        if message.firing:
            if incident is None:
                faults.append(f"a false page: {message}")
        elif incident and at < incident.repaired_at and not _is_handed_on(message, ours, incident):
            faults.append(f"a false resolve: {message}")
    return faults


def _is_handed_on(resolve, messages, incident):
    if resolve.summary:
        return "is still breached" in resolve.summary
    # PagerDuty is given no reason, so a page of another severity must take over before the repair.
    pages = (m for m in messages if m.monitor == resolve.monitor and m.firing)
    same = [page for page in pages if page.at < incident.repaired_at]
    fired = next(message for message in same if message.identity == resolve.identity)
    return any(later.at > fired.at and later.severity != fired.severity for later in same)


def audit_silences(messages, incidents):
    """No receiver first hears of a silenced alert while the silence is in force."""
    first = {m.identity: m for m in reversed(messages) if m.monitor == SILENCED and m.firing}
    return [
        f"a page in spite of a silence: {message}"
        for message in first.values()
        for one in incidents
        if one.handled_at
        and message.alertname == BREACH
        and message.happened_at >= one.broke_at
        and one.handled_at < message.at < one.repaired_at
    ]


def audit_broken(messages, lost_folders):
    """A file is reported as broken only while its folder is away."""
    return [
        f"Broken with no lost folder: {message}"
        for message in messages
        if message.alertname == BROKEN_FILE
        and message.firing
        and not any(start <= message.happened_at <= end for start, end in lost_folders)
    ]


def audit_words(messages):
    """No message contradicts itself, takes a monitor for removed, or is the neighbour's."""
    faults = []
    for message in messages:
        found = contradictions(f"{message.summary}\n{message.description}")
        faults += [f"a contradiction ({one}): {message}" for one in found]
        if "removed from the config" in message.summary:
            faults.append(f"taken for removed: {message}")
        if message.monitor == NEIGHBOUR:
            faults.append(f"another config's message: {message}")
    return faults


def audit_neighbour(alerts):
    """The neighbour's receiver hears of its lasting breach, and of no other config's alerts."""
    heard = {
        (alert["labels"]["monitor"], alert["status"])
        for alert in alerts
        if (alert["labels"]["monitor"], alert["labels"]["alertname"]) != (NEIGHBOUR, STALE)
    }
    return [] if heard == {(NEIGHBOUR, "firing")} else [f"the neighbour heard {sorted(heard)}"]


def audit_stale(messages, outages, *, must_close):
    """Stale fires only for an outage. A receiver that has left the config may keep it open."""
    stale = [message for message in messages if message.alertname == STALE]
    faults = [
        f"Stale with no outage: {message}"
        for message in stale
        if message.firing
        and not any(start <= message.happened_at <= end + _OUTAGE_SLACK for start, end in outages)
    ]
    return faults + [f"Stale is still open: {one}" for one in still_open(stale) if must_close]
