"""The tables and targets of the parts that are played with `init`'s rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from benchmarks.drill.life_changes import FRESHNESS_FAULTS
from benchmarks.drill.life_scenarios import (
    EARLY,
    FILTER_NEVER_WORKED,
    JUDGED,
    LATE,
    TO_BE_TOLD,
    UNDER_FAULT,
    UNDER_THRESHOLD,
    UNJUDGED,
    LifeResults,
)
from benchmarks.drill.scenarios import Tally
from benchmarks.drill.tables import share, table
from benchmarks.drill.targets import Target, at_least, at_most, total
from monitor.text import truncate

# Two days' rates differ by about this much through luck alone.
_SAME_RATE = 0.02
_ALL = "all of these"
# These have no target, as their answers change just as those of a fault do: a loss of documents,
# and a reranker going off.
_LIKE_FAULTS = {
    (FILTER_NEVER_WORKED, UNJUDGED),
    ("an improvement is undone the next day", JUDGED),
    ("an improvement is undone the next day", UNJUDGED),
}

# By the title of a column, and then of a row.
Columns = Mapping[str, Mapping[str, Tally]]


def life_tables(lives: Sequence[LifeResults]) -> Iterator[str]:
    if rows := list(_quiet_rows(lives)):
        yield table(["Left alone", "Mode", "Ratings asked", "False alerts", "The first"], rows)
    for mode, played in _by_mode(lives).items():
        if faults := _faults(played):
            yield faults_table(f"Lives {mode}", faults)
    if any(life.stories for life in lives):
        stories = {mode: _stories(played) for mode, played in _by_mode(lives).items()}
        yield _told_table("Stories", stories)


def faults_table(title: str, columns: Columns) -> str:
    with_totals = {name: {**rows, _ALL: total(rows.values())} for name, rows in columns.items()}
    return _told_table(title, with_totals)


def life_targets(lives: Sequence[LifeResults]) -> Iterator[Target]:
    for mode, played in _by_mode(lives).items():
        if quiet := [life.quiet for life in played if life.quiet]:
            noisy = sum(bool(one.false_alerts) for one in quiet)
            yield at_most(f"At most 1 life in 10 has a false alert, {mode}", noisy, len(quiet), 0.1)
        if faults := _faults(played):
            yield from _fault_targets(faults, mode)
        for name, tally in _stories(played).items():
            yield from _story_target(name, tally, mode)


def start_targets(columns: Columns) -> Iterator[Target]:
    for mode, faults in columns.items():
        name = f"90% of real faults caught after two healthy runs, {mode}"
        tally = total(faults.values())
        yield at_least(name, tally["told"], tally["trials"], 0.9)
        yield _consistent(tally, f"after two healthy runs, {mode}")


def merged(parts: Iterable[Mapping[str, Tally]]) -> dict[str, Tally]:
    sums: dict[str, Tally] = defaultdict(Counter)
    for part in parts:
        for name, tally in part.items():
            sums[name] += tally
    return dict(sums)


def _fault_targets(faults: Columns, mode: str) -> Iterator[Target]:
    early, late = total(faults[EARLY].values()), total(faults[LATE].values())
    yield Target(
        f"Caught as often on day 50 as on day 1, to {100 * _SAME_RATE:g} points, {mode}",
        f"{late['told']} against {early['told']} of {late['trials']}",
        late["told"] >= early["told"] - _SAME_RATE * late["trials"],
    )
    standing = total(
        tally for name in (UNDER_FAULT, UNDER_THRESHOLD) for tally in faults.get(name, {}).values()
    )
    name = f"95% told anew while another alert stands, {mode}"
    yield at_least(name, standing["told"], standing["trials"], 0.95)
    name = f"90% of those with the new fault's cause, {mode}"
    yield at_least(name, standing["cause"], standing["told"], 0.9)
    yield _consistent(early + late + standing, f"in lives, {mode}")


def _consistent(tally: Tally, where: str) -> Target:
    name = f"No message contradicts itself {where}"
    return at_most(name, tally["contradictory"], tally["told"], 0)


def _story_target(name: str, tally: Tally, mode: str) -> Iterator[Target]:
    if name in TO_BE_TOLD:
        # Over days, a message with another cause is most likely about something else.
        told = tally["cause" if name in FRESHNESS_FAULTS else "told"]
        yield at_least(f"Told in 90%: {name}, {mode}", told, tally["trials"], 0.9)
    elif (name, mode) not in _LIKE_FAULTS:
        yield at_most(f"Told in at most 10%: {name}, {mode}", tally["told"], tally["trials"], 0.1)


def _by_mode(lives: Sequence[LifeResults]) -> dict[str, list[LifeResults]]:
    return {mode: [life for life in lives if life.mode == mode] for mode in (JUDGED, UNJUDGED)}


def _faults(lives: Sequence[LifeResults]) -> Columns:
    occasions = dict.fromkeys(occasion for life in lives for occasion in life.faults)
    return {one: merged(life.faults.get(one, {}) for life in lives) for one in occasions}


def _stories(lives: Sequence[LifeResults]) -> dict[str, Tally]:
    return merged(life.stories for life in lives)


def _quiet_rows(lives: Sequence[LifeResults]) -> Iterator[list[str]]:
    for life in lives:
        if life.quiet:
            alerts, asked = life.quiet
            first = (f"day {day}, {one.cause}, {one.summary}" for day, one in alerts)
            ratings = "" if asked is None else f"day {asked}"
            yield [life.life, life.mode, ratings, str(len(alerts)), truncate(next(first, ""), 120)]


def _told_table(title: str, columns: Columns) -> str:
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [
        [name, *(_told(column.get(name)) for column in columns.values())]
        for name in sorted(names, key=_ALL.__eq__)
    ]
    return table([f"{title}: told (with a right cause)", *columns], rows)


def _told(tally: Tally | None) -> str:
    if not tally:
        return ""
    cause = f" ({share(tally['cause'], tally['told'])})" if tally["cause"] else ""
    return f"{tally['told']} of {tally['trials']}{cause}"
