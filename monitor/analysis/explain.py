"""What changed between two runs, why, and how the worst queries' rankings look."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from math import isnan

from sqlalchemy import Connection

from monitor.analysis.archive import Archive, is_firing
from monitor.analysis.lookup import check_depth, find_measure, find_query, lead_measure
from monitor.analysis.rankings import SideBySide, side_by_side
from monitor.config.models import Monitor
from monitor.cycle.baselines import best_of, comparable
from monitor.cycle.faults import coverage_of, covered_queries, diagnose_against
from monitor.diagnosis.diagnose import diagnose
from monitor.diagnosis.run_pair import NORMAL_RUNS
from monitor.model.alert import AlertName
from monitor.model.cause import Onset
from monitor.model.diagnosis import Diagnosis, FindDocuments
from monitor.model.errors import InputError
from monitor.model.incident import FIRES_WITHIN, Coverage, Deploy, Fault, Firing, Incident
from monitor.model.judgments import Document
from monitor.model.measure import LATENCY, OVERLAP, Measure
from monitor.model.rule import SEVERITIES, Rule, RuleStatus, Verdict
from monitor.model.run import UNSTORED, History, Run, RunResult, RunSummary
from monitor.scoring.answers import scorable
from monitor.slo.evaluate import evaluate
from monitor.slo.groups import Scope, matches
from monitor.slo.regression import RECENT_RUNS
from monitor.store import history
from monitor.store import monitors as monitor_rows
from monitor.store.events import deploy_before, incidents_during
from monitor.store.history import RunRange
from monitor.store.runs import with_latencies


@dataclass(frozen=True)
class Question:
    """What to explain. By default: the latest run, and a breached rule's measure and baseline.

    `query` is an id or a text. Without one, the `worst` few queries are shown. `covers` limits
    the queries that are diagnosed.
    """

    run: int | None = None
    against: int | None = None
    query: str | None = None
    measure: str | Measure | None = None
    worst: int = 5
    covers: Coverage | None = None


@dataclass(frozen=True, eq=False)
class Explanation:
    """A run compared with an earlier one, with the likely cause and the worst queries.

    `rule` is the breached one, if any. `basis` says in words why `before` was chosen.
    `diagnosis` covers the whole run, whichever `queries` are shown; a single query asked live has
    none, but has the `seconds` it took. `result` has the failed queries.
    `slow` holds the latency rules that a stored run breaches. `deploy` is the last one before its
    fault began, at `began_at`. The diagnosis is of the queries in `covers`.
    """

    monitor: str
    measure: Measure
    rule: Rule | None
    before: Run | None
    after: Run
    basis: str
    diagnosis: Diagnosis | None
    queries: tuple[SideBySide, ...]
    result: RunResult
    seconds: float | None = None
    slow: tuple[tuple[Rule, RuleStatus], ...] = ()
    began_at: datetime | None = None
    deploy: Deploy | None = None
    covers: Coverage = ()


@dataclass(frozen=True)
class _Reference:
    """What a run is compared with. `early` is the start of a breach older than `recent`.

    `stated` is the status of a rule that knows the cause of the breach.
    """

    measure: Measure
    breach: tuple[Rule, RuleStatus] | None = None
    before: Run | None = None
    basis: str = ""
    recent: Sequence[Run] = ()
    early: Sequence[Run] = ()
    covers: Coverage = ()
    began: Onset | None = None
    stated: RuleStatus | None = None


def explain(connection: Connection, monitor: Monitor, question: Question) -> Explanation:
    """Explains a stored run. Raises InputError if the question names what is not there."""
    archive = Archive(connection, monitor)
    run = archive.run(question.run)
    *recent, after = archive.load_all(archive.recent(RECENT_RUNS + 1, run.run_id))
    if question.query in monitor.judgments.positions.keys() - after.judgments.positions.keys():
        raise InputError(f"run {run.run_id} did not ask {question.query!r}; --live asks it now")
    reference = _reference(archive, question, run, after, recent)
    check_depth(after, reference.measure)
    if reference.measure.stage not in after.answers:
        raise InputError(f"run {run.run_id} has no stage named {reference.measure.stage!r}")
    found = _explain(monitor, question, after, reference, archive.documents)
    found = _with_deploy(archive, run, found)
    return replace(found, slow=_slow(archive, after))


def _with_deploy(archive: Archive, run: RunSummary, found: Explanation) -> Explanation:
    """Names the deploy that the run's incident names, or that one would if it fired now."""
    fault = _stored_fault(archive, found.rule, run) if found.rule else None
    is_further = isinstance(fault, Fault) and fault.further
    if not is_further and (incident := _incident(archive, run, found.rule)):
        return replace(found, began_at=incident.began_at, deploy=incident.deploy)
    if found.rule and found.diagnosis and (began := found.diagnosis.began):
        deploy = deploy_before(archive.connection, archive.monitor.name, began.started_at)
        return replace(found, began_at=began.started_at, deploy=deploy)
    return found


