"""The JSON exports of other tools: Quepid, RRE, Workbench, `_rank_eval`, LlamaIndex, Vertex."""

from collections.abc import Iterator
from typing import Any

from monitor.judgments import names
from monitor.judgments.documents import add_judged, merge_raters
from monitor.judgments.parsed import Location, Origin, ParsedFile, ParsedQuery
from monitor.judgments.values import (
    UnreadableError,
    grade_of,
    list_of,
    mapping_of,
    quoted_list,
    text_of,
)

_WORKBENCH_ORIGINS = {"LLM_JUDGMENT": Origin.MODEL, "UBI_JUDGMENT": Origin.CLICKS}
_QUEPID_FIELDS = ("information_need", "notes", "options")
# Full-text clauses, by whether their text is under a field's name or under `query`.
_BY_FIELD = {"match", "match_phrase", "match_phrase_prefix", "match_bool_prefix"}
_BY_QUERY = {"multi_match", "query_string", "simple_query_string", "combined_fields"}


def read_quepid(parsed: ParsedFile, data: Any) -> None:
    """A Quepid case or book."""
    export = mapping_of(data, "a Quepid export")
    parsed.format = "Quepid book" if "query_doc_pairs" in export else "Quepid case"
    for _, query in parsed.each(export, "queries"):
        entry = parsed.query("", query.get("query_text", query.get("query")))
        entry.add_fields((name, query.get(name)) for name in _QUEPID_FIELDS)
        add_judged(parsed, entry, query.get("ratings"), None)
    rounded = export.get("support_implicit_judgements") is not True
    for at, pair in parsed.each(export, "query_doc_pairs"):
        entry = parsed.query("", pair.get("query_text"))
        entry.add_fields([("information_need", pair.get("information_need"))])
        given = [
            grade_of(judgement.get("rating"))
            for _, judgement in parsed.each(pair, "judgements", at)
            if True not in (judgement.get("unrateable"), judgement.get("judge_later"))
        ]
        grade = merge_raters([grade for grade in given if grade is not None], rounded=rounded)
        parsed.grade(entry, text_of(pair.get("doc_id"), "`doc_id`"), grade)


def read_rre(parsed: ParsedFile, data: Any) -> None:
    """The ratings file of the Rated Ranking Evaluator."""
    parsed.format = "RRE"
    ratings = mapping_of(data, "an RRE file")
    _read_rre_topic(parsed, ratings, (), {})
    for at, topic in parsed.each(ratings, "topics"):
        _read_rre_topic(parsed, topic, at, {"topic": topic.get("description", topic.get("name"))})


def _read_rre_topic(
    parsed: ParsedFile, topic: dict[str, Any], at: Location, fields: dict[str, Any]
) -> None:
    _read_rre_group(parsed, topic, at, fields)
    for inner, group in parsed.each(topic, "query_groups", at):
        _read_rre_group(parsed, group, inner, fields | {"group": group.get("name")})


def _read_rre_group(
    parsed: ParsedFile, group: dict[str, Any], at: Location, fields: dict[str, Any]
) -> None:
    for _, query in parsed.each(group, "queries", at):
        placeholders = mapping_of(query.get("placeholders"), "`placeholders`")
        text, others = _split_parameters(parsed, placeholders)
        # The same text with another filter is another query.
        detail = ", ".join(f"{name}={value}" for name, value in others.items())
        entry = parsed.query(f"{text} [{detail}]" if detail else "", text)
        entry.add_fields((fields | {"template": query.get("template")} | others).items())
        add_judged(
            parsed, entry, query.get("relevant_documents") or group.get("relevant_documents")
        )


def read_workbench(parsed: ParsedFile, data: Any) -> None:
    """Judgment lists and query sets of OpenSearch's Search Relevance Workbench."""
    parsed.format = "Search Relevance Workbench"
    body = mapping_of(data, "a Workbench file")
    _read_workbench_list(parsed, body, ())
    for at, hit in parsed.each(mapping_of(body.get("hits"), "`hits`"), "hits", ("hits",)):
        _read_workbench_list(parsed, mapping_of(hit.get("_source"), "`_source`"), (*at, "_source"))


