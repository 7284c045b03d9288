"""Checking a storm's record: the stored runs against each other, the messages against the runs."""

from collections import Counter, defaultdict
from itertools import pairwise

from benchmarks.chaos.storm import QUERIES
from benchmarks.chaos.world import MONITORS
from monitor.store import monitors, runs
from tests.support.watched import good

_MEASURES = 4
# A receiver may read a request just after its sender was killed.
_CLOCK_SLACK = 0.5


def audit(record):
    """Counts of what happened, and a sentence for each fault."""
    counts = Counter(kills=len(record.kills), **{"database outages": len(record.outages)})
    faults = [f"a daemon ended by itself: {output}" for output in record.unasked_exits]
    expected = {}
    with record.database.read() as connection:
        for name in MONITORS:
            breaches, found = _audit_runs(connection, monitors.find(connection, name))
            expected[name] = expected_messages(breaches)
            faults += found
            counts["runs stored"] += len(breaches)
            counts["firings"] += sum(expected[name])
    crashes = record.kills + record.outages
    for kind, receiver in record.world.receivers.items():
        repeats, found = audit_messages(receiver.default.heard, expected, crashes)
        faults += [f"{kind}: {fault}" for fault in found]
        counts["receiver mishaps"] += receiver.default.mishaps
        counts["messages accepted"] += len(receiver.default.heard)
        counts["repeats after a crash"] += repeats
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
        precision = hits / (3 * QUERIES)
        breaches.append(precision < 0.9)
        whole = (
            rows.get(run.run_id) == QUERIES * _MEASURES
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


def audit_messages(heard, expected, crashes):
    """The number of repeats, and the faults."""
    owners = {message.identity: message.monitor for message in heard if message.monitor}
    by_monitor, repeats, faults = defaultdict(list), 0, []
    for message in heard:
        told = by_monitor[owners.get(message.identity)]
        if told and told[-1][2:] == message[2:]:
            repeats += 1
            if not any(told[-1].at - _CLOCK_SLACK <= at <= message.at for at in crashes):
                faults.append(f"repeated with no crash between: {message}")
            told.pop()
        elif not message.firing and not (told and told[-1].identity == message.identity):
            faults.append(f"a resolve that does not follow its firing: {message}")
        told.append(message)
    for name, messages in expected.items():
        got = [message.firing for message in by_monitor[name]]
        if got != messages:
            faults.append(f"{name} was due {len(messages)} messages in turn, and got {got}")
    return repeats, faults