def _slow(archive: Archive, run: Run) -> tuple[tuple[Rule, RuleStatus], ...]:
    rules = [rule for rule in archive.monitor.rules if rule.expect.measure.kind == LATENCY]
    if not rules:
        return ()
    timed = with_latencies(archive.connection, archive.id, run)
    judged = evaluate(timed, History(), rules).rules
    return tuple((rule, status) for rule, status in judged if status.verdict is Verdict.BREACH)


def explain_live(
    archive: Archive | None,
    monitor: Monitor,
    question: Question,
    after: Run,
) -> Explanation:
    """Explains answers that were just asked for, against the stored runs if there are any."""
    reference = _Reference(_measure(monitor, question, None))
    if archive:
        recent = list(archive.load_all(archive.recent(RECENT_RUNS)))
        reference = _reference(archive, question, archive.run(), after, recent)
        check_depth(reference.before or recent[-1], reference.measure)

    def find_documents(doc_ids: Iterable[str]) -> Mapping[str, Document]:
        return {**(archive.documents(doc_ids) if archive else {}), **after.documents}

    found = _explain(monitor, question, after, reference, find_documents)
    if question.query is None or found.result.failures:
        return found
    seconds = float(after.latencies[reference.measure.stage][0])
    return replace(found, seconds=None if isnan(seconds) else seconds)


def _reference(
    archive: Archive, question: Question, run: RunSummary, after: Run, recent: list[Run]
) -> _Reference:
    breach = _breach(archive, question, run, after)
    measure = _measure(archive.monitor, question, breach[0] if breach else None)
    fault = _stored_fault(archive, breach[0], run) if breach else None
    covers = fault.covers if fault else coverage_of([breach] if breach else [])
    if fault and question.measure is None:
        known = (rule.expect.measure for rule in archive.monitor.rules)
        measure = next((one for one in known if str(one) == fault.measure), measure)
    recent = [one for one in recent if one.reaches(measure)]
    covers = covers if question.covers is None else question.covers
    reference = _Reference(measure, breach, recent=recent, covers=covers)
    if isinstance(fault, Fault) and fault.cause and archive.state.latest and after.run_id:
        stated = (one for one in archive.state.latest.rules.values() if one.cause is fault.cause)
        reference = replace(reference, stated=next(stated, None))
    elif isinstance(fault, Firing) and fault.stated and not measure.is_flag:
        reason = fault.alert.annotations.get("cause", "")
        stated_then = RuleStatus(Verdict.BREACH, None, reason=reason, cause=fault.stated)
        reference = replace(reference, stated=stated_then)
    if question.against is not None:
        against = archive.load(question.against)
        check_depth(against, measure)
        return _against(archive, reference, against)
    if breach:
        before = _stored_baseline(archive, breach[0], fault, run)
        # A stored breach with no good run is explained by itself, as its alert was.
        if before or after.run_id != UNSTORED:
            began = _stored_onset(archive, fault)
            basis = f"the baseline of {breach[0].name}"
            early = [] if began else _early(archive, before, recent)
            reference = replace(reference, basis=basis, early=early, began=began)
            return _against(archive, reference, before)
    which = "best" if measure.needs_judgments else "earliest"
    basis = f"the {which} of the {len(recent)} runs before it" if len(recent) > 1 else ""
    return _against(archive, replace(reference, basis=basis), best_of(recent, after, measure))


