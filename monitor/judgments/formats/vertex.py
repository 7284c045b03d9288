"""Sample queries of Vertex AI Search."""

from typing import Any

from monitor.judgments.draft import Draft
from monitor.judgments.judged import add_judged
from monitor.judgments.values import list_of, mapping_of


def read_vertex(draft: Draft, data: Any) -> None:
    draft.format = "Vertex AI sample queries"
    samples = [data] if isinstance(data, dict) else list_of(data, "the sample queries")
    for index, sample in enumerate(samples):
        draft.place = (index,)
        query = mapping_of(mapping_of(sample, "a sample query").get("queryEntry"), "`queryEntry`")
        entry = draft.query("", query.get("query"))
        for target in list_of(query.get("targets"), "`targets`"):
            add_judged(draft, entry, [target])
