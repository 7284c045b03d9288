"""The evidence in a diagnosis: queries, groups, unstable answers, onset and edited judgments."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from monitor.diagnosis.hits import missed
from monitor.diagnosis.run_pair import MOST, RunPair
from monitor.model.cause import Onset
from monitor.model.diagnosis import GroupLoss, JudgmentChange, Move, QueryLoss
from monitor.model.measure import Floats
from monitor.model.run import Run
from monitor.scoring.answers import score_answers, score_run
from monitor.scoring.index import Flags
from monitor.scoring.passages import marked_passages
from monitor.scoring.statistics import TOLERANCE, mean
from monitor.slo.regression import RECENT_RUNS
from monitor.text import counted, truncate

# How many queries a diagnosis lists, and how many documents for each.
_QUERIES = 20
_MOVES = 10
# A group is named when chance would put the loss there less often than this.
_BY_CHANCE = 0.01
# An answer is bad when it has lost this much more of its results than usual.
_BAD = 0.25
# A value is named when this share of the lost documents has it, and this share of its own is lost.
_NEARLY_ALL = 0.8
# So many of the documents that are still returned show how common a value is.
_SAMPLE = 500


def worst_queries(pair: RunPair) -> tuple[QueryLoss, ...]:
    return tuple(_query(pair, query) for query in pair.worse[:_QUERIES])


def _query(pair: RunPair, query: str) -> QueryLoss:
    hits = pair.hits(pair.before, query), pair.hits(pair.after, query)
    was, now = ({key: hit.rank for key, hit in side.items()} for side in hits)
    old, new = pair.top(pair.before, query), pair.top(pair.after, query)

    def move(key: str) -> Move:
        hit = hits[1].get(key) or hits[0].get(key)
        doc, grade = (hit.doc_id, hit.grade) if hit else (key, pair.judgments.grades[query][key])
        return Move(doc, grade, was.get(key), now.get(key))

    def moves(keys: Iterable[str]) -> tuple[Move, ...]:
        return tuple(map(move, list(keys)[:_MOVES]))

    def overtook(key: str) -> bool:
        """Whether it passed another hit, rather than closed a gap."""
        passed = (was[other] < was[key] and now[other] > now[key] for other in was if other in now)
        return now[key] < was[key] and any(passed)

    if not pair.scored:
        fell = moves(key for key in old if key not in now)
        rose = moves(key for key in new if pair.before and key not in was)
    elif pair.wants_low:
        fell, rose = (), moves(key for key in new if new[key].relevant)
    elif pair.before:
        fell = moves(key for key in old if old[key].relevant and now.get(key, math.inf) > was[key])
        rose = moves(key for key in new if key not in old or overtook(key))
    else:
        fell = moves(
            () if pair.by_text(query) else missed(pair.judgments, query, was, now, pair.measure.k)
        )
        rose = moves(key for key in new if not new[key].relevant)
    at, text = pair.query_ids.index(query), pair.judgments.query(query).text
    before = float(pair.was[at]) if pair.before else None
    return QueryLoss(query, text, before, float(pair.now[at]), fell, rose, _missing(pair, query))


def _missing(pair: RunPair, query: str) -> str:
    if not pair.by_text(query) or pair.wants_low:
        return ""
    texts = pair.answer(pair.after, query).texts[: pair.measure.k]
    passages = marked_passages(pair.judgments, query, texts)
    missing = (part.text for parts in passages for part in parts if not part.found)
    return max(missing, key=len, default="").strip()


def unjudged_results(pair: RunPair) -> dict[str, list[str]]:
    """For the queries that lost, worst first, the unjudged documents that are new at the top."""
    found = {}
    for query in pair.worse if pair.scored and not pair.wants_low else ():
        old, new = (
            pair.answer(run, query).ids[: pair.measure.k] for run in (pair.before, pair.after)
        )
        known = {*pair.judgments.grades[query], *old}
        if not pair.by_text(query) and (docs := [d for d in dict.fromkeys(new) if d not in known]):
            found[query] = docs
    return found


def best_case(pair: RunPair, unjudged: Mapping[str, list[str]]) -> float:
    """The mean if all of these results are relevant."""
    judgments = pair.judgments
    grades = {query: dict(judgments.grades[query]) for query in unjudged}
    for query, docs in unjudged.items():
        grades[query] |= dict.fromkeys(docs, max(grades[query].values()))
    optimistic = replace(judgments.only(map(judgments.query, unjudged)), grades=grades)
    scores = score_answers(optimistic, pair.after.answers, [pair.measure])[pair.measure]
    best = dict(zip(optimistic.query_ids, scores.tolist(), strict=True))
    return float(np.maximum(pair.now, [best.get(query, 0) for query in pair.query_ids]).mean())


def group_at_fault(pair: RunPair) -> GroupLoss | None:
    """The group that holds most of the loss, if chance would hardly have put it there."""
    losses, total, members = pair.losses, float(pair.losses.sum()), defaultdict(list)
    for at, query in enumerate(map(pair.judgments.query, pair.query_ids)):
        for field in query.fields:
            for group in query.groups(field):
                members[field, group].append(at)
    if total <= 0 or not members:
        return None
    chance, (field, group) = min(
        (_log_chance(losses[at], total, len(at) / len(losses)), key) for key, at in members.items()
    )
    inside = members[field, group]
    exactly = len(losses) > len(inside) > 1 and inside == np.flatnonzero(losses > 0).tolist()
    if chance > math.log(_BY_CHANCE) and not exactly:
        return None
    share = min(float(losses[inside].sum()) / total, 1.0)
    before = float(pair.was[inside].mean()) if pair.before else None
    return GroupLoss(field, group, len(inside), share, before, float(pair.now[inside].mean()))


def _log_chance(losses: Floats, total: float, size: float) -> float:
    """Of this many separate losses all landing in a group that is `size` of the queries."""
    held = float(losses.sum())
    share = min(held / total, 1.0)
    if share < MOST or share <= size:
        return 0.0
    separate = held**2 / float(losses @ losses)
    if separate < 1.5:
        return 0.0
    elsewhere = (1 - share) * math.log((1 - share) / (1 - size)) if share < 1 else 0.0
    return -separate / share * (share * math.log(share / size) + elsewhere)


def what_the_lost_share(pair: RunPair) -> str:
    """A value of a shown field that the lost documents have, and hardly any that are left."""
    lost = {doc for doc, _ in pair.gone}
    if len(lost) < 5 or len(pair.gone) < MOST * len(pair.left):
        return ""
    values = Counter(item for one in pair.documents(lost).values() for item in one.fields.items())
    shared = [
        (item, count) for item, count in values.most_common() if count >= _NEARLY_ALL * len(lost)
    ]
    kept = sorted({doc for hits in pair.new_hits for doc, _ in hits}) if shared else []
    step = len(kept) // _SAMPLE + 1
    others = pair.documents(kept[::step]).values() if kept else ()
    for (field, value), count in shared:
        remaining = step * sum(one.fields.get(field) == value for one in others)
        if others and count >= _NEARLY_ALL * (count + remaining):
            which = "All" if count == len(lost) else f"{count:,} of the"
            return f"{which} {len(lost):,} lost documents have {truncate(field)} {truncate(value)}."
    return ""


def unstable_queries(pair: RunPair) -> Flags:
    """Queries whose score turned round at least twice lately, and is no lower than it has been."""
    if not pair.scored or pair.wants_low:
        return np.zeros(pair.change.size, np.bool_)
    last, *rows = map(pair.values, [*pair.earlier[-RECENT_RUNS:], pair.after])
    turns, heading = np.zeros((2, len(last)))
    # The lowest score that the query has come back from.
    lowest = np.full(len(last), np.inf)
    for row in rows:
        step = (row - last > TOLERANCE).astype(float) - (last - row > TOLERANCE)
        turns += step * heading < 0
        lowest = np.where(step > 0, np.minimum(lowest, last), lowest)
        heading, last = np.where(step != 0, step, heading), np.where(np.isnan(row), last, row)
    unstable: Flags = (turns >= 2) & (pair.now >= lowest - TOLERANCE)
    return unstable


def bad_requests(pair: RunPair) -> tuple[float, str]:
    """The share of requests that go wrong, and how, if they are other queries' in each run."""
    change = pair.change
    since = [pair.ranked(run) for run in pair.earlier if run.run_id > change.before[-1].run_id]
    normal = [(pair.usual_overlaps - pair.overlaps(run) > _BAD).sum() for run in change.recent]
    usual, count = max(normal), (pair.drops > _BAD).sum()
    runs = [*since[-RECENT_RUNS // 2 :], change.after[-1]]
    drops = np.array([pair.usual_overlaps - pair.overlaps(run) for run in runs])
    struck = (drops > _BAD).sum(axis=1) >= max(2 * usual + 1, count / 5)
    if not struck[-1] or struck.sum() < 2:
        return 0.0, ""
    empty, drops = np.array([run.lengths[change.at] == 0 for run in runs])[struck], drops[struck]
    bad = drops > _BAD
    good = drops < drops[bad].mean() / 4
    swapped = min((bad[:-1] & good[1:]).sum(), (good[:-1] & bad[1:]).sum())
    if swapped < bad[:-1].sum() / 4 or bad.sum() <= len(drops):
        return 0.0, ""
    if drops[bad].sum() < MOST * np.nansum(drops):
        return 0.0, ""
    # An empty answer has nothing to lose, so it shows no fault.
    share = float(bad.sum() / len(drops) - usual) / (np.count_nonzero(change.lengths[0]) or 1)
    lose = f"lose {drops[bad].mean():.0%} of their results"
    return share, "come back empty" if empty[bad].mean() > MOST else lose


def onset(pair: RunPair) -> Onset | None:
    """The first of the unbroken runs, up to the later one, that show the loss."""
    if pair.before is None or not pair.worse:
        return None
    losses, worse, first = pair.losses, pair.losses > 0, pair.after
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
    rescored = score_run(before, pair.judgments, measure)
    now = np.where(np.isnan(rescored), score_run(pair.after, pair.judgments, measure), rescored)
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
