"""The ways to read the file that `init` was given, and letting the retriever choose among them."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from monitor.files.text import MIB
from monitor.judgments.load import LoadedJudgments, load_judgments
from monitor.judgments.settings import FileSource
from monitor.judgments.source import AmbiguityError, Candidate, Columns, JudgmentSource
from monitor.judgments.values import setting
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments
from monitor.onboarding.discovery import Discovery
from monitor.onboarding.log_events import Log
from monitor.onboarding.log_sample import sample_log
from monitor.onboarding.query_file import QuerySet, file_text

_MOST_GUESSES = 6
# Judgments with a time or a user on each row look like a log, but are never this large.
_SURELY_A_LOG = 16 * MIB
_SIGNS_OF_A_LOG = {"time", "user", "count", "shown", "position", "action", "clicks"}
_ONLY_IN_A_LOG = ({"clicks", "position"}, {"clicks", "doc"}, {"action", "time"})
_HINT = "init takes these settings as options, such as --columns doc=NAME"


class Reading(NamedTuple):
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


def reading_of(made: QuerySet) -> Reading:
    name = Path("queries.csv")
    source = JudgmentSource(name, file_text(made, name).encode())
    return Reading(load_judgments([source]), made=made)


def read_input(
    path: Path, settings: Mapping[str, Any], size: int | None, min_count: int | None
) -> Iterator[list[Reading]]:
    """The readings of judgments, a list of queries or a log, in groups from the likeliest down."""
    chosen, encoding = settings.get("columns", {}), settings.get("encoding")
    log = None
    if path.is_file() and settings.keys() <= {"columns", "encoding"} and Log.takes(chosen):
        log = Log(path, chosen, encoding)
    roles = log.peek() if log else set()
    may_be_log = "query" in roles and bool(roles & _SIGNS_OF_A_LOG)
    is_log = "query" in roles and (
        bool(min_count or chosen.keys() - set(Columns._fields))
        or any(roles >= pair for pair in _ONLY_IN_A_LOG)
        or (path.stat().st_size > _SURELY_A_LOG and (may_be_log or roles == {"query"}))
    )
    if not is_log:
        likely, others, ambiguity = _read_judgments({"path": path, **settings}, may_be_log)
        yield from filter(None, ([r for r in group if r.is_judged] for group in (likely, others)))
        unjudged = [reading for reading in likely or others if not reading.is_judged][:1]
        if log and "query" in roles and unjudged:
            may_be_log = may_be_log or bool(size) or not log.is_plain_list()
        if not may_be_log:
            yield from filter(None, [unjudged])
            if ambiguity:
                raise InputError(*ambiguity.problems, _HINT)
            return
    made = sample_log(Log(path, chosen, encoding), size, min_count=min_count)
    yield [reading_of(made)]
    if any(entry.grades for entry in made.entries):
        note = "the clicked ids are not those that the service returns, so clicks gave no grades"
        entries = [entry._replace(grades={}) for entry in made.entries]
        yield [reading_of(made._replace(entries=entries, notes=[*made.notes, note]))]


def _read_source(given: Mapping[str, Any], guess: Candidate) -> Reading:
    source = FileSource.model_validate({**given, **guess})
    return Reading(load_judgments([source.source()]), source, guess=guess)


def _read_judgments(
    given: Mapping[str, Any], may_be_log: bool
) -> tuple[list[Reading], list[Reading], AmbiguityError | None]:
    """The likely reading if there is one, the others, and why none is likely."""
    likely, others, ambiguity = [], [], None
    guesses: tuple[Candidate, ...] = ()
    try:
        likely = [_read_source(given, {})]
        guesses = likely[0].loaded.alternatives
    except AmbiguityError as error:
        ambiguity, guesses = error, error.candidates
    except InputError:
        if not may_be_log:
            raise
    for guess in guesses[:_MOST_GUESSES]:
        with suppress(InputError):
            others.append(_read_source(given, guess))
    return likely, others, ambiguity


async def choose_reading(
    groups: Iterable[list[Reading]], discover: Callable[[Judgments], Awaitable[Discovery]]
) -> tuple[Reading, Discovery]:
    """The first reading whose ids or passages the retriever returns, and what was found with it."""
    errors: list[InputError] = []
    try:
        for group in groups:
            found = []
            for reading in group:
                try:
                    found.append((reading, await discover(reading.judgments)))
                except InputError as error:
                    errors.append(error)
            if found:
                return _clear_winner(found)
    except InputError as error:
        raise InputError(*(errors[0].problems if errors else ()), *error.problems) from None
    raise errors[0]


def _clear_winner(found: list[tuple[Reading, Discovery]]) -> tuple[Reading, Discovery]:
    (reading, discovery), *others = sorted(found, key=lambda pair: -pair[1].matched)
    if others and discovery.matched <= 2 * others[0][1].matched:
        settings = " or ".join(f"`{setting(one.guess)}`" for one, _ in found)
        raise InputError(f"the service's results fit {settings} alike", _HINT)
    if reading.source and not discovery.by_ids and any(reading.judgments.grades.values()):
        # The passages come back and the ids do not, so the ids are of an earlier index.
        given = reading.source.model_dump(exclude_unset=True)
        reading = _read_source(given, {**reading.guess, "match": "text"})
    return reading, discovery
