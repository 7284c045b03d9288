"""A sample of a log's queries, by traffic, with grades from its clicks.

The events go into a temporary SQLite file, which sorts and counts them on disk, so memory does not
grow with the log. The file has no name, and is gone when the connection closes.
"""

import heapq
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby, islice
from operator import itemgetter

from monitor.judgments.values import folded
from monitor.model.errors import InputError, Problem
from monitor.onboarding.clicks import Exposure, click_grades
from monitor.onboarding.log_events import LONGEST_LIST, Event, EventKind, Log
from monitor.onboarding.personal_data import looks_personal
from monitor.onboarding.query_file import DEFAULT_SIZE, Entry, QuerySet, draw
from monitor.text import counted

MIN_COUNT = 2
_BANDS = ("head", "torso", "tail")
_PERSONAL = "with what looks like an address, phone or card number"
_ENOUGH_QUERIES = 30
# The busiest queries join the sample in showing how clicks fall with position.
_BUSIEST = 200
_DEEPEST_POSITION = 100
_MOST_DOCS = 50
_MERGED_AT_ONCE = 2_000

_CREATE = """
PRAGMA journal_mode = OFF;
CREATE TABLE events (key, spelling, kind, times, search, doc, position, application);
CREATE TABLE chosen (key PRIMARY KEY);
"""
# Empty text stands for NULL, as sqlite3 is slow to bind None.
_INSERT = "INSERT INTO events VALUES (" + "nullif(?, ''), " * 7 + "?)"
_JOIN_BY_SEARCH = f"""
CREATE TABLE searches (search PRIMARY KEY, key) WITHOUT ROWID;
INSERT INTO searches SELECT search, max(key) FROM events
    WHERE kind = {EventKind.SEARCH:d} AND search IS NOT NULL GROUP BY search;
UPDATE events SET key = (SELECT key FROM searches WHERE search = events.search) WHERE key IS NULL;
"""
_TIMES = "total(times) + count(DISTINCT CASE WHEN times IS NULL THEN search END)"
# A query's traffic is the most of these: its searches, and the times each position was shown.
_TRAFFIC = f"""
SELECT key, {_TIMES} FROM events
WHERE key IS NOT NULL AND kind IN ({EventKind.SEARCH:d}, {EventKind.SHOWN:d})
GROUP BY key, kind, coalesce(position, doc) ORDER BY key
"""
_SPELLINGS = f"""
SELECT key, coalesce(spelling, key) AS text FROM events WHERE key IN chosen
GROUP BY key, text ORDER BY {_TIMES}, text
"""
_RESULTS = f"""
SELECT key, doc, kind, position, application, {_TIMES} FROM events
WHERE key IN chosen AND position <= {_DEEPEST_POSITION}
GROUP BY key, doc, kind, position, application ORDER BY key, doc
"""


@dataclass
class _Census:
    """Counts of a log's queries. `kept` counts those that may be sampled, by their traffic."""

    searches: float = 0
    distinct: int = 0
    rare: int = 0
    personal: int = 0
    kept: Counter[float] = field(default_factory=Counter)

    def bands(self) -> dict[float, str]:
        """Head, torso and tail each have about a third of the traffic. Equals share a band."""
        total, above, bands = sum(times * n for times, n in self.kept.items()), 0.0, {}
        for times in sorted(self.kept, reverse=True):
            is_rarest = times <= 1 or (above > 0 and times == min(self.kept))
            bands[times] = _BANDS[-1 if is_rarest else int(len(_BANDS) * above / total)]
            above += times * self.kept[times]
        return bands


