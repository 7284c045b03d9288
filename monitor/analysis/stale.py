"""The parts of a judged set that time has overtaken."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from monitor.analysis.archive import Archive, Period
from monitor.analysis.rankings import asked_alike
from monitor.model.answer import Outcome
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL
from monitor.model.run import Run
from monitor.model.schedule import EPOCH
from monitor.store.runs import last_returned


@dataclass(frozen=True)
class StaleDocument:
    """A relevant document that used to be returned, and that no query returns now."""

    doc_id: str
    title: str
    relevant_to: int
    last_returned_at: datetime


@dataclass(frozen=True)
class UnjudgedQuery:
    """A query, with how many of its latest results have no judgment."""

    query_id: str
    query: str
    unjudged: int
    results: int


@dataclass(frozen=True)
class Staleness:
    """`documents` have not been returned `since`; the oldest stored run is `watched_since`."""

    monitor: str
    since: datetime
    watched_since: datetime
    documents: list[StaleDocument]
    queries: list[UnjudgedQuery]


def staleness(archive: Archive, since: datetime) -> Staleness:
    first = archive.run(archive.range(Period(EPOCH), 1).first)
    latest = archive.load()
    documents = _stale_documents(archive, latest, since)
    queries = _unjudged_queries(archive.monitor.judgments, latest)
    return Staleness(archive.monitor.name, since, first.started_at, documents, queries)


def _stale_documents(archive: Archive, latest: Run, since: datetime) -> list[StaleDocument]:
    """One that was never returned is left out, as it may only be hard to find."""
    judgments = archive.monitor.judgments
    relevant = Counter(doc for query in judgments.query_ids for doc in judgments.relevant(query))
    returned = {doc for stage in latest.answers.values() for a in stage.values() for doc in a.ids}
    absent = [doc for doc in relevant if doc not in returned]
    seen = last_returned(archive.connection, archive.id, set(absent)) if absent else {}
    stale = {doc: at for doc in absent if (at := seen.get(doc)) and at < since}
    titles = {doc: known.title for doc, known in archive.documents(list(stale)).items()}
    found = (StaleDocument(doc, titles.get(doc, ""), relevant[doc], stale[doc]) for doc in stale)
    return sorted(found, key=lambda one: -one.relevant_to)


def _unjudged_queries(judgments: Judgments, run: Run) -> list[UnjudgedQuery]:
    found = []
    for query in judgments.queries:
        if query.id in judgments.by_text or not asked_alike(run, query):
            continue
        answer = run.answers[FINAL][query.id]
        unjudged = sum(doc not in judgments.grades[query.id] for doc in answer.ids)
        if unjudged and answer.outcome is Outcome.OK:
            found.append(UnjudgedQuery(query.id, query.text, unjudged, len(answer.ids)))
    return sorted(found, key=lambda query: (-query.unjudged, query.results))
