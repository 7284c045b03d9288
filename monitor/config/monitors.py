"""One monitor's section, with every default applied."""

from dataclasses import dataclass, field
from datetime import UTC, timedelta
from itertools import islice, pairwise
from pathlib import Path

from cronsim import CronSim

from monitor.config.models import Monitor
from monitor.config.node import Node
from monitor.config.rules import read_rules
from monitor.config.sections import Labelled, MonitorSection
from monitor.config.stages import Pipeline
from monitor.judgments.load import LoadedJudgments, load_judgments
from monitor.judgments.source import JudgmentSource
from monitor.model.alert import AlertPolicy
from monitor.model.rule import LATENCY, Measure, Rule
from monitor.model.schedule import EPOCH, Cron, Every, Schedule
from monitor.scoring.measures import parse_measure

_SHORTEST_INTERVAL = timedelta(milliseconds=100)
_PRECISIONS = ("precision", "capped_precision")


@dataclass
class MonitorReader:
    """Reads monitors, and keeps what `validate` tells about them. Shared judgments load once."""

    shared: Labelled
    origins: dict[str, LoadedJudgments] = field(default_factory=dict)
    rule_places: dict[tuple[str, str], tuple[Path, int]] = field(default_factory=dict)
    _by_sources: dict[str, LoadedJudgments] = field(default_factory=dict)

    def read(self, node: Node) -> Monitor | None:
        section = node.read_sound_part(MonitorSection, name="unnamed", judgments=None)
        if section is None:
            return None
        policy = AlertPolicy(
            fire_after=section.fire_after,
            clear_after=section.clear_after,
            max_failed=section.max_failed,
            labels={**self.shared.labels, **section.labels},
            runbook=section.runbook or self.shared.runbook,
        )
        schedule = _schedule(node, section)
        pipeline = Pipeline(node, section.depth)
        loaded = self._load_judgments(node["judgments"])
        placed = read_rules(node, pipeline, policy, loaded.judgments if loaded else None)
        rules = tuple(entry.rule for entry in placed)
        measures = _measures(node["measures"], section.measures, pipeline, rules)
        if loaded is None:
            return None
        deadline = section.deadline or _default_deadline(schedule)
        pipeline.check(loaded.judgments, deadline)
        self.origins[section.name] = loaded
        for entry in placed:
            self.rule_places[section.name, entry.rule.key] = entry.node.path, entry.node.line
        return Monitor(
            name=section.name,
            schedule=schedule,
            judgments=loaded.judgments,
            stages=pipeline.stages(measures),
            measures=measures,
            rules=rules,
            policy=policy,
            recheck=section.recheck,
            deadline=deadline,
            judgment_files=tuple(loaded.files),
        )

    def _load_judgments(self, node: Node) -> LoadedJudgments | None:
        read = [entry.read(JudgmentSource) for entry in node.one_or_more()]
        if node.value == []:
            node.error("`judgments` is an empty list; name at least one file")
        sources = [source for source in read if source is not None]
        if len(sources) < len(read) and not node.findings.errors:
            node.error("the judgments cannot be read until their environment variables are set")
        if not sources or len(sources) < len(read):
            return None
        key = repr(sources)
        if key not in self._by_sources:
            with node.reporting():
                loaded = self._by_sources[key] = load_judgments(sources)
                node.findings.files += loaded.files
                node.findings.warnings += loaded.notes
        return self._by_sources.get(key)


def _schedule(node: Node, section: MonitorSection) -> Schedule:
    if node["every"].given and node["cron"].given:
        node["cron"].error("give either `every` or `cron`, not both")
    if node["timezone"].given and not node["cron"].given:
        node["timezone"].error("`timezone` applies only to `cron`; remove it, or use `cron`")
    if section.every < _SHORTEST_INTERVAL:
        node["every"].error("`every` must be at least 100ms")
    return Cron(section.cron, section.timezone or UTC) if section.cron else Every(section.every)


def _default_deadline(schedule: Schedule) -> timedelta:
    if isinstance(schedule, Every):
        return max(schedule.interval, timedelta(minutes=1))
    slots = islice(CronSim(schedule.expression, EPOCH), 24)
    shortest_gap = min(later - earlier for earlier, later in pairwise(slots))
    return min(max(shortest_gap, timedelta(minutes=5)), timedelta(days=1))


def _measures(
    node: Node, names: tuple[str, ...], pipeline: Pipeline, rules: tuple[Rule, ...]
) -> tuple[Measure, ...]:
    named = []
    for position, name in enumerate(names):
        with node[position].reporting():
            named.append(pipeline.place(parse_measure(name)))
    named += [rule.expect.measure for rule in rules if rule.expect.measure.kind != LATENCY]
    # No message gives a precision without its recall.
    recalls = [m._replace(kind="recall") for m in named if m.kind in _PRECISIONS]
    if not names and not named:
        node.error("`measures` is empty; name one, or remove the key for the defaults")
    return tuple(dict.fromkeys(named + recalls))
