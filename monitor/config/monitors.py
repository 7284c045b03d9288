"""A monitor's section and its rules, with every default applied."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, timedelta
from itertools import islice, pairwise
from pathlib import Path

from cronsim import CronSim

from monitor.config.models import BrokenMonitor, Monitor
from monitor.config.node import Node
from monitor.config.sections import Labelled, MonitorSection, RuleFile, RuleSection
from monitor.config.sources import SourceReader
from monitor.config.stages import Pipeline
from monitor.files.shipped import shipped_folder
from monitor.judgments.load import UNJUDGED
from monitor.judgments.parsed import Origin
from monitor.live_sources import LiveJudgments
from monitor.model.alert import AlertPolicy
from monitor.model.judgments import Judgments
from monitor.model.measure import COVERAGE, FORBIDDEN, Measure
from monitor.model.rule import Objective, Rule, Statistic
from monitor.model.schedule import EPOCH, Cron, Every, Schedule
from monitor.model.spot_check import SpotPlan
from monitor.scoring.measures import parse_measure
from monitor.settings import beside
from monitor.slo.feasibility import selection_problem
from monitor.slo.language import default_name, parse_expectation
from monitor.text import did_you_mean

_SHORTEST_INTERVAL = timedelta(milliseconds=100)
_PRECISIONS = ("precision", "capped_precision")
_MOST_RULES = 1000
_DEFAULT_COUNT = "results@10"
_DEFAULT_COVERAGE = "coverage@5"


def read_monitor(
    node: Node, shared: AlertPolicy, sources: SourceReader
) -> Monitor | BrokenMonitor | None:
    """A monitor's errors are its own, unless it has no name to go by."""
    own = replace(node, findings=node.findings.for_part())
    section = own.read_with_defaults(MonitorSection, name="unnamed", judgments=None)
    monitor = None
    if section:
        policy = replace(
            with_labels(shared, section),
            fire_after=section.fire_after,
            clear_after=section.clear_after,
            max_failed=section.max_failed,
        )
        monitor = _read_monitor(own, section, policy, sources)
        if own.findings.errors and section.name == str(node["name"].value).strip():
            problems, previous = tuple(own.findings.errors), section.previous_names
            return BrokenMonitor(section.name, problems, policy, previous_names=previous)
    node.findings.errors += own.findings.errors
    return monitor


def _read_monitor(
    node: Node, section: MonitorSection, policy: AlertPolicy, sources: SourceReader
) -> Monitor | None:
    schedule = _schedule(node, section)
    pipeline = Pipeline(node, section.depth, section.flags)
    loaded, live = sources.read(node) or (None, None)
    # What a live source holds is not known yet, so rules cannot be checked against it.
    known = loaded.judgments if loaded and not (live and live.judgment_sources) else None
    pipeline.check_flags(known)
    placed = _read_rules(node, pipeline, policy, known, _judged_by(known, pipeline, live))
    rules = tuple(rule for rule, _ in placed)
    names = section.measures
    if not node["measures"].given and "passages" in _judged_by(known, pipeline):
        names = (_DEFAULT_COVERAGE, *names)
    elif not node["measures"].given and known and not _has_labels(known) and _watch_answers(rules):
        names = (_DEFAULT_COUNT,)
    measures = _measures(node["measures"], names, pipeline, rules, known)
    if loaded is None:
        return None
    if any(measure.needs_judgments for measure in measures):
        node.findings.warnings += loaded.notes
    else:
        node.findings.warnings += [n for n in loaded.notes if UNJUDGED not in n.message]
    if section.judge and not pipeline.has_text():
        node["judge"].warn("the model needs something to read; set the retriever's `text`")
    deadline = section.deadline or _default_deadline(schedule)
    pipeline.check(known, deadline)
    pipeline.check_text(loaded.judgments, measures)
    monitor = Monitor(
        name=section.name,
        schedule=schedule,
        judgments=loaded.judgments,
        stages=pipeline.stages(),
        measures=measures,
        flags=section.flags,
        rules=rules,
        policy=policy,
        spot_check=_spot_check(node, section, schedule),
        recheck=section.recheck,
        deadline=deadline,
        live=live and replace(live, reads_text=pipeline.has_text()),
        previous_names=tuple(name for name in section.previous_names if name != section.name),
        file=node.path,
        position=int(node.location[-1]),
        judgment_files=tuple(loaded.files),
        origins=loaded.origins | {Origin.MODEL} if section.judge else loaded.origins,
        judge=section.judge,
        judgments_format=loaded.format,
        rule_places={rule.key: (place.path, place.line) for rule, place in placed},
    )
    # After an error a stage may be missing, and the monitor is refused anyway.
    return monitor if node.findings.errors else monitor.deepened(measures)


