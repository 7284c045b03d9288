"""A diagnosis with what a page needs to show it: titles, queries' texts and rankings."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from monitor.analysis.rankings import SideBySide
from monitor.model.diagnosis import Diagnosis, FindDocuments
from monitor.model.run import Run


@dataclass(frozen=True)
class Evidence:
    """`titles` and `texts` are those of the documents and queries that the diagnosis names.

    It is about the queries that `covers` names, or all.
    """

    diagnosis: Diagnosis
    k: int | None
    titles: dict[str, str]
    texts: dict[str, str]
    before_at: datetime | None
    after_at: datetime
    queries: Sequence[SideBySide]
    covers: Sequence[str] = ()


def gather_evidence(
    diagnosis: Diagnosis,
    k: int | None,
    before: Run | None,
    after: Run,
    queries: Sequence[SideBySide],
    find_documents: FindDocuments,
) -> Evidence:
    named = (*diagnosis.gone, *diagnosis.unjudged)
    known = find_documents(each.doc_id for each in named)
    titles = {each.doc_id: known[each.doc_id].title for each in named if each.doc_id in known}
    asked = {*diagnosis.empty, *diagnosis.unstable, *(q for each in named for q in each.query_ids)}
    texts = {query.id: query.text for query in after.judgments.queries if query.id in asked}
    before_at = before.started_at if before else None
    return Evidence(diagnosis, k, titles, texts, before_at, after.started_at, queries)
