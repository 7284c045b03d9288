"""Taking ratings and added queries. Either request is safe to send again."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from typing import Annotated

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StringConstraints
from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.cycle.check import replay_once
from monitor.judgments.ratings import for_queries, standing, takes_passages
from monitor.judgments.values import as_seen
from monitor.model.answer import Outcome
from monitor.model.ids import canonical_id
from monitor.model.judgments import LONGEST_HIT, LONGEST_PASSAGE, Query
from monitor.model.measure import FINAL
from monitor.model.rating import Rating, RatingKind
from monitor.store import monitors
from monitor.store.ratings import add_ratings
from monitor.text import truncate
from monitor.web.context import BACKEND, CONTEXT, HttpError, RequestContext
from monitor.web.handlers import json_reply, read_body
from monitor.web.rated import Rated, read_rated, recent_runs
from monitor.web.views.rating import field_choices, scale, shown

ASKING = web.AppKey("asking", asyncio.Semaphore)
_LARGEST_RATING = 2**20  # it may carry a hit's whole text
_LIVE_RESULTS = 10
_LIVE_DEADLINE = timedelta(minutes=1)

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _RatingRequest(_Body):
    monitor: str
    query_id: str
    doc: Annotated[str, Field(max_length=10_000)] = ""
    grade: FiniteFloat | None
    rater: _Name
    kind: RatingKind = RatingKind.GRADE
    text: Annotated[str, Field(max_length=LONGEST_HIT)] = ""
    passage: Annotated[str, Field(max_length=LONGEST_PASSAGE)] = ""


class _QueryRequest(_Body):
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    rater: _Name
    fields: dict[str, str] = Field({})


async def add_rating(request: web.Request) -> web.Response:
    example = '{"monitor": "help", "query_id": "q1", "doc": "kb-7", "grade": 1, "rater": "support"}'
    asked = await read_body(request, _RatingRequest, example, _LARGEST_RATING)
    context, db = (
        replace(request[CONTEXT], params={"monitor": asked.monitor}),
        request.app[BACKEND].db,
    )
    asked.doc = canonical_id(asked.doc)
    given = await db.read(_taken_back if asked.grade is None else _checked, context, asked)
    stored = await db.write(_store, context.monitor(), given)
    return json_reply({"stored": stored}, status=201 if stored else 200)


def _store(connection: Connection, monitor: Monitor, given: list[Rating]) -> bool:
    # Until a rename is stored, the monitor's history is under its previous name.
    stored = monitors.find_first(connection, monitor.names)
    return bool(add_ratings(connection, (stored or monitor).name, given))


def _checked(
    connection: Connection, context: RequestContext, asked: _RatingRequest
) -> list[Rating]:
    rated = read_rated(connection, context.monitor())
    judgments, is_grade = rated.monitor.judgments, asked.kind is RatingKind.GRADE
    if asked.query_id not in judgments.positions:
        raise HttpError(404, f"{rated.monitor.name} has no query with this `query_id`.")
    if not asked.doc.strip() or asked.kind in (RatingKind.QUERY, RatingKind.MOVED):
        raise HttpError(400, "Give a `doc`, and a `kind` of grade, forbidden or gone.")
    grades = [level.grade for level in scale(rated.unrated)] if is_grade else [1]
    if asked.grade not in grades:
        allowed = ", ".join(f"{grade:g}" for grade in grades)
        raise HttpError(400, f"`grade` must be one of {allowed}, or null to take a rating back.")
    query, passage = judgments.query(asked.query_id), ""
    by_text = is_grade and takes_passages(judgments, query.id)
    text = _text_of(connection, context, asked) if by_text or not asked.text else asked.text
    if by_text:
        passage = " ".join((asked.passage or text).split())
        is_usable = any(map(str.isalnum, passage)) and passage in " ".join(text.split())
        if asked.grade != grades[0] and not is_usable:
            raise HttpError(400, "A `passage` must be words from the hit's `text`.")
    elif asked.passage:
        raise HttpError(400, "Passages do not judge this query, so leave `passage` out.")
    said = query.id, query.text, asked.doc, text, asked.grade, asked.rater, context.now
    return [Rating(*said, kind=asked.kind, passage=passage, fields=rated.monitor.sent_with(query))]


def _text_of(connection: Connection, context: RequestContext, asked: _RatingRequest) -> str:
    """The whole text of the hit, of which a page may have shown only the start."""
    recent, archive = recent_runs(connection, context.monitor())
    answers = (run.answers[FINAL].get(asked.query_id) for run in reversed(recent.runs))
    texts = [text for one in answers if one for doc, text in one.chunks if doc == asked.doc]
    texts += [found.text for found in archive.documents([asked.doc]).values()] if archive else []
    return next((text for text in texts if _is_shown_as(text, asked.text)), asked.text)


def _is_shown_as(text: str, excerpt: str) -> bool:
    return not excerpt or excerpt in (text, truncate(text, len(excerpt)))


def _taken_back(
    connection: Connection, context: RequestContext, asked: _RatingRequest
) -> list[Rating]:
    """Raters take back their own ratings, but anyone may remove an added query."""
    rated = read_rated(connection, context.monitor())
    return [
        replace(one, grade=None, rated_at=context.now)
        for one in standing(rated.ratings)
        if (one.kind, one.doc) == (asked.kind, asked.doc) and not one.by_model
        if one.rater == asked.rater or one.kind is RatingKind.QUERY
        if not one.passage or _is_shown_as(one.text, asked.text)
        if any(
            each.query_id == asked.query_id for each in for_queries(rated.monitor.judgments, [one])
        )
    ]


async def add_query(request: web.Request) -> web.Response:
    """Gives a query's live results. It joins the set only if the retriever answers it."""
    asked = await read_body(request, _QueryRequest, '{"query": "gift cards", "rater": "support"}')
    context, db = request[CONTEXT], request.app[BACKEND].db
    rated = await db.read(read_rated, context.monitor())
    known, query = rated.monitor.judgments, _query(rated, asked)
    grades = {**known.grades, query.id: known.grades.get(query.id, {})}
    monitor = replace(rated.monitor, judgments=replace(known, queries=(query,), grades=grades))
    if (turns := request.app[ASKING]).locked():
        raise HttpError(429, "Other queries are being asked; try again.", {"Retry-After": "5"})
    async with turns:
        run = await replay_once(replace(monitor, deadline=_LIVE_DEADLINE), context.config.secrets)
    if failed := [
        one for of in run.answers.values() if (one := of[query.id]).outcome != Outcome.OK
    ]:
        raise HttpError(502, f"The query was not added, as it failed: {failed[0].reason}")
    if is_new := query.id not in known.positions:
        said = query.id, query.text, "", "", 1, asked.rater, context.now
        added = Rating(*said, kind=RatingKind.QUERY, fields=query.fields)
        await db.write(_store, context.monitor(), [added])
    answer = run.answers[FINAL][query.id]
    by_text = takes_passages(monitor.judgments, query.id)
    hits = answer.chunks if by_text else [(doc, "") for doc in answer.ids]
    results = [
        shown(monitor, query.id, doc, rank, text, run.documents.get(doc))
        for rank, (doc, text) in enumerate(hits[:_LIVE_RESULTS], 1)
    ]
    earlier = {
        one.doc: one.grade
        for one in for_queries(known, standing(rated.ratings))
        if (one.kind, one.query_id, one.rater) == (RatingKind.GRADE, query.id, asked.rater)
        if not (one.by_model or one.passage)
    }
    reply = {"query_id": query.id, "query": query.text, "added": is_new, "results": results}
    return json_reply(reply | {"earlier": earlier}, status=201 if is_new else 200)


def _query(rated: Rated, asked: _QueryRequest) -> Query:
    """The set's own query with this text and these fields, or else a new one."""
    judgments, text, choices = rated.monitor.judgments, as_seen(asked.query), field_choices(rated)
    for name, value in asked.fields.items():
        if name not in choices or value not in choices[name].values:
            raise HttpError(400, f"No query of the set has this value in `{truncate(name)}`.")
    same_text = [query for query in judgments.queries if query.text == text]
    for query in same_text:
        if all(value in query.groups(name) for name, value in asked.fields.items()):
            return query
    for name, choice in choices.items():
        if choice.is_required and name not in asked.fields:
            raise HttpError(400, f"Choose a value for `{truncate(name)}`, as every query has one.")
    scope = ", ".join(f"{name}={value}" for name, value in asked.fields.items()) or "added"
    is_taken = same_text or text in judgments.positions
    return Query(f"{text} [{scope}]" if is_taken else text, text, asked.fields)
