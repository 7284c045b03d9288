"""A set as entries of the native format, which give the same scores when they are read again."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from monitor.judgments.load import EVERY_HIT
from monitor.model.judgments import Judgments, Query


def native_entries(judgments: Judgments) -> list[dict[str, Any]]:
    entries = [entry for query in judgments.queries for entry in _entries(judgments, query)]
    if entries and judgments.retired_ids:
        entries[0]["retired_ids"] = sorted(judgments.retired_ids)
    return entries


def _entries(judgments: Judgments, query: Query) -> Iterator[dict[str, Any]]:
    """The query with the labels of people, then again for each other origin of labels."""
    labels: defaultdict[str, dict[str, Any]] = defaultdict(dict, {"": {"relevant": {}}})
    for doc, grade in sorted(judgments.grades[query.id].items()):
        entry = labels[judgments.labelled_by.get((query.id, doc), "")]
        entry.setdefault("relevant", {})[doc] = int(grade) if grade == int(grade) else grade
    for text, whole in judgments.passages.get(query.id, ()):
        entry = labels[judgments.labelled_by.get((query.id, text), "")]
        entry.setdefault("contains" if whole else "passages", []).append(text)
    everything = [EVERY_HIT] if query.id in judgments.expect_nothing else []
    rest = {
        "fields": {k: v if isinstance(v, str) else list(v) for k, v in query.fields.items()},
        "forbidden": [*judgments.forbidden.get(query.id, ()), *everything],
        "forbidden_text": list(judgments.forbidden_text.get(query.id, ())),
    }
    labels[""] |= {key: value for key, value in rest.items() if value}
    if judgments.relevant_from is not None:
        labels[""]["relevant_from"] = judgments.relevant_from
    for origin, entry in labels.items():
        mark = {"labelled_by": origin} if origin else {}
        yield {"id": query.id, "query": query.text, **entry, **mark}
