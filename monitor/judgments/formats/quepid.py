"""Quepid's JSON exports: ratings, a case or a book."""

from typing import Any

from monitor.judgments.draft import Draft
from monitor.judgments.judged import add_judged, merge_raters
from monitor.judgments.values import grade_of, mapping_of, text_of

_FIELDS = ("information_need", "notes", "options")


def read_quepid(draft: Draft, data: Any) -> None:
    export = mapping_of(data, "a Quepid export")
    draft.format = "Quepid book" if "query_doc_pairs" in export else "Quepid case"
    for _, query in draft.each(export, "queries"):
        entry = draft.query("", query.get("query_text", query.get("query")))
        entry.add_fields((name, query.get(name)) for name in _FIELDS)
        add_judged(draft, entry, query.get("ratings"), None)
    rounded = export.get("support_implicit_judgements") is not True
    for at, pair in draft.each(export, "query_doc_pairs"):
        entry = draft.query("", pair.get("query_text"))
        entry.add_fields([("information_need", pair.get("information_need"))])
        given = [
            grade_of(judgement.get("rating"))
            for _, judgement in draft.each(pair, "judgements", at)
            if True not in (judgement.get("unrateable"), judgement.get("judge_later"))
        ]
        grade = merge_raters([grade for grade in given if grade is not None], rounded=rounded)
        draft.grade(entry, text_of(pair.get("doc_id"), "`doc_id`"), grade)