def sample_log(
    log: Log,
    size: int | None = None,
    *,
    seed: int = 0,
    min_count: int | None = None,
    keep_personal: bool = False,
) -> QuerySet:
    """A plain list is taken whole, but for what the arguments ask."""
    if is_list := log.is_plain_list():
        size, min_count, keep_personal = size or LONGEST_LIST, min_count or 1, True
    size, min_count, census = size or DEFAULT_SIZE, min_count or MIN_COUNT, _Census()
    try:
        with closing(sqlite3.connect("")) as connection:
            events = _StoredEvents(connection, log.events())
            kept = _kept(events.traffic(), census, min_count, keep_personal, log.uncounted)
            chosen, busiest = _sample(kept, size, seed)
            notes = _notes(log, census, size, min_count)
            if not chosen:
                raise InputError(Problem("; ".join(notes) or "the file holds no queries", log.path))
            spellings, grades = events.look_up(busiest | chosen)
    except sqlite3.OperationalError as error:
        message = f"cannot sort the log on disk ({error}); set TMPDIR to a folder with room for it"
        raise InputError(Problem(message, log.path)) from None

    bands, by_traffic = census.bands(), sorted(chosen, key=lambda key: (-chosen[key], key))
    entries = [
        Entry(
            spellings[key], grades.get(key, {}), {} if is_list else {"traffic": bands[chosen[key]]}
        )
        for key in by_traffic
    ]
    if is_list:
        if personal := sum(map(looks_personal, chosen)):
            notes.append(f"the list holds {counted(personal, 'query')} {_PERSONAL}")
        return QuerySet(
            entries, "clicks", f"{counted(len(entries), 'query')} of a plain list", notes
        )
    if events.has_clicks and not any(entry.grades for entry in entries):
        notes.append("there are no grades, as the clicks are too few or have no positions")
    summary = (
        f"{len(entries):,} of {counted(census.distinct, 'query')}, sampled by traffic from "
        f"{counted(round(census.searches), 'search', 'searches')}"
    )
    return QuerySet(entries, "clicks", summary, notes)


def _kept(
    traffic: Iterable[tuple[str, float]],
    census: _Census,
    min_count: int,
    keep_personal: bool,
    uncounted: set[str],
) -> Iterator[tuple[str, float]]:
    for key, times in traffic:
        census.distinct += 1
        census.searches += times
        if not keep_personal and looks_personal(key):
            census.personal += 1
        elif times < min_count and key not in uncounted:
            census.rare += 1
        else:
            census.kept[times] += 1
            yield key, times


def _sample(
    traffic: Iterable[tuple[str, float]], size: int, seed: int
) -> tuple[dict[str, float], dict[str, float]]:
    """A sample in proportion to traffic (Efraimidis and Spirakis), and the busiest queries."""
    busiest: list[tuple[float, str]] = []

    def noting_the_busiest() -> Iterator[tuple[str, float]]:
        for key, times in traffic:
            (heapq.heappush if len(busiest) < _BUSIEST else heapq.heappushpop)(
                busiest, (times, key)
            )
            yield key, times

    chosen = heapq.nlargest(
        size, noting_the_busiest(), key=lambda query: math.log(draw(seed, query[0])) / query[1]
    )
    return dict(chosen), {key: times for times, key in busiest}


def _notes(log: Log, census: _Census, size: int, min_count: int) -> list[str]:
    seen = "only once" if min_count == 2 else f"fewer than {min_count} times"
    left_out = {
        f"seen {seen}": census.rare,
        _PERSONAL: census.personal,
        "too long to be a search": log.too_long,
    }
    notes = [f"left out {counted(n, 'query')} {why}" for why, n in left_out.items() if n]
    if log.uncounted:
        notes.append(f"the count is blank for {counted(len(log.uncounted), 'query')}, taken as 1")
    kept = census.kept.total()
    if kept < min(size, _ENOUGH_QUERIES) and census.rare:
        notes.append(
            f"that leaves {counted(kept, 'query')}. Where few repeat, as in a chat log, set "
            "--min-count 1, and read the result for personal data"
        )
    return notes


def _merged(events: Iterable[Event]) -> Iterator[tuple[Event, int]]:
    """Events with how often each came. A log repeats itself, so far fewer are left to store."""
    remaining = iter(events)
    while batch := Counter(islice(remaining, _MERGED_AT_ONCE)):
        yield from batch.items()


