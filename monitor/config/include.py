"""The files that hold monitors and receivers: the config itself, and those that it includes."""

import glob
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from monitor.config.models import BrokenMonitor, Config, Monitor, Receiver
from monitor.config.monitors import read_monitor, with_labels
from monitor.config.node import Findings, Node
from monitor.config.sections import IncludedFile
from monitor.config.sources import SourceReader
from monitor.model.alert import AlertPolicy
from monitor.model.errors import InputError, Problem
from monitor.settings import beside

MOST_MONITORS = 2000
_MOST_FILES = 1000
# Every team's alerts have these labels, so a `match` on them says nothing of whose it wants.
_COMMON_LABELS = {"alertname", "severity", "rule"}


@dataclass
class MonitorFile:
    """A file as far as it could be read. `name` is its path from the config's folder."""

    name: str
    path: Path
    findings: Findings
    policy: AlertPolicy
    top: Node | None = None
    monitors: list[Monitor | BrokenMonitor] = field(default_factory=list)
    has_monitors: bool = False

    def read(self, top: Node) -> None:
        if not isinstance(top.value, dict):
            message = "an included file is a mapping with `monitors` or `alerts`"
            self.findings.errors.append(Problem(message, self.path, top.line))
        elif section := settings_of(top).read_with_defaults(IncludedFile):
            self.top, self.policy = top, with_labels(self.policy, section)
            # A syntax error or a wrong key may hide them.
            self.has_monitors = "monitors" in top.value or bool(self.findings.errors)

    def items(self, key: str, most: int) -> list[Node]:
        return self.top[key].items(most) if self.top else []

    def as_broken(self) -> BrokenMonitor:
        """It takes its first monitor's labels, by which its team's receivers may match."""
        policy = self.monitors[0].policy if self.monitors else self.policy
        return BrokenMonitor(self.name, tuple(self.findings.errors), policy, self.path)

    def scoped(self, receiver: Receiver) -> Receiver:
        """A team's receiver takes only its team's alerts, unless its `match` says whose."""
        match = receiver.route.match
        if not self.has_monitors or match.keys() - _COMMON_LABELS:
            return receiver
        names = (*(name for monitor in self.monitors for name in monitor.names), self.name)
        return receiver._replace(route=replace(receiver.route, match={**match, "monitor": names}))


def settings_of(top: Node) -> Node:
    """A file's keys. As in Compose files, those that start with x- are a place for anchors."""
    return top.without(*(key for key in top.value if key.startswith("x-")))


def include_patterns(folder: Path, typed: Iterable[str]) -> tuple[Path, ...]:
    return tuple(beside(Path(glob.escape(str(folder))), pattern) for pattern in typed)


def matching_files(patterns: Iterable[Path]) -> list[Path]:
    """Hidden files, such as an editor's locks, do not match."""
    found = (sorted(glob.glob(str(pattern))) for pattern in patterns)  # noqa: PTH207
    return [Path(path) for paths in found for path in paths if os.path.isfile(path)]  # noqa: PTH113


def open_included(
    node: Node, typed: tuple[str, ...], policy: AlertPolicy, running: Config | None
) -> list[MonitorFile]:
    """The files that `include` names, each once.

    A pattern with no match may be a mount that failed. It stands for the files that it matched in
    the `running` config, or else for itself, so that they count as broken and not as removed.
    """
    paths: dict[Path, Path] = {}
    known = running.files if running else ()
    for text, pattern in zip(typed, include_patterns(node.folder, typed), strict=True):
        found = (
            matching_files([pattern])
            or [path for path in known if path.absolute().match(str(pattern.absolute()))]
            or [beside(node.folder, text)]
        )
        paths |= {path.resolve(): path for path in found}
    paths.pop(node.path.resolve(), None)
    if len(paths) > _MOST_FILES:
        node.error(f"`include` matches {len(paths):,} files; the limit is {_MOST_FILES:,}")
        return []
    return [_open(node, path, policy) for path in paths.values()]


def _open(include: Node, path: Path, policy: AlertPolicy) -> MonitorFile:
    findings = include.findings.for_part()
    file = MonitorFile(os.path.relpath(path, include.folder), path, findings, policy)
    with replace(include, findings=findings).reporting():
        if not path.exists():
            findings.files.append(path)
            raise ValueError(
                f"no file matches `{file.name}`; bring it back, or take it out of `include`"
            )
        file.read(Node.open(path, findings))
    if file.top is None:
        # Its labels and receivers are how its team hears of the fault.
        with suppress(InputError):
            file.read(Node.open(path, findings, skip="monitors"))
    return file


def owners_first(files: list[MonitorFile], running: Config | None) -> list[MonitorFile]:
    """So that a copy of a team's file is the one in error, wherever its name sorts."""
    owners = {monitor.name: monitor.file for monitor in running.monitors} if running else {}

    def takes_a_name(file: MonitorFile) -> bool:
        names = (str(item["name"].value).strip() for item in file.items("monitors", MOST_MONITORS))
        return any(owners.get(name, file.path) != file.path for name in names)

    return sorted(files, key=takes_a_name) if owners else files


def read_monitors(files: list[MonitorFile]) -> None:
    """Fill in each file's monitors. Of two with one name, the later is an error in its file."""
    taken: dict[str, Node] = {}
    sources = SourceReader()
    for file in files:
        for item in file.items("monitors", MOST_MONITORS - sum(len(f.monitors) for f in files)):
            names, is_taken = [item["name"], *item["previous_names"].one_or_more()], False
            for name in (name for name in names if isinstance(name.value, str)):
                first = taken.setdefault(name.value.strip(), name)
                if first is not name and not any(first is own for own in names):
                    is_taken = True
                    place = "" if first.path == name.path else f" of {first.path}"
                    has = "is also" if first.location[-1] == "name" else "used to be"
                    name.error(
                        f"the monitor on line {first.line}{place} {has} named "
                        f"`{name.value.strip()}`; rename one"
                    )
            monitor = read_monitor(item, file.policy, sources)
            if monitor and not is_taken:
                file.monitors.append(monitor)
            elif isinstance(monitor, BrokenMonitor):
                file.findings.errors += monitor.problems
