"""LlamaIndex's dataset of questions and the nodes that answer them."""

from typing import Any

from monitor.judgments.draft import Draft
from monitor.judgments.judged import add_judged
from monitor.judgments.values import mapping_of


def read_llamaindex(draft: Draft, data: Any) -> None:
    draft.format = "LlamaIndex"
    dataset = mapping_of(data, "a LlamaIndex dataset")
    for query_id, text in mapping_of(dataset.get("queries"), "`queries`").items():
        draft.place = ("queries", query_id)
        draft.query(query_id, text)
    for query_id, nodes in mapping_of(dataset.get("relevant_docs"), "`relevant_docs`").items():
        draft.place = ("relevant_docs", query_id)
        add_judged(draft, draft.query(query_id, ""), nodes)
