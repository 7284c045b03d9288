"""A mapping from each query to its documents, as ranx and pytrec_eval keep qrels."""

from typing import Any

from monitor.judgments.draft import Draft
from monitor.judgments.formats.native import is_record, read_items
from monitor.judgments.judged import add_judged
from monitor.judgments.values import UnreadableError, mapping_of


def read_ranx(draft: Draft, data: Any) -> None:
    by_query = mapping_of(data, "ranx qrels")
    if by_query and all(isinstance(v, dict) and is_record(v) for v in by_query.values()):
        read_items(draft, [((k,), {"id": k} | v) for k, v in by_query.items()], ())
        return
    draft.format = "ranx qrels"
    keyed_by_text = draft.source.queries is None and any(" " in key for key in by_query)
    for key, value in by_query.items():
        draft.place = (key,)
        if draft.queries_only:
            draft.query(key, value)
        else:
            add_judged(draft, draft.query(*(("", key) if keyed_by_text else (key, ""))), value)
    draft.place = None
    grades = (grade for entry in draft.entries.values() for grade in entry.grades.values())
    if not (draft.source.format or keyed_by_text or all(grade.is_integer() for grade in grades)):
        raise UnreadableError(
            "this looks like a run (documents with scores), not judgments; if the fractions are "
            "grades, set `format: ranx`"
        )