def with_labels(policy: AlertPolicy, section: Labelled) -> AlertPolicy:
    """The policy with this section's labels and runbook, which override its own."""
    labels, runbook = {**policy.labels, **section.labels}, section.runbook or policy.runbook
    return replace(policy, labels=labels, runbook=runbook)


def _watch_answers(rules: tuple[Rule, ...]) -> bool:
    """Whether a rule can judge answers without judgments. If none can, no run may pass."""
    measures = (rule.expect.measure for rule in rules)
    return any(not (measure.needs_judgments or measure.is_about_requests) for measure in measures)


def _schedule(node: Node, section: MonitorSection) -> Schedule:
    if node["every"].given and node["cron"].given:
        node["cron"].error("give either `every` or `cron`, not both")
    if node["timezone"].given and not node["cron"].given:
        node["timezone"].error("`timezone` applies only to `cron`; remove it, or use `cron`")
    if section.every < _SHORTEST_INTERVAL:
        node["every"].error("`every` must be at least 100ms")
    return Cron(section.cron, section.timezone or UTC) if section.cron else Every(section.every)


def _spot_check(node: Node, section: MonitorSection, schedule: Schedule) -> SpotPlan | None:
    if (spot := section.spot_check) is None:
        return None
    if spot.every < _SHORTEST_INTERVAL:
        node["spot_check"]["every"].error("`every` must be at least 100ms")
    elif isinstance(schedule, Every) and spot.every >= schedule.interval:
        node["spot_check"].error(
            "spot checks go between runs, so the monitor's `every` must be longer than theirs; "
            "give it one such as `every: 1h`"
        )
    return SpotPlan(Every(spot.every), spot.queries)


def _default_deadline(schedule: Schedule) -> timedelta:
    if isinstance(schedule, Every):
        return max(schedule.interval, timedelta(minutes=1))
    slots = islice(CronSim(schedule.expression, EPOCH), 24)
    shortest_gap = min(later - earlier for earlier, later in pairwise(slots))
    return min(max(shortest_gap, timedelta(minutes=5)), timedelta(days=1))


def _judged_by(
    judgments: Judgments | None, pipeline: Pipeline, live: LiveJudgments | None = None
) -> set[str]:
    """Which kinds of judgment score a monitor. Rules for ids also work on a set not yet known."""
    if live and any(one.match == "text" for one in live.sources):
        return {"passages"}
    if not judgments or not judgments.passages:
        return {"ids"}
    if not any(map(judgments.relevant, judgments.query_ids)):
        return {"passages"}
    return {"ids", "passages"} if judgments.by_text or pipeline.has_text() else {"ids"}


def _has_labels(judgments: Judgments) -> bool:
    return bool(judgments.passages) or any(judgments.grades.values())


def _measures(
    node: Node,
    names: tuple[str, ...],
    pipeline: Pipeline,
    rules: tuple[Rule, ...],
    judgments: Judgments | None,
) -> tuple[Measure, ...]:
    named = []
    for position, name in enumerate(names):
        with node[position].reporting():
            measure = pipeline.place(parse_measure(name, pipeline.flags))
            if measure.kind == COVERAGE and judgments and not judgments.passages:
                raise ValueError("coverage needs `passages` or `contains`, which no query has")
            named.append(measure)
    named += [rule.expect.measure for rule in rules if rule.expect.measure.is_scored]
    flags = [*pipeline.flags, *([FORBIDDEN] if judgments and judgments.lists_forbidden else [])]
    kinds = {measure.kind for measure in named}
    named += [pipeline.place(Measure(flag)) for flag in flags if flag not in kinds]
    # No message gives a precision without its recall.
    recalls = [m._replace(kind="recall") for m in named if m.kind in _PRECISIONS]
    if not names and not named:
        node.error("`measures` is empty; name one, or remove the key for the defaults")
    return tuple(dict.fromkeys(named + recalls))


