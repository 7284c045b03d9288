"""The evidence query by query: what fell, what rose, and what is not judged."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from heapq import nlargest
from statistics import fmean
from typing import NamedTuple

from monitor.diagnosis.findings import Move, QueryLoss
from monitor.diagnosis.subject import Ranking, Subject
from monitor.scoring.answers import score_answers

_QUERIES = 20
_MOVES = 10


class Unjudged(NamedTuple):
    """Unjudged top results, new since the earlier run if there is one, and the mean at best."""

    by_query: Mapping[str, list[str]]
    best_case: float | None

    @property
    def counts(self) -> Counter[str]:
        return Counter(doc for docs in self.by_query.values() for doc in docs)


def worst_queries(subject: Subject, losses: Mapping[str, float]) -> tuple[QueryLoss, ...]:
    worse = (query for query, loss in losses.items() if loss > 0)
    return tuple(_query(subject, q) for q in nlargest(_QUERIES, worse, key=losses.__getitem__))


def _query(subject: Subject, query: str) -> QueryLoss:
    old, new = subject.old_ranking(query), subject.ranking(query)
    was, now = _ranks(old), _ranks(new)

    def moves(docs: list[str]) -> tuple[Move, ...]:
        shown = list(dict.fromkeys(docs))[:_MOVES]
        return tuple(Move(d, subject.grade(query, d), was.get(d), now.get(d)) for d in shown)

    if subject.before:
        top = subject.top(old)
        relevant = (doc for doc in top if subject.is_relevant(query, doc))
        fell = [doc for doc in relevant if doc not in now or now[doc] > was[doc]]
        rose = [doc for doc in subject.top(new) if doc not in top or _overtook(doc, was, now)]
    else:
        top = subject.top(new)
        missed = (doc for doc in subject.judgments.relevant(query) if doc not in top)
        fell = sorted(
            missed, key=lambda d: (now.get(d, len(new) + 1), -(subject.grade(query, d) or 0))
        )
        rose = [doc for doc in top if not subject.is_relevant(query, doc)]
    text = subject.judgments.query(query).text
    return QueryLoss(
        query, text, subject.was.get(query), subject.now[query], moves(fell), moves(rose)
    )


def _overtook(doc: str, was: Mapping[str, int], now: Mapping[str, int]) -> bool:
    """Whether it passed another result, rather than closed a gap."""
    if now[doc] >= was[doc]:
        return False
    return any(was[other] < was[doc] and now[other] > now[doc] for other in was.keys() & now.keys())


def _ranks(ranking: Ranking) -> dict[str, int]:
    return {doc: rank for rank, doc in reversed(list(enumerate(ranking, start=1)))}


def unjudged_results(subject: Subject, losses: Mapping[str, float]) -> Unjudged:
    """Those of the queries that lost, worst first."""
    judgments, found = subject.judgments, {}
    for query in sorted((q for q in losses if losses[q] > 0), key=losses.__getitem__, reverse=True):
        known = {*judgments.grades[query], *subject.top(subject.old_ranking(query))}
        top = dict.fromkeys(subject.top(subject.ranking(query)))
        if docs := [doc for doc in top if doc not in known]:
            found[query] = docs
    if not found:
        return Unjudged({}, None)
    grades = {
        query: {
            **judgments.grades[query],
            **dict.fromkeys(docs, max(judgments.grades[query].values())),
        }
        for query, docs in found.items()
    }
    hopeful = replace(judgments, queries=tuple(map(judgments.query, found)), grades=grades)
    scores = score_answers(hopeful, subject.after.answers, [subject.measure])[subject.measure]
    best = dict(zip(found, scores.tolist(), strict=True))
    return Unjudged(found, fmean(max(now, best.get(q, 0)) for q, now in subject.now.items()))
