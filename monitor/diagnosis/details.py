"""The evidence in a diagnosis: queries, groups, unstable answers, onset and edited judgments."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from heapq import nlargest
from statistics import fmean
from typing import NamedTuple

import numpy as np

from monitor.diagnosis.ranks import RankChanges
from monitor.diagnosis.run_pair import MOST, RunPair
from monitor.model.cause import Onset
from monitor.model.diagnosis import GroupLoss, JudgmentChange, Move, QueryLoss
from monitor.model.run import Run
from monitor.scoring.answers import score_answers, score_run
from monitor.scoring.passages import marked_passages
from monitor.scoring.statistics import TOLERANCE, mean
from monitor.slo.regression import RECENT_RUNS
from monitor.text import counted

# How many queries a diagnosis lists, and how many documents for each.
_QUERIES = 20
_MOVES = 10
# A group is named when chance would put the loss there less often than this.
_BY_CHANCE = 0.01


class UnjudgedResults(NamedTuple):
    """Unjudged top results, new since the earlier run if there is one, and the mean at best."""

    by_query: Mapping[str, list[str]]
    best_case: float | None

    @property
    def by_document(self) -> dict[str, list[str]]:
        queries = defaultdict(list)
        for query, docs in self.by_query.items():
            for doc in docs:
                queries[doc].append(query)
        return queries


def worst_queries(pair: RunPair, losses: Mapping[str, float]) -> tuple[QueryLoss, ...]:
    worse = (query for query, loss in losses.items() if loss > 0)
    return tuple(_query(pair, q) for q in nlargest(_QUERIES, worse, key=losses.__getitem__))


def _query(pair: RunPair, query: str) -> QueryLoss:
    old, new = pair.old_ranking(query), pair.ranking(query)
    changes = RankChanges(old, new, partial(pair.grade, query))

    def moves(docs: list[str]) -> tuple[Move, ...]:
        return tuple(map(changes.move, list(dict.fromkeys(docs))[:_MOVES]))

    if not pair.scored:
        fell = [doc for doc in pair.top(old) if doc not in changes.after]
        rose = [doc for doc in pair.top(new) if pair.before and doc not in changes.before]
    elif pair.before:
        top = pair.top(old)
        fell = [doc for doc in top if pair.is_relevant(query, doc) and changes.fell(doc)]
        rose = [doc for doc in pair.top(new) if doc not in top or changes.overtook(doc)]
    else:
        fell = changes.missed(pair.relevant(query), pair.measure.k)
        rose = [doc for doc in pair.top(new) if not pair.is_relevant(query, doc)]
    text = pair.judgments.query(query).text
    scores = pair.was.get(query), pair.now[query]
    return QueryLoss(query, text, *scores, moves(fell), moves(rose), _missing_text(pair, query))


def _missing_text(pair: RunPair, query: str) -> str:
    if not (pair.scored and pair.by_text(query)):
        return ""
    texts = pair.top(pair.answer(pair.after, query).texts)
    passages = marked_passages(pair.judgments, query, texts)
    missing = (part.text for parts in passages for part in parts if not part.found)
    return max(missing, key=len, default="").strip()


def unjudged_results(pair: RunPair, losses: Mapping[str, float]) -> UnjudgedResults:
    """Those of the queries that lost, worst first."""
    judgments, found = pair.judgments, {}
    worse = (q for q, loss in losses.items() if loss > 0 and pair.scored and not pair.by_text(q))
    for query in sorted(worse, key=losses.__getitem__, reverse=True):
        known = {*judgments.grades[query], *pair.top(pair.old_ranking(query))}
        top = dict.fromkeys(pair.top(pair.ranking(query)))
        if docs := [doc for doc in top if doc not in known]:
            found[query] = docs
    if not found:
        return UnjudgedResults({}, None)
    grades = {
        query: {
            **judgments.grades[query],
            **dict.fromkeys(docs, max(judgments.grades[query].values())),
        }
        for query, docs in found.items()
    }
    optimistic = replace(judgments.only(map(judgments.query, found)), grades=grades)
    scores = score_answers(optimistic, pair.after.answers, [pair.measure])[pair.measure]
    best = dict(zip(found, scores.tolist(), strict=True))
    return UnjudgedResults(found, fmean(max(now, best.get(q, 0)) for q, now in pair.now.items()))


def group_at_fault(pair: RunPair, losses: Mapping[str, float]) -> GroupLoss | None:
    """The group that holds most of the loss, if chance would hardly have put it there."""
    total = sum(losses.values())
    if total <= 0:
        return None
    queries = [pair.judgments.query(query) for query in pair.query_ids]
    members = defaultdict(list)
    for field in sorted({field for query in queries for field in query.fields}):
        for query in queries:
            for group in query.groups(field):
                members[field, group].append(query.id)
    chances = {
        key: _log_chance([losses[query] for query in ids], total, len(ids) / len(queries))
        for key, ids in members.items()
    }
    best = min(chances, key=chances.__getitem__, default=None)
    if best is None:
        return None
    ids = members[best]
    exactly = len(queries) > len(ids) > 1 and set(ids) == {q for q in losses if losses[q] > 0}
    if chances[best] > math.log(_BY_CHANCE) and not exactly:
        return None
    return GroupLoss(
        field=best[0],
        group=best[1],
        queries=len(ids),
        share_of_loss=min(sum(losses[query] for query in ids) / total, 1.0),
        before=fmean(pair.was[query] for query in ids) if pair.before else None,
        after=fmean(pair.now[query] for query in ids),
    )


def _log_chance(losses: Sequence[float], total: float, size: float) -> float:
    """Of this many separate losses all landing in a group that is `size` of the queries."""
    held = sum(losses)
    share = min(held / total, 1.0)
    if share < MOST or share <= size:
        return 0.0
    separate = held**2 / sum(loss * loss for loss in losses)
    if separate < 1.5:
        return 0.0
    elsewhere = (1 - share) * math.log((1 - share) / (1 - size)) if share < 1 else 0.0
    return -separate / share * (share * math.log(share / size) + elsewhere)


def unstable_queries(pair: RunPair) -> list[str]:
    """Queries whose score turned round at least twice lately, and is no lower than it has been."""
    runs = [*pair.earlier[-RECENT_RUNS:], pair.after]
    scores = np.array([pair.scores_of(run)[pair.positions] for run in runs])
    turns, heading, last = np.zeros(scores.shape[1]), np.zeros(scores.shape[1]), scores[0]
    # The lowest score that the query has come back from.
    lowest = np.full(scores.shape[1], np.inf)
    for row in scores[1:]:
        step = np.nan_to_num(row - last)
        step = np.sign(step) * (np.abs(step) > TOLERANCE)
        turns += step * heading < 0
        lowest = np.where(step > 0, np.minimum(lowest, last), lowest)
        heading, last = np.where(step != 0, step, heading), np.where(np.isnan(row), last, row)
    unstable = (turns >= 2) & (scores[-1] >= lowest - TOLERANCE)
    return [pair.query_ids[at] for at in np.flatnonzero(unstable)]


def onset(pair: RunPair) -> Onset | None:
    """The first of the unbroken runs, up to the later one, that show the loss."""
    if pair.before is None:
        return None
    losses = pair.losses_in(pair.after)
    worse = losses > TOLERANCE
    if not worse.any():
        return None
    first = pair.after
    for back, run in enumerate(reversed(pair.earlier), start=1):
        then = pair.losses_in(run)
        seen = ~np.isnan(then)
        if not (seen & worse).any():
            continue
        most_of_it = 2 * then[seen & worse].sum() > losses[seen & worse].sum()
        under_way = then[seen].sum() > 2 * np.sqrt(then[seen] @ then[seen]) + TOLERANCE
        if run.run_id <= pair.before.run_id or not (most_of_it or under_way):
            unbroken = back <= min(RECENT_RUNS, len(pair.recent))
            return Onset(first.run_id, first.started_at, exact=unbroken)
        first = run
    return None


def judgment_change(pair: RunPair) -> JudgmentChange | None:
    if pair.before is None or pair.before.judgments is pair.judgments or not pair.scored:
        return None
    old, new = pair.before.judgments, pair.judgments
    shared = [query for query in new.query_ids if query in old.positions]
    added = removed = regraded = 0
    for query in shared:
        was, now = old.grades[query], new.grades[query]
        if was != now:
            added += len(now.keys() - was.keys())
            removed += len(was.keys() - now.keys())
            regraded += sum(was.get(doc, grade) != grade for doc, grade in now.items())
        had, has = (set(judgments.passages.get(query, ())) for judgments in (old, new))
        added, removed = added + len(has - had), removed + len(had - has)
    counts = (
        added,
        removed,
        regraded,
        len(new.queries) - len(shared),
        len(old.queries) - len(shared),
        sum(old.query(query).text != new.query(query).text for query in shared),
    )
    if not any(counts) and old.relevant_from == new.relevant_from:
        return None
    return JudgmentChange(*counts, effect=_edit_effect(pair, pair.before))


def _edit_effect(pair: RunPair, before: Run) -> float:
    """The move of the mean, less the part that changed answers explain."""
    measure, chosen = pair.measure, pair.chosen
    then = score_run(before, before.judgments, measure)
    rescored = pair.scores_of(before)
    now = np.where(np.isnan(rescored), pair.scores_of(pair.after), rescored)
    if chosen is not None:
        then = then[[query in chosen for query in before.judgments.query_ids]]
        now = now[[query in chosen for query in pair.judgments.query_ids]]
    old_mean, new_mean = mean(then), mean(now)
    return 0.0 if old_mean is None or new_mean is None else round(new_mean - old_mean, 12)


def describe_edits(change: JudgmentChange) -> str:
    parts = [
        f"{counted(count, noun)} {verb}"
        for count, noun, verb in (
            (change.added, "grade", "added"),
            (change.removed, "grade", "removed"),
            (change.regraded, "grade", "changed"),
            (change.queries_added, "query", "added"),
            (change.queries_removed, "query", "removed"),
            (change.queries_reworded, "query", "reworded"),
        )
        if count
    ]
    return ", ".join(parts) or "a new relevant_from"
