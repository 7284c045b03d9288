"""The ways to read the file that `init` was given, and letting the retriever choose among them."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from monitor.files.text import MIB
from monitor.judgments.load import LoadedJudgments, load_judgments
from monitor.judgments.settings import FileSource
from monitor.judgments.source import AmbiguityError, Candidate, Columns, JudgmentSource
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments
from monitor.onboarding.discovery import Discovery
from monitor.onboarding.first_config import flow
from monitor.onboarding.log_events import Log
from monitor.onboarding.log_sample import sample_log
from monitor.onboarding.query_file import QuerySet, file_text

_MOST_READINGS = 6
_LONGEST_USUAL_QUERY = 400
# Judgments with a time or a user on each row look like a log, but are never this large.
_SURELY_A_LOG = 16 * MIB
_SIGNS_OF_A_LOG = {"time", "user", "count", "shown", "position", "action", "clicks"}


class StartingSet(NamedTuple):
    """Queries and judgments: those of the user's `source`, or those `made` from another file.

    `guess` holds the settings that the user did not give.
    """

    loaded: LoadedJudgments
    source: FileSource | None = None
    made: QuerySet | None = None
    guess: Mapping[str, Any] = {}

    @property
    def judgments(self) -> Judgments:
        return self.loaded.judgments

    @property
    def is_judged(self) -> bool:
        return any(self.judgments.grades.values()) or bool(self.judgments.passages)


@dataclass
class Readings:
    """`likely` is tried first. If it matches no reply, the `others` are, and then `unjudged`.

    `ambiguity` is the error to give if the retriever cannot tell the others apart.
    """

    likely: StartingSet | None = None
    others: list[StartingSet] = field(default_factory=list)
    unjudged: Callable[[], StartingSet] | None = None
    ambiguity: InputError | None = None

    def undecided(self, *problems: Problem) -> InputError:
        if self.ambiguity is None and not self.others:
            return InputError(*problems)
        hint = (
            "init takes these settings as options, such as --columns doc=NAME. A file of documents "
            "goes after --documents"
        )
        return InputError(*problems, *(self.ambiguity.problems if self.ambiguity else ()), hint)


def reading_of(made: QuerySet) -> StartingSet:
    name = Path("queries.csv")
    source = JudgmentSource(name, file_text(made, name).encode())
    return StartingSet(load_judgments([source]), made=made)


def read_input(
    path: Path, settings: Mapping[str, Any], size: int | None, min_count: int | None
) -> Readings:
    """A file of judgments, a list of queries or a log. `settings` are a source's, as given."""
    chosen, encoding = settings.get("columns", {}), settings.get("encoding")
    roles: set[str] = set()
    if path.is_file() and settings.keys() <= {"columns", "encoding"} and Log.takes(chosen):
        roles = Log(path, chosen, encoding).peek()

    def from_log() -> StartingSet:
        return reading_of(sample_log(Log(path, chosen, encoding), size, min_count=min_count))

    may_be_log = "query" in roles and bool(roles & _SIGNS_OF_A_LOG)
    is_log = "query" in roles and (
        bool(min_count or chosen.keys() - set(Columns._fields))
        or any(
            roles >= pair
            for pair in ({"clicks", "position"}, {"clicks", "doc"}, {"action", "time"})
        )
        or (path.stat().st_size > _SURELY_A_LOG and (may_be_log or roles == {"query"}))
    )
    readings = Readings() if is_log else _read_judgments(path, settings, may_be_log=may_be_log)
    if readings.likely and not readings.likely.is_judged and "query" in roles:
        is_log = may_be_log or bool(size) or not Log(path, chosen, encoding).is_plain_list()
    if is_log or not (readings.likely or readings.others or readings.unjudged):
        reading = from_log()
        fallback = partial(_without_grades, reading) if reading.is_judged else None
        return Readings(reading, unjudged=fallback)
    if may_be_log:
        readings.unjudged = from_log
    return readings


def _without_grades(reading: StartingSet) -> StartingSet:
    assert reading.made
    note = "the clicked ids are not those that the service returns, so clicks gave no grades"
    entries = [entry._replace(grades={}) for entry in reading.made.entries]
    return reading_of(reading.made._replace(entries=entries, notes=[*reading.made.notes, note]))


def _read_source(given: Mapping[str, Any], guess: Candidate) -> StartingSet:
    source = FileSource.model_validate({**given, **guess})
    return StartingSet(load_judgments([source.source()]), source, guess=guess)


def _are_documents(judgments: Judgments) -> bool:
    return median(len(query.text) for query in judgments.queries) > _LONGEST_USUAL_QUERY


def _by_what_matched(reading: StartingSet, found: Discovery) -> StartingSet:
    """Where the passages come back and the ids do not, the ids are of an earlier index."""
    if found.by_ids or not reading.source or not any(reading.judgments.grades.values()):
        return reading
    return _read_source(
        reading.source.model_dump(exclude_unset=True), {**reading.guess, "match": "text"}
    )


def _read_judgments(path: Path, settings: Mapping[str, Any], *, may_be_log: bool) -> Readings:
    read = partial(_read_source, {"path": path, **settings})
    readings = Readings()
    candidates: Sequence[Candidate] = ()
    try:
        readings.likely = read({})
        candidates = readings.likely.loaded.alternatives
    except AmbiguityError as error:
        readings.ambiguity, candidates = error, error.candidates
    except InputError:
        if not may_be_log:
            raise
    for guess in candidates[:_MOST_READINGS]:
        with suppress(InputError):
            if (reading := read(guess)).is_judged:
                readings.others.append(reading)
            elif readings.ambiguity and not _are_documents(reading.judgments):
                readings.unjudged = partial(StartingSet, *reading)
    if (likely := readings.likely) and not likely.is_judged and readings.others:
        # A column that was passed over holds judgments after all if the service returns its values.
        readings.likely, readings.unjudged = None, partial(StartingSet, *likely)
    if readings.ambiguity and not (readings.others or readings.unjudged or may_be_log):
        raise readings.undecided()
    return readings


async def settle(
    readings: Readings, discover: Callable[[Judgments], Awaitable[Discovery]]
) -> tuple[StartingSet, Discovery]:
    """The reading whose ids or passages the retriever returns, and what was found with it."""
    errors: list[InputError] = []

    async def attempts(*some: StartingSet) -> list[tuple[StartingSet, Discovery]]:
        found = []
        for reading in some:
            try:
                discovery = await discover(reading.judgments)
                found.append((_by_what_matched(reading, discovery), discovery))
            except InputError as error:
                errors.append(error)
        return sorted(found, key=lambda pair: -pair[1].matched)

    if readings.likely and (found := await attempts(readings.likely)):
        return found[0]
    if found := await attempts(*readings.others):
        if len(found) == 1 or found[0][1].matched > 2 * found[1][1].matched:
            return found[0]
        settings = " or ".join(flow(dict(reading.guess)) for reading, _ in found)
        raise readings.undecided(Problem(f"the service's results fit {settings} alike"))
    if readings.unjudged and (found := await attempts(readings.unjudged())):
        return found[0]
    raise readings.undecided(*errors[0].problems)