class _StoredEvents:
    """A log's events in a database. A query's key is its text without case and spacing."""

    def __init__(self, connection: sqlite3.Connection, events: Iterable[Event]) -> None:
        self._connection = connection
        self._first_positions: dict[str, int] = {}
        self._lack_queries = self.has_clicks = False
        connection.executescript(_CREATE)
        connection.executemany(_INSERT, self._rows(events))
        if self._lack_queries:
            connection.executescript(_JOIN_BY_SEARCH)

    def _rows(self, events: Iterable[Event]) -> Iterator[tuple[object, ...]]:
        last = key = spelling = ""
        for (kind, query, times, search, doc, position, application), repeats in _merged(events):
            if query != last:
                last, key, spaced = query, folded(query), " ".join(query.split())
                spelling = "" if spaced == key else spaced
            if kind is not EventKind.SEARCH:
                self._lack_queries |= not key
                self.has_clicks |= kind is EventKind.CLICK
                if position == 0:
                    self._first_positions[application] = 0
            if times is None and search is None:
                times = 1
            if key or search:
                total = "" if times is None else times * repeats
                place = "" if position is None else position
                yield key, spelling, int(kind), total, search or "", doc or "", place, application

    def traffic(self) -> Iterator[tuple[str, float]]:
        for _, counts in groupby(self._connection.execute(_TRAFFIC), itemgetter(0)):
            yield max(counts)

    def look_up(
        self, traffic: dict[str, float]
    ) -> tuple[dict[str, str], dict[str, dict[str, int]]]:
        """These queries' most usual spellings, and their grades."""
        self._connection.executemany("INSERT INTO chosen VALUES (?)", zip(traffic))
        spellings = dict(self._connection.execute(_SPELLINGS))
        return spellings, self._grades(traffic) if self.has_clicks else {}

    def _grades(self, traffic: dict[str, float]) -> dict[str, dict[str, int]]:
        """The grades of the queries that have a relevant result, best first."""
        pairs: list[tuple[str, str]] = []
        kinds = f"{EventKind.SHOWN:d}, {EventKind.LISTED:d}"
        any_shown = f"SELECT 1 FROM events WHERE kind IN ({kinds}) LIMIT 1"
        only_clicked = not self._connection.execute(any_shown).fetchone()

        def exposures() -> Iterator[Exposure]:
            for key, rows in groupby(self._connection.execute(_RESULTS), itemgetter(0)):
                results = (self._result(doc, its) for doc, its in groupby(rows, itemgetter(1)))
                for result in heapq.nlargest(_MOST_DOCS, results, key=_Result.evidence):
                    yield from result.exposures(len(pairs), traffic[key])
                    pairs.append((key, result.doc))

        found = click_grades(exposures(), only_clicked=only_clicked).tolist()
        grades: dict[str, dict[str, int]] = defaultdict(dict)
        graded = [(grade, *pair) for grade, pair in zip(found, pairs, strict=True) if grade >= 0]
        for grade, key, doc in sorted(graded, key=itemgetter(0), reverse=True):
            if grade or key in grades:
                grades[key][doc] = int(grade)
        return grades

    def _result(self, doc: str, rows: Iterable[tuple[str, str, int, int, str, float]]) -> "_Result":
        result = _Result(doc, defaultdict(Counter))
        for _, _, kind, position, application, times in rows:
            first = 1 if kind == EventKind.LISTED else self._first_positions.get(application, 1)
            result.times[kind][position - first] += round(times)
        return result


@dataclass(frozen=True)
class _Result:
    """One document in one query's results: the times of each kind of event at each position."""

    doc: str
    times: defaultdict[int, Counter[int]]

    def evidence(self) -> tuple[int, int]:
        return self.times[EventKind.CLICK].total(), sum(map(Counter.total, self.times.values()))

    def exposures(self, number: int, searches: float) -> Iterator[Exposure]:
        clicks, shown = (
            self.times[EventKind.CLICK],
            self.times[EventKind.SHOWN] or self.times[EventKind.LISTED],
        )
        for position in sorted(shown.keys() | clicks.keys()):
            # With clicks alone, every search is taken to have shown it where it was clicked.
            times = (
                shown[position] if shown else searches * clicks[position] / (clicks.total() or 1)
            )
            yield Exposure(number, position, max(times, clicks[position]), clicks[position])
