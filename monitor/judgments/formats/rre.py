"""Ratings of the Rated Ranking Evaluator, with or without topics and groups."""

from typing import Any

from monitor.judgments.draft import Draft, Location
from monitor.judgments.formats.parameters import split_parameters
from monitor.judgments.judged import add_judged
from monitor.judgments.values import mapping_of


def read_rre(draft: Draft, data: Any) -> None:
    draft.format = "RRE"
    ratings = mapping_of(data, "an RRE file")
    _read_topic(draft, ratings, (), {})
    for at, topic in draft.each(ratings, "topics"):
        _read_topic(draft, topic, at, {"topic": topic.get("description", topic.get("name"))})


def _read_topic(draft: Draft, topic: dict[str, Any], at: Location, fields: dict[str, Any]) -> None:
    _read_group(draft, topic, at, fields)
    for inner, group in draft.each(topic, "query_groups", at):
        _read_group(draft, group, inner, fields | {"group": group.get("name")})


def _read_group(draft: Draft, group: dict[str, Any], at: Location, fields: dict[str, Any]) -> None:
    for _, query in draft.each(group, "queries", at):
        placeholders = mapping_of(query.get("placeholders"), "`placeholders`")
        text, others = split_parameters(draft, placeholders)
        # The same text with another filter is another query.
        detail = ", ".join(f"{name}={value}" for name, value in others.items())
        entry = draft.query(f"{text} [{detail}]" if detail else "", text)
        entry.add_fields((fields | {"template": query.get("template")} | others).items())
        add_judged(draft, entry, query.get("relevant_documents") or group.get("relevant_documents"))
