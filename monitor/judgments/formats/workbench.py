"""Judgments and query sets of OpenSearch's Search Relevance Workbench."""

from typing import Any

from monitor.judgments.draft import Draft, Entry, Location
from monitor.judgments.judged import add_judged
from monitor.judgments.values import mapping_of, text_of


def read_workbench(draft: Draft, data: Any) -> None:
    draft.format = "Search Relevance Workbench"
    body = mapping_of(data, "a Workbench file")
    _read_list(draft, body, ())
    for at, hit in draft.each(mapping_of(body.get("hits"), "`hits`"), "hits", ("hits",)):
        _read_list(draft, mapping_of(hit.get("_source"), "`_source`"), (*at, "_source"))


def _read_list(draft: Draft, body: dict[str, Any], at: Location) -> None:
    draft.by_model = body.get("type") == "LLM_JUDGMENT"
    for _, query in draft.each(body, "querySetQueries", at):
        _entry(draft, query.get("queryText"))
    for _, query in draft.each(body, "judgmentRatings", at):
        add_judged(draft, _entry(draft, query.get("query")), query.get("ratings"), None)


def _entry(draft: Draft, stored: object) -> Entry:
    # Stored text may carry its reference answer behind it.
    return draft.query("", text_of(stored, "a query").partition('#{"')[0])
