"""A monitor's stages, and the measures that they must be deep enough for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from monitor.config.env import Unset, holds_unset
from monitor.config.node import Node, read_kind
from monitor.config.sections import DEEPEST, MonitorSection, StageSection
from monitor.model.judgments import Judgments
from monitor.model.measure import COVERAGE, FINAL, FORBIDDEN, TOP_SCORE, TOTAL, WORDS, Measure
from monitor.replay import Stage
from monitor.retrievers.base import RetrieverSettings
from monitor.retrievers.flags import Flag
from monitor.retrievers.kinds import RETRIEVERS
from monitor.retrievers.reading import DerivedSettings
from monitor.retrievers.replies import valid_expression
from monitor.scoring.measures import check_flag_name
from monitor.text import closest, did_you_mean, format_duration

MOST_STAGES = 20
_STAGE_NAME = re.compile(r"[A-Za-z][\w-]{0,49}", re.ASCII)
_MOST_FLAGS = 50
# The path that each of these measures is read from, and an example.
_PATHS = {TOP_SCORE: ("score", "_score"), TOTAL: ("total", "hits.total.value")}


class _StageEntry(NamedTuple):
    node: Node
    settings: RetrieverSettings | DerivedSettings | None
    depth: int


class Pipeline:
    """A monitor's stages as the config gives them. A faulty one keeps its name, for rules."""

    def __init__(self, monitor: Node, depth: int, flags: Mapping[str, str]) -> None:
        self._depth = depth
        self.flags, self._flags_node = flags, monitor["flags"]
        self._entries: dict[str, _StageEntry] = {}
        nodes = _stage_nodes(monitor)
        self._last = next(reversed(nodes), FINAL)
        for name, node in nodes.items():
            entry = _StageEntry(node, self._read_settings(node), self._read_depth(node))
            self._entries[FINAL if name == self._last else name] = entry

    def _read_settings(self, node: Node) -> RetrieverSettings | DerivedSettings | None:
        source = node["from"]
        if not source.given:
            return read_kind(node, RETRIEVERS, also=("depth",))
        if not self._entries:
            source.error("`from` names an earlier stage, and none comes before this one")
        elif isinstance(source.value, str) and source.value not in self._entries:
            source.error(
                f"`from` names no earlier stage; {did_you_mean(source.value, self._entries)}"
            )
        return node.read(DerivedSettings, also=("depth",))

    def _read_depth(self, node: Node) -> int:
        section = replace(node, value={"depth": node["depth"].value}).read(StageSection)
        return (section and section.depth) or self._depth

    def place(self, measure: Measure, *, any_rank: bool = False) -> Measure:
        """The measure at its stage, cut at that stage's depth unless it has a cut of its own."""
        stage = FINAL if measure.stage == self._last else measure.stage
        if stage != FINAL and self._entries and stage not in self._entries:
            names = [name or self._last for name in self._entries]
            fix = (
                did_you_mean(stage, names)
                if self._last
                else "it has one retriever, so drop the prefix"
            )
            raise ValueError(f"this monitor has no stage named `{stage}`; {fix}")
        key, example = _PATHS.get(measure.kind, ("", ""))
        if key and not self.reads(key, stage):
            raise ValueError(f"{measure} needs the retriever's `{key}`, as in `{key}: {example}`")
        if any_rank or not measure.takes_k:
            return measure._replace(stage=stage)
        k = measure.k or (self._entries[stage].depth if self._entries else self._depth)
        if k > DEEPEST:
            raise ValueError(f"{measure} is too deep; the limit is {DEEPEST:,} results")
        return Measure(measure.kind, k, stage)

    def check(self, judgments: Judgments | None, deadline: timedelta) -> None:
        """Reports the retrievers' errors that show without sending a request."""
        for entry in self._entries.values():
            if isinstance(entry.settings, RetrieverSettings):
                _check_retriever(entry.node, entry.settings, judgments, deadline)

    def check_flags(self, judgments: Judgments | None) -> None:
        if len(self.flags) > _MOST_FLAGS:
            self._flags_node.error(
                f"there are {len(self.flags):,} flags; the limit is {_MOST_FLAGS}"
            )
            return
        for name, expression in self.flags.items():
            with self._flags_node[name].reporting():
                check_flag_name(name)
                flag = Flag(name, valid_expression(expression))
                flag.check()
                named = flag.query_fields
                known = (
                    {field for query in judgments.queries for field in query.fields}
                    if judgments
                    else named
                )
                for field in sorted(named - known):
                    raise ValueError(
                        f"no query has the field `{field}`; {did_you_mean(field, known)}"
                    )

    def has_text(self, stage: str = FINAL) -> bool:
        return self.reads("text", stage)

    def reads(self, key: str, stage: str) -> bool:
        """Whether the stage has this path, such as `text`. A faulty stage is taken to."""
        settings = self._entries[stage].settings if stage in self._entries else None
        if isinstance(settings, DerivedSettings) and key not in settings.model_fields_set:
            earlier = list(self._entries)[: list(self._entries).index(stage)]
            return settings.source not in earlier or self.reads(key, settings.source)
        return settings is None or bool(getattr(settings, key))

    def check_text(self, judgments: Judgments, measures: Iterable[Measure]) -> None:
        """Reports each stage that is measured by its text, and does not say where that is."""
        reasons = {}
        for measure in measures:
            if judgments.by_text and measure.needs_judgments:
                reasons[measure.stage] = "the judgments give passages, which are matched with"
            elif measure.kind in (COVERAGE, WORDS):
                reasons[measure.stage] = f"{measure} is measured on"
            elif measure.kind == FORBIDDEN and judgments.forbidden_text:
                reasons[measure.stage] = "`forbidden_text` is looked for in"
        fix = "set `text` to its path inside a hit, as in `text: content`"
        for stage, reason in reasons.items():
            if not self.has_text(stage):
                self._entries[stage].node.error(f"{reason} the hits' text; {fix}")
        if judgments.passages and not reasons and not self.has_text():
            self._entries[FINAL].node.warn(
                f"the passages are not used without the hits' text; {fix}"
            )

    def stages(self) -> tuple[Stage, ...]:
        """The stages that could be read, at the depths that the config gives."""
        return tuple(
            Stage(name, entry.settings, entry.depth)
            for name, entry in self._entries.items()
            if entry.settings is not None
        )


