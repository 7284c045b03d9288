"""The body of a `_rank_eval` request to Elasticsearch or OpenSearch."""

from collections.abc import Iterator
from typing import Any

from monitor.judgments.draft import Draft
from monitor.judgments.formats.parameters import split_parameters
from monitor.judgments.judged import add_judged
from monitor.judgments.values import UnreadableError, grade_of, listed, mapping_of

_BY_FIELD = {"match", "match_phrase", "match_phrase_prefix", "match_bool_prefix"}
_BY_QUERY = {"multi_match", "query_string", "simple_query_string", "combined_fields"}


def read_rank_eval(draft: Draft, data: Any) -> None:
    draft.format = "_rank_eval"
    body = mapping_of(data, "a _rank_eval body")
    for _, request in draft.each(body, "requests"):
        if "params" in request:
            text, others = split_parameters(draft, mapping_of(request["params"], "`params`"))
        else:
            text, others = _only_text(request.get("request")), {}
        entry = draft.query(request.get("id"), text)
        entry.add_fields(others.items())
        add_judged(draft, entry, request.get("ratings"), None)
    draft.place = ("metric",)
    for metric in mapping_of(body.get("metric"), "`metric`").values():
        threshold = grade_of(mapping_of(metric, "a metric").get("relevant_rating_threshold"))
        if threshold and threshold > 1 and draft.source.relevant_from is None:
            draft.note(
                f"its metric counts grades from {threshold:g} as relevant, but here any grade "
                f"above 0 is; set `relevant_from: {threshold:g}` to do the same"
            )


def _only_text(request: object) -> str:
    texts = list(dict.fromkeys(_texts(request)))
    if len(texts) > 1:
        raise UnreadableError(
            f"this request searches for several texts ({listed(texts)}); give it "
            '"params": {"query": ...} with the one to replay'
        )
    return texts[0] if texts else ""


def _texts(node: object) -> Iterator[str]:
    """What the full-text clauses search for, leaving filters aside."""
    if isinstance(node, list):
        for item in node:
            yield from _texts(item)
    for key, value in node.items() if isinstance(node, dict) else ():
        if key in _BY_FIELD | _BY_QUERY and isinstance(value, dict):
            for clause in [value] if key in _BY_QUERY else value.values():
                text = clause.get("query") if isinstance(clause, dict) else clause
                if isinstance(text, str):
                    yield text
        elif key not in ("filter", "must_not", "post_filter"):
            yield from _texts(value)
