"""What changed between two runs, why, and how the worst queries' rankings look."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import isnan

from sqlalchemy import Connection

from monitor.analysis.archive import Archive
from monitor.analysis.baseline import best_of, breached_rules, rule_baseline
from monitor.analysis.naming import check_stored_depth, find_measure, find_query, lead_measure
from monitor.analysis.rankings import FindDocuments, SideBySide, side_by_side
from monitor.config.models import Monitor
from monitor.cycle.baselines import diagnose_breach
from monitor.diagnosis.diagnose import diagnose
from monitor.model.diagnosis import Diagnosis
from monitor.model.errors import InputError
from monitor.model.judgments import Document
from monitor.model.rule import LATENCY, Measure, Rule, RuleStatus, Verdict
from monitor.model.run import UNSTORED, History, Run, RunSummary
from monitor.slo.evaluate import evaluate
from monitor.slo.groups import Scope, matches
from monitor.slo.regression import RECENT_RUNS
from monitor.store.history import RunRange
from monitor.store.runs import read_latencies


@dataclass(frozen=True)
class Question:
    """Whatever is left out is chosen: the latest run, and a breached rule's measure and baseline.

    `query` is an id or a text. Without one, the `worst` few queries are shown.
    """

    run: int | None = None
    against: int | None = None
    query: str | None = None
    measure: str | Measure | None = None
    worst: int = 5


@dataclass(frozen=True, eq=False)
class Explanation:
    """`rule` is the one in trouble, if any. `basis` says in words why `before` was chosen.

    `diagnosis` covers the whole run, whichever `queries` are shown; a single query asked live has
    none, but has the `seconds` it took. `failures` gives the reason for each failed query.
    `slow` holds the latency rules that a stored run breaches.
    """

    monitor: str
    measure: Measure
    rule: Rule | None
    before: Run | None
    after: Run
    basis: str
    diagnosis: Diagnosis | None
    queries: tuple[SideBySide, ...]
    failures: Mapping[str, str]
    seconds: float | None = None
    slow: tuple[tuple[Rule, RuleStatus], ...] = ()


@dataclass(frozen=True)
class _Setting:
    """What a run is held against. `early` is the start of a breach older than `recent`."""

    measure: Measure
    breach: tuple[Rule, RuleStatus] | None = None
    before: Run | None = None
    basis: str = ""
    recent: Sequence[Run] = ()
    early: Sequence[Run] = ()


def explain(connection: Connection, monitor: Monitor, question: Question) -> Explanation:
    """Explains a stored run. Raises InputError if the question names what is not there."""
    archive = Archive(connection, monitor)
    run = archive.run(question.run)
    *recent, after = archive.snapshots(archive.recent(RECENT_RUNS + 1, run.run_id))
    if question.query in monitor.judgments.positions.keys() - after.judgments.positions.keys():
        raise InputError(f"run {run.run_id} did not ask {question.query!r}; --live asks it now")
    setting = _setting(archive, question, run, after, recent)
    check_stored_depth(monitor, setting.measure)
    if setting.measure.stage not in after.answers:
        raise InputError(f"run {run.run_id} has no stage named {setting.measure.stage!r}")
    found = _explain(monitor, question, after, setting, archive.documents)
    return replace(found, slow=_slow(archive, after))


def _slow(archive: Archive, run: Run) -> tuple[tuple[Rule, RuleStatus], ...]:
    rules = [rule for rule in archive.monitor.rules if rule.expect.measure.kind == LATENCY]
    if not rules:
        return ()
    timed = replace(run, latencies=read_latencies(archive.connection, archive.id, run.run_id))
    judged = evaluate(timed, History(), rules).rules
    return tuple((rule, status) for rule, status in judged if status.verdict is Verdict.BREACH)


def explain_live(
    archive: Archive | None,
    monitor: Monitor,
    question: Question,
    after: Run,
) -> Explanation:
    """Explains answers that were just asked for, against the stored runs if there are any."""
    setting = _Setting(_measure(monitor, question, None))
    if archive:
        recent = list(archive.snapshots(archive.recent(RECENT_RUNS)))
        setting = _setting(archive, question, archive.run(), after, recent)
        check_stored_depth(monitor, setting.measure)

    def find_documents(doc_ids: Iterable[str]) -> Mapping[str, Document]:
        return {**(archive.documents(doc_ids) if archive else {}), **after.documents}

    found = _explain(monitor, question, after, setting, find_documents)
    if question.query is None or found.failures:
        return found
    seconds = float(after.latencies[setting.measure.stage][0])
    return replace(found, seconds=None if isnan(seconds) else seconds)


def _setting(
    archive: Archive, question: Question, run: RunSummary, after: Run, recent: list[Run]
) -> _Setting:
    breach = _breach(archive, question, run, after)
    measure = _measure(archive.monitor, question, breach[0] if breach else None)
    setting = _Setting(measure, breach, recent=recent)
    if question.against is not None:
        return replace(setting, before=archive.snapshot(question.against))
    if breach:
        before = rule_baseline(archive, breach[0], run)
        # A stored breach with no good run is explained by itself, as its alert was.
        if before or after.run_id != UNSTORED:
            basis, early = f"the baseline of {breach[0].name}", _early(archive, before, recent)
            return replace(setting, before=before, basis=basis, early=early)
    basis = f"the best of the {len(recent)} runs before it" if len(recent) > 1 else ""
    return replace(setting, before=best_of(recent, after, measure), basis=basis)


def _early(archive: Archive, before: Run | None, recent: list[Run]) -> list[Run]:
    if not before or not recent or recent[0].run_id <= before.run_id:
        return []
    following = archive.runs_in(RunRange(before.run_id, recent[0].run_id))
    return list(archive.snapshots(list(islice(following, RECENT_RUNS))))


def _breach(
    archive: Archive, question: Question, run: RunSummary, after: Run
) -> tuple[Rule, RuleStatus] | None:
    found = breached_rules(archive, run)
    if question.measure is not None:
        measure = find_measure(archive.monitor, question.measure)
        found = [(rule, status) for rule, status in found if rule.expect.measure == measure]
    if question.query is not None:
        query = find_query(after.judgments, question.query)
        found.sort(key=lambda pair: not matches(query, Scope.of(pair[0]).where))
    return next(iter(found), None)


def _measure(monitor: Monitor, question: Question, rule: Rule | None) -> Measure:
    if question.measure is not None:
        return find_measure(monitor, question.measure)
    return rule.expect.measure if rule else lead_measure(monitor)


def _explain(
    monitor: Monitor,
    question: Question,
    after: Run,
    setting: _Setting,
    find_documents: FindDocuments,
) -> Explanation:
    before, measure, breach = setting.before, setting.measure, setting.breach
    if before and measure.stage not in before.answers:
        before = None
    diagnosis = None
    # One query's answer cannot tell a lost document from one that other queries still find.
    if after.run_id != UNSTORED or question.query is None:
        diagnosis = _diagnose(before, after, setting, setting.recent)
        if setting.early and diagnosis.began and not diagnosis.began.exact:
            began = _diagnose(before, after, setting, setting.early).began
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
        basis=setting.basis if before else "",
        diagnosis=diagnosis,
        queries=side_by_side(before, after, measure, shown[: question.worst], find_documents),
        failures=evaluate(after, History(), ()).failures,
    )


def _diagnose(
    before: Run | None, after: Run, setting: _Setting, recent: Sequence[Run]
) -> Diagnosis:
    if setting.breach and setting.breach[1].verdict is Verdict.BREACH:
        return diagnose_breach(after, *setting.breach, before, recent)
    return diagnose(before, after, setting.measure, recent=recent)