def _against(archive: Archive, reference: _Reference, before: Run | None) -> _Reference:
    """Adds the earlier run, and those before it, which show how answers change by themselves."""
    if before is None:
        return reference
    known = {run.run_id for run in (before, *reference.recent)}
    normal = [r for r in archive.recent(NORMAL_RUNS + 1, before.run_id) if r.run_id not in known]
    loaded = (run for run in archive.load_all(normal) if run.reaches(reference.measure))
    return replace(reference, before=before, recent=[*loaded, *reference.recent])


def _early(archive: Archive, before: Run | None, recent: list[Run]) -> list[Run]:
    if not before or not recent or recent[0].run_id <= before.run_id:
        return []
    following = archive.runs_in(RunRange(before.run_id, recent[0].run_id))
    return list(archive.load_all(list(islice(following, RECENT_RUNS))))


def asked_measure(monitor: Monitor, name: str | Measure) -> Measure:
    """Any scored measure, or `overlap`, which is what bare `no_regression` watches."""
    return find_measure(monitor, Measure(OVERLAP) if name == OVERLAP else name)


def _breach(
    archive: Archive, question: Question, run: RunSummary, after: Run
) -> tuple[Rule, RuleStatus] | None:
    found = _breached_rules(archive, run)
    if question.measure is not None:
        measure = asked_measure(archive.monitor, question.measure)

        def shows(rule: Rule) -> bool:
            fault = _stored_fault(archive, rule, run)
            return rule.expect.measure == measure or bool(fault and fault.measure == str(measure))

        found = [(rule, status) for rule, status in found if shows(rule)]
    if question.query is not None:
        query = find_query(after.judgments, question.query)
        found.sort(key=lambda pair: not matches(query, Scope.of(pair[0]).where))
    return next(iter(found), None)


def _measure(monitor: Monitor, question: Question, rule: Rule | None) -> Measure:
    if question.measure is not None:
        return asked_measure(monitor, question.measure)
    if rule:
        return rule.expect.measure
    return lead_measure(monitor) if scorable(monitor.judgments).any() else Measure(OVERLAP)


def _explain(
    monitor: Monitor,
    question: Question,
    after: Run,
    reference: _Reference,
    find_documents: FindDocuments,
) -> Explanation:
    before, measure, breach = reference.before, reference.measure, reference.breach
    if before and not comparable(before, measure):
        before = None
    diagnosis = None
    # One query's answer cannot tell a lost document from one that other queries still find.
    if after.run_id != UNSTORED or question.query is None:
        diagnosis = _diagnose(before, after, reference, reference.recent, find_documents)
        if (stated := reference.stated) and stated.cause:
            diagnosis = replace(diagnosis, cause=stated.cause, sentence=stated.reason)
        if reference.began and diagnosis.began:
            diagnosis = replace(diagnosis, began=reference.began)
        elif reference.early and diagnosis.began and not diagnosis.began.exact:
            began = _diagnose(before, after, reference, reference.early, find_documents).began
            if began and began.run_id != after.run_id:
                diagnosis = replace(diagnosis, began=began)
    if question.query is not None:
        shown = [find_query(after.judgments, question.query).id]
    else:
        shown = [query.query_id for query in diagnosis.queries] if diagnosis else []
    return Explanation(
        monitor=monitor.name,
        measure=measure,
        rule=breach[0] if breach else None,
        before=before,
        after=after,
        basis=reference.basis if before else "",
        diagnosis=diagnosis,
        queries=side_by_side(before, after, measure, shown[: question.worst], find_documents),
        result=evaluate(after, History(), ()),
        covers=reference.covers,
    )