def _read_rules(
    monitor: Node,
    pipeline: Pipeline,
    policy: AlertPolicy,
    judgments: Judgments | None,
    judged_by: set[str],
) -> list[tuple[Rule, Node]]:
    """Each rule, and where it was written."""
    by_key: dict[str, tuple[Rule, Node]] = {}
    for node in _rule_nodes(monitor):
        with node.reporting():
            rule = _read_rule(node, pipeline, policy, judged_by)
            if rule is None:
                continue
            if rule.key in by_key:
                _, earlier = by_key[rule.key]
                raise ValueError(
                    f"the {rule.severity} rule at {earlier.path}:{earlier.line} is also "
                    f"named `{rule.name}`; give one of them another `name` or `severity`"
                )
            if judgments and (problem := selection_problem(rule, judgments)):
                raise ValueError(problem)
            by_key[rule.key] = rule, node
    return list(by_key.values())


def _rule_nodes(monitor: Node) -> Iterator[Node]:
    yield from monitor["rules"].items(_MOST_RULES)
    for entry in monitor["rule_files"].one_or_more():
        nodes: list[Node] = []
        with entry.reporting():
            nodes = _rules_in_file(Node.open(_rule_file(entry), entry.findings))
        yield from nodes


def _rule_file(entry: Node) -> Path:
    if not isinstance(entry.value, str):
        raise ValueError("`rule_files` takes paths of files and names of packs")
    path = beside(entry.folder, entry.value)
    if not entry.value.replace("-", "_").isidentifier() or path.is_file():
        return path
    packs = {pack.stem: pack for pack in sorted(shipped_folder("rules").glob("*.yaml"))}
    if entry.value not in packs:
        raise ValueError(
            f"no file or pack is named `{entry.value}`; {did_you_mean(entry.value, packs)}"
        )
    return packs[entry.value]


def _rules_in_file(top: Node) -> list[Node]:
    if not top.given:
        top.error("the file is empty; write a list of rules in it")
    if not isinstance(top.value, dict):
        return top.items(_MOST_RULES)
    top.read(RuleFile)
    return top["rules"].items(_MOST_RULES)


def _read_rule(
    node: Node, pipeline: Pipeline, policy: AlertPolicy, judged_by: set[str]
) -> Rule | None:
    if isinstance(node.value, str):
        node = replace(node, value={"expect": node.value})
    elif not isinstance(node.value, dict):
        raise ValueError("write a rule such as `precision@3 >= 0.9`, or a mapping with `expect`")
    faults = len(node.findings.errors)
    section = node.read_with_defaults(RuleSection)
    if section is None or (section.only_with and section.only_with not in judged_by):
        return None
    objective = _objective(node, section)
    expect = None
    with node["expect"].reporting():
        typed = parse_expectation(section.expect, pipeline.flags)
        expect = replace(typed, measure=pipeline.place(typed.measure, any_rank=typed.is_never))
    if expect is None or len(node.findings.errors) > faults:
        return None
    if section.by and expect.statistic is Statistic.STAYS_FRESH:
        node["by"].error("stays_fresh watches the whole index; remove `by`, or use `where`")
    return Rule(
        name=section.name or default_name(expect, section.by, section.where),
        expect=expect,
        severity=section.severity or expect.default_severity,
        by=section.by,
        where=section.where,
        fire_after=section.fire_after or (1 if expect.is_never else policy.fire_after),
        clear_after=section.clear_after or policy.clear_after,
        labels={**policy.labels, **section.labels},
        runbook=section.runbook or policy.runbook,
        objective=objective,
    )


def _objective(node: Node, section: RuleSection) -> Objective | None:
    if node["window"].given and not node["objective"].given:
        node["window"].error("`window` is the period of an objective; add `objective: 99%`")
    if section.objective in (0, 1):
        node["objective"].error("`objective` must lie between 0% and 100%, such as 99%")
    return Objective(section.objective, section.window) if section.objective else None
