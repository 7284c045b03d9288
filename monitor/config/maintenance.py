"""Maintenance windows."""

from datetime import UTC, datetime, timedelta, tzinfo

from monitor.config.matching import LabelValues, check_match
from monitor.config.node import Node
from monitor.config.sections import WindowSection
from monitor.config.wording import suggest
from monitor.model.schedule import Cron, Window

_MOST_WINDOWS = 1000


def read_windows(node: Node, monitors: list[str], possible: LabelValues) -> tuple[Window, ...]:
    windows = []
    for item in node.items(_MOST_WINDOWS):
        section = item.read(WindowSection)
        if section is None:
            continue
        check_match(item["match"], section.match, possible)
        _check_monitors(item["monitors"], section, monitors)
        match = section.match | ({"monitor": section.monitors} if section.monitors else {})
        with item.reporting():
            windows.append(Window(*_times(section), match=match, reason=section.reason))
    return tuple(windows)


def _check_monitors(node: Node, section: WindowSection, monitors: list[str]) -> None:
    if node.value == []:
        node.error("`monitors` is empty; name some, or remove the key to cover them all")
    if section.monitors and "monitor" in section.match:
        node.error("give either `monitors` or a `match` on monitor, not both")
    for position, name in enumerate(section.monitors):
        if name not in monitors:
            node[position].error(f"no monitor is named `{name}`; {suggest(name, monitors)}")


def _times(section: WindowSection) -> tuple[datetime | Cron, timedelta]:
    zone = section.timezone or UTC
    match section.start, section.end, section.cron, section.duration:
        case None, None, str(expression), timedelta() as duration:
            return Cron(expression, zone), duration
        case datetime() as start, None, None, timedelta() as duration:
            return _in_utc(start, zone), duration
        case datetime() as start, datetime() as end, None, None:
            duration = _in_utc(end, zone) - _in_utc(start, zone)
            if duration <= timedelta(0):
                raise ValueError("`end` must come after `start`")
            return _in_utc(start, zone), duration
    raise ValueError("a window takes either `start` and `end`, or `cron` and `duration`")


def _in_utc(moment: datetime, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