def _diagnose(
    before: Run | None,
    after: Run,
    reference: _Reference,
    recent: Sequence[Run],
    find: FindDocuments,
) -> Diagnosis:
    measure, covers = reference.measure, reference.covers
    if reference.breach and reference.breach[1].verdict is Verdict.BREACH:
        expect = replace(reference.breach[0].expect, measure=measure)
        return diagnose_against(before, after, expect, covers, recent, find)
    ids = covered_queries(covers, after.judgments)
    return diagnose(before, after, measure, query_ids=ids, recent=recent, documents=find)


def _breached_rules(archive: Archive, run: RunSummary) -> list[tuple[Rule, RuleStatus]]:
    """The ranking rules that a run breached or, for the latest, that still fire, by priority."""
    verdicts = history.verdicts_at(archive.connection, archive.id, run.run_id)
    found = [
        (rule, status)
        for rule in archive.monitor.rules
        if (status := verdicts.get(archive.stored_keys[rule.key]))
        and rule.expect.measure.kind != LATENCY
        and (
            status.verdict is Verdict.BREACH
            or (status.verdict is not Verdict.PASS and _fires(archive, rule, run))
        )
    ]

    def priority(rule: Rule) -> tuple[bool, bool, int, int]:
        # A rule that has never passed has no run to show the difference.
        has_baseline = rule.key in archive.state.baselines
        fault = archive.state.faults.get(rule.key)
        newest = -(fault.further or fault.began).run_id if fault else 0
        is_quiet = not _fires(archive, rule, run)
        return not has_baseline, is_quiet, newest, SEVERITIES.index(rule.severity)

    return sorted(found, key=lambda pair: priority(pair[0]))


def _fires(archive: Archive, rule: Rule, run: RunSummary) -> bool:
    return run.run_id == archive.latest_id and is_firing(archive.state, rule)


def only_firing_monitor(connection: Connection, monitors: Sequence[Monitor]) -> str | None:
    """The name of the monitor that has a firing alert, if just one has."""
    stored = monitor_rows.find_all(connection)
    names = [m.name for m in monitors if m.name in stored and stored[m.name].state.firing]
    return names[0] if len(names) == 1 else None


def _stored_baseline(
    archive: Archive, rule: Rule, fault: Fault | Firing | None, run: RunSummary
) -> Run | None:
    """The run that the rule's fault was compared with, or else the rule's last good one."""
    if fault and fault.baseline_run and (own := archive.load_if_kept(fault.baseline_run)):
        return own
    last_id = archive.state.baselines.get(rule.key)
    if run.run_id != archive.latest_id:
        key = archive.stored_keys[rule.key]
        last_id = history.last_pass(archive.connection, archive.id, key, run)
    return archive.load_if_kept(last_id) if last_id else None


def _stored_fault(archive: Archive, rule: Rule, run: RunSummary) -> Fault | Firing | None:
    """What the rule's fault was compared on, at the time of a run."""
    if run.run_id == archive.latest_id and rule.key in archive.state.faults:
        return archive.state.faults[rule.key]
    incident = _incident(archive, run, rule)
    return incident.lead if incident else None


def _stored_onset(archive: Archive, fault: Fault | Firing | None) -> Onset | None:
    if not isinstance(fault, Firing):
        return (fault.further or fault.began) if fault else None
    found = history.run_range(archive.connection, archive.id, fault.began_at, fault.began_at)
    return found and Onset(found.first, fault.began_at, exact=True)


def _incident(archive: Archive, run: RunSummary, rule: Rule | None) -> Incident | None:
    """The incident that a run is part of: the rule's or, without a rule, an outage or slowness."""
    key = archive.stored_keys[rule.key] if rule else None
    fired_by = run.started_at + timedelta(seconds=run.duration) + FIRES_WITHIN
    for incident in incidents_during(archive.connection, archive.id, run.started_at, fired_by):
        is_outage = incident.alert.labels["alertname"] == AlertName.UNAVAILABLE
        is_slow = (incident.lead.measure or "").endswith(LATENCY)
        fits = any(f.rule_key == key for f in incident.firings) if rule else is_outage or is_slow
        if fits and incident.began_at <= run.started_at:
            return incident
    return None
