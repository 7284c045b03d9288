"""The rating page and its queue, and what other pages need to take ratings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.judgments.export import native_entries
from monitor.judgments.ratings import disagreements, for_queries, standing, takes_passages
from monitor.labelling.pool import scale_of
from monitor.model.judgments import Document, FieldValue, Judgments, Vote, is_relevant
from monitor.model.rating import Rating, RatingKind
from monitor.retrievers.flags import Flag
from monitor.scoring.cache import per_judgments
from monitor.web.context import Paged, RequestContext
from monitor.web.rated import Rated, read_rated, recent_runs

_ROUND, _LONGEST_QUEUE = 25, 1000
_LISTED = 25
_MOST_CHOICES = 200
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_RELEVANT_WORDS = {
    1: ["relevant"],
    2: ["partly relevant", "highly relevant"],
    3: ["partly relevant", "relevant", "highly relevant"],
    4: ["partly relevant", "relevant", "highly relevant", "perfect"],
}


@dataclass(frozen=True)
class Level:
    """A grade of a set's scale, with its name and the key that gives it."""

    grade: float
    words: str
    relevant: bool
    key: str


@dataclass(frozen=True)
class Result:
    """A result as a rater sees it. With `takes_passage`, its text becomes one if it is relevant.

    `query_fields` were sent with the query, and `fields` are the document's.
    """

    query_id: str
    query: str
    query_fields: Mapping[str, FieldValue]
    doc: str
    rank: int | None
    title: str
    text: str
    image: str
    link: str
    fields: Mapping[str, str]
    takes_passage: bool


@dataclass(frozen=True)
class QueueView:
    """The head of a queue of `left` results. `settle` counts the ratings that settle a measure."""

    monitor: str
    sentence: str
    settled: bool
    settle: Mapping[str, int]
    left: int
    scale: Sequence[Level]
    queue: Sequence[Result]


class Disagreement(NamedTuple):
    result: Result
    votes: Sequence[Vote]


class Choice(NamedTuple):
    """The values that a field of an added query may take."""

    values: Sequence[str]
    is_required: bool


@dataclass(frozen=True)
class RatingPage:
    queue: QueueView
    choices: Mapping[str, Choice]
    added: Sequence[Rating]
    disagreements: Paged[Disagreement]
    latest: Sequence[Rating]
    shows_images: bool
    rater_only: bool


class InPlace(NamedTuple):
    """What a page needs to take ratings: the scale, and people's grades by query and document."""

    scale: Sequence[Level]
    given: Mapping[str, Mapping[str, float | None]]


@per_judgments
def scale(unrated: Judgments) -> list[Level]:
    """Ratings are left out, so that the scale stays the same while a set is begun."""
    used = {grade for grades in unrated.grades.values() for grade in grades.values()}
    used.update(unrated.grade_words)
    if unrated.passages and not any(used):
        used.add(max(unrated.relevant_from or 1, 1))
    grades = scale_of(used, unrated.relevant_from)
    relevant = [grade for grade in grades if is_relevant(grade, unrated.relevant_from)]
    words = dict.fromkeys(grades, "related but not enough") | dict.fromkeys(relevant, "relevant")
    words |= dict(zip(relevant, _RELEVANT_WORDS.get(len(relevant), ()), strict=False))
    words |= {grades[0]: "not relevant", **unrated.grade_words}
    keys = grades if set(grades) <= set(range(10)) else range(len(grades))
    return [
        Level(grade, words[grade].capitalize(), grade in relevant, f"{key:g}")
        for grade, key in zip(grades, keys, strict=True)
    ]


def shows_images(monitor: Monitor) -> bool:
    return any("image" in stage.settings.show for stage in monitor.stages)


def shown(
    monitor: Monitor, query_id: str, doc: str, rank: int | None, text: str, found: Document | None
) -> Result:
    """`text` is the hit's own, if it has any. A link or image that is no web address is a field."""
    found, judgments = found or Document(), monitor.judgments
    fields = dict(found.fields)
    image, link = (
        fields.pop(name) if allowed and _WEB_ADDRESS.match(fields.get(name, "")) else ""
        for name, allowed in (("image", shows_images(monitor)), ("link", True))
    )
    query = judgments.query(query_id)
    hit = doc, rank, found.title, text or found.text, image, link, fields
    return Result(
        query_id, query.text, monitor.sent_with(query), *hit, takes_passages(judgments, query_id)
    )


def queue_view(connection: Connection, context: RequestContext, limit: int = 100) -> QueueView:
    rated = read_rated(connection, context.monitor())
    recent, archive = recent_runs(connection, context.monitor())
    monitor, queue = rated.monitor, recent.queue(rated.monitor)
    head = queue.entries[: context.limit(limit, _LONGEST_QUEUE)]
    found = archive.documents(entry.doc for entry in head) if archive else {}
    return QueueView(
        monitor.name,
        queue.sentence if archive else "There is nothing to rate until the monitor has run.",
        queue.is_settled,
        {str(measure): count for measure, count in queue.settle.items()},
        len(queue.entries),
        scale(rated.unrated),
        [shown(monitor, e.query_id, e.doc, e.rank, e.text, found.get(e.doc)) for e in head],
    )


def rating_page(connection: Connection, context: RequestContext) -> RatingPage:
    rated = read_rated(connection, context.monitor())
    monitor, (_, archive) = rated.monitor, recent_runs(connection, context.monitor())
    disputed = disagreements(rated.unrated, rated.ratings)
    pairs = context.paged(list(disputed), _LISTED)
    found = archive.documents(doc for _, doc in pairs.rows) if archive else {}
    given = _by_people(rated)[::-1]
    return RatingPage(
        queue_view(connection, context, _ROUND),
        field_choices(rated),
        [one for one in given if one.kind is RatingKind.QUERY],
        pairs.map(
            lambda p: Disagreement(shown(monitor, *p, None, "", found.get(p[1])), disputed[p])
        ),
        [one for one in given if one.kind is not RatingKind.QUERY][:_LISTED],
        shows_images(monitor),
        context.rater_only,
    )


def judgments_view(connection: Connection, context: RequestContext) -> object:
    return native_entries(read_rated(connection, context.monitor()).monitor.judgments)


def in_place(rated: Rated, query_ids: Iterable[str]) -> InPlace:
    given: dict[str, dict[str, float | None]] = {query_id: {} for query_id in query_ids}
    for one in _by_people(rated):
        if one.query_id in given and one.kind is RatingKind.GRADE and not one.passage:
            given[one.query_id][one.doc] = one.grade
    return InPlace(scale(rated.unrated), given)


def field_choices(rated: Rated) -> dict[str, Choice]:
    """The set's own values only, so that a rater cannot reach another tenant or index.

    A field is required if a request or a flag reads it, and every query of the set has it.
    """
    monitor, queries = rated.monitor, rated.unrated.queries
    read = monitor.sent_fields.union(*(Flag(*flag).query_fields for flag in monitor.flags.items()))
    return {
        name: Choice(values, name in read and all(name in query.fields for query in queries))
        for name, values in _field_values(rated.unrated).items()
        if name in read or len(values) <= _MOST_CHOICES
    }


@per_judgments
def _field_values(unrated: Judgments) -> dict[str, list[str]]:
    values: defaultdict[str, set[str]] = defaultdict(set)
    for query in unrated.queries:
        for name in query.fields:
            values[name].update(query.groups(name))
    return {name: sorted(known) for name, known in values.items()}


def _by_people(rated: Rated) -> list[Rating]:
    given = (one for one in standing(rated.ratings) if not one.by_model)
    return list(for_queries(rated.monitor.judgments, given))