def _check_retriever(
    node: Node, settings: RetrieverSettings, judgments: Judgments | None, deadline: timedelta
) -> None:
    # The checks need the whole request: its URL, and any key left out for an unset variable.
    left_out = node.without(*settings.model_fields_set).value
    if not isinstance(node["url"].value, Unset) and not holds_unset(left_out):
        for fault in settings.check(judgments):
            node.error(fault)
    queries = len(judgments.queries) if judgments else 0
    if settings.rate and (in_time := int(settings.rate * deadline.total_seconds()) + 1) < queries:
        node["rate"].warn(
            f"at this `rate`, only {in_time:,} of the {queries:,} queries go out before the "
            f"deadline of {format_duration(deadline)}, and the rest fail; raise `rate` or `every`"
        )


def _stage_nodes(monitor: Node) -> dict[str, Node]:
    retriever, stages = monitor["retriever"], monitor["stages"]
    if not stages.given:
        # A misspelt key has a message of its own.
        unknown = monitor.value.keys() - MonitorSection.model_fields
        misspelt = any(closest(key, ("retriever", "stages")) for key in unknown)
        if not retriever.given and not misspelt:
            retriever.error("add a `retriever`, or `stages` for a pipeline of several")
        return {FINAL: retriever} if retriever.given else {}
    if retriever.given:
        stages.error("give either `retriever` or `stages`; make the retriever the last stage")
    if not isinstance(stages.value, dict) or not 0 < len(stages.value) <= MOST_STAGES:
        stages.error(
            f"`stages` must map 1 to {MOST_STAGES} names to retrievers, as `name: {{...}}`"
        )
        return {}
    for name in stages.value:
        if not _STAGE_NAME.fullmatch(name):
            stages[name].error(
                "a stage's name starts with a letter, and takes up to 50 letters, digits, - and _"
            )
    return {str(name): stages[name] for name in stages.value}