def _read_workbench_list(parsed: ParsedFile, body: dict[str, Any], at: Location) -> None:
    parsed.origin = _WORKBENCH_ORIGINS.get(str(body.get("type")))
    for _, query in parsed.each(body, "querySetQueries", at):
        _workbench_query(parsed, query.get("queryText"))
    for _, query in parsed.each(body, "judgmentRatings", at):
        add_judged(parsed, _workbench_query(parsed, query.get("query")), query.get("ratings"), None)


def _workbench_query(parsed: ParsedFile, stored: object) -> ParsedQuery:
    # Stored text may carry its reference answer behind it.
    return parsed.query("", text_of(stored, "a query").partition('#{"')[0])


def read_rank_eval(parsed: ParsedFile, data: Any) -> None:
    """The body of a `_rank_eval` request."""
    parsed.format = "_rank_eval"
    body = mapping_of(data, "a _rank_eval body")
    for _, request in parsed.each(body, "requests"):
        if "params" in request:
            text, others = _split_parameters(parsed, mapping_of(request["params"], "`params`"))
        else:
            text, others = _only_text(request.get("request")), {}
        entry = parsed.query(request.get("id"), text)
        entry.add_fields(others.items())
        add_judged(parsed, entry, request.get("ratings"), None)
    parsed.place = ("metric",)
    for metric in mapping_of(body.get("metric"), "`metric`").values():
        threshold = grade_of(mapping_of(metric, "a metric").get("relevant_rating_threshold"))
        if threshold and threshold > 1 and parsed.source.relevant_from is None:
            parsed.note(
                f"its metric counts grades from {threshold:g} as relevant, but here any grade "
                f"above 0 is; set `relevant_from: {threshold:g}` to do the same"
            )


def _only_text(request: object) -> str:
    texts = list(dict.fromkeys(_texts(request)))
    if len(texts) > 1:
        raise UnreadableError(
            f"this request searches for several texts ({quoted_list(texts)}); give it "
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


def read_llamaindex(parsed: ParsedFile, data: Any) -> None:
    """A LlamaIndex dataset of queries and relevant nodes."""
    parsed.format = "LlamaIndex"
    dataset = mapping_of(data, "a LlamaIndex dataset")
    for query_id, text in mapping_of(dataset.get("queries"), "`queries`").items():
        parsed.place = ("queries", query_id)
        parsed.query(query_id, text)
    for query_id, nodes in mapping_of(dataset.get("relevant_docs"), "`relevant_docs`").items():
        parsed.place = ("relevant_docs", query_id)
        add_judged(parsed, parsed.query(query_id, ""), nodes)


def read_vertex(parsed: ParsedFile, data: Any) -> None:
    """Vertex AI Search's sample queries."""
    parsed.format = "Vertex AI sample queries"
    samples = [data] if isinstance(data, dict) else list_of(data, "the sample queries")
    for index, sample in enumerate(samples):
        parsed.place = (index,)
        query = mapping_of(mapping_of(sample, "a sample query").get("queryEntry"), "`queryEntry`")
        entry = parsed.query("", query.get("query"))
        for target in list_of(query.get("targets"), "`targets`"):
            add_judged(parsed, entry, [target])


def _split_parameters(parsed: ParsedFile, parameters: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The query's text, and the other parameters."""
    chosen = parsed.source.columns.query
    found = names.matching([names.normalise(chosen)] if chosen else names.QUERY, parameters)
    if not found and not chosen and len(parameters) == 1:
        found = list(parameters)
    if not found:
        raise UnreadableError(
            "cannot tell which parameter holds the query's text "
            f"(found {quoted_list(parameters) or 'none'}); name it in `columns.query`"
        )
    others = {key.lstrip("$"): value for key, value in parameters.items() if key != found[0]}
    return text_of(parameters[found[0]], "the query"), others
