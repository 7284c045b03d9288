"""The causes of a loss between two runs, as a table. The first row that gives a sentence wins."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from statistics import fmean

import numpy as np

from monitor.comparison import gauges
from monitor.comparison.comparison import z_score
from monitor.comparison.ranking import ABSENT, FULL_ANSWER, NOTHING
from monitor.comparison.signals import Limits, find_harms
from monitor.diagnosis import details
from monitor.diagnosis.run_pair import MOST, RunPair
from monitor.diagnosis.stages import buried_by_reranker, lost_by_earlier_stage
from monitor.model.cause import Cause
from monitor.model.measure import DUPLICATES
from monitor.model.regression import Signal
from monitor.model.rule import Statistic
from monitor.scoring.duplicates import duplicate_places
from monitor.scoring.index import Flags
from monitor.scoring.text import count_words, letters
from monitor.text import counted, listed, truncate

# A cause, and a function that gives the sentence for it, or "" if it does not fit.
Row = tuple[Cause, Callable[[RunPair], str]]

# One document is blamed only if it hurt this many queries. For fewer, that is ordinary churn.
_MANY_QUERIES = 3
# A fault is one of a few queries up to this share of them.
_FEW = 0.25
# The other answers are much as they were while they lose less than this share of their results.
_MUCH_THE_SAME = 0.2
# Results have kept their order unless this share more of their pairs than usual changed places.
_IN_ORDER = 0.03
# A stretch of so many letters, found in the old answer, shows that a chunk holds old text.
_PROBE = 30
_ID_PARTS = re.compile(r"[^\W\d_]+|\d+")


def _judgments_changed(pair: RunPair) -> str:
    """The edit moved the mean further than the answers did, and not the other way."""
    edits, by_answers = details.judgment_change(pair), float(pair.losses.mean())
    if edits is None or abs(edits.effect) <= abs(by_answers):
        return ""
    helped = (edits.effect > 0) != pair.wants_low
    if helped and (by_answers > 0 or _has_regressed(pair)):
        return ""
    return (
        f"The judgments changed ({details.describe_edits(edits)}), which alone moves "
        f"{pair.measure} by {edits.effect:+.3g}."
    )


def unwanted_documents(pair: RunPair) -> str:
    """Under a `<=` rule, the judged documents are those that should not come back."""
    if not (pair.wants_low and pair.scored and pair.losses.sum() > 0):
        return ""
    hits = (hit for query in pair.worse for hit in pair.top(pair.after, query).values())
    docs = list(dict.fromkeys(hit.doc_id for hit in hits if hit.relevant))
    return (
        f"Documents that the rule should keep out come back for {pair.of_all(len(pair.worse))}"
        f"{f' ({listed(docs)})' if docs else ''}."
    )


def duplicates(pair: RunPair) -> str:
    is_limited = pair.measure.kind == DUPLICATES
    if not (pair.losses.sum() > 0 if is_limited else _evidence(pair, Signal.DUPLICATES)):
        return ""
    k, copies = pair.measure.k if is_limited else pair.view.depth, defaultdict(list)
    for query in pair.query_ids:
        answer = pair.answer(pair.after, query)
        for place in duplicate_places(pair.judgments, answer, k):
            copies[query].append((answer.text_ids or answer.ids)[place])
    docs = Counter(doc for some in copies.values() for doc in some)
    return (
        f"The answers to {pair.of_all(len(copies))} hold {counted(docs.total(), 'duplicate')} "
        f"({listed([doc for doc, _ in docs.most_common()])}), with the id or nearly the text of "
        "a higher result."
    )


def blank_text(pair: RunPair) -> str:
    """Many more hits have no text, or a stub for it, than in the earlier run."""
    after = pair.change.after[-1]
    was, now = (
        np.array([sum(map(after.lacks_text, pair.answer(run, q).texts)) for q in pair.query_ids])
        for run in (pair.before, pair.after)
    )
    if now.sum() <= 2 * was.sum():
        return ""
    hits = int(pair.lengths.sum())
    if 10 * now.sum() < hits and not (pair.before and pair.explains(now > was)):
        return ""
    stubs = listed([*filter(None, map(pair.excerpt, sorted(after.stubs)))])
    return (
        f"The text is missing from {now.sum():,} of {counted(hits, 'result')}, "
        f"in {pair.of_all((now > was).sum())}.{stubs and f' In its place stands {stubs}.'}"
    )


def _cut_text(pair: RunPair) -> str:
    cut = -gauges.texts(pair.change)(pair.change.after[-1])
    if cut.sum() < 2 or not pair.explains(cut > 0):
        return ""
    was, now = _words(pair, pair.named(cut > 0))
    return (
        f"The text of {counted(int(cut.sum()), 'result')} is cut off, in "
        f"{pair.of_all((cut > 0).sum())}: from {was:,.0f} words a result to {now:,.0f}."
    )


def _some_requests(pair: RunPair) -> str:
    share, what = details.bad_requests(pair)
    if not share:
        return ""
    return (
        f"About {share:.0%} of requests {what}, for other queries in each run, "
        "as from one bad pod or a canary."
    )


def _ids_changed(pair: RunPair) -> str:
    """Ids that were never seen make up most answers, or are variants of the ids that left."""
    if pair.view.by_text:
        return ""
    change = pair.change
    unseen = change.entered & ~np.isin(change.new, change.before[-1].docs)
    stages = pair.before.answers.values() if pair.before and unseen.any() else ()
    seen = (answer.ids for answers in stages for answer in answers.values())
    known = set().union(*pair.judgments.grades.values(), *seen)
    renamed, all_new = np.zeros((2, change.size), np.bool_)
    for at in np.flatnonzero(unseen.any(axis=0) & change.left.any(axis=0)).tolist():
        new = [doc for doc in _ids(pair.new_hits[at], unseen[:, at]) if doc not in known]
        old = _ids(pair.old_hits[at], change.left[:, at])
        all_new[at], renamed[at] = len(new) == change.lengths[1][at], _any_resemble(old, new)
    if 2 * (renamed | all_new).sum() > np.count_nonzero(change.lengths[1]):
        renamed |= all_new
    if not pair.explains(renamed) or not _others_held(pair, renamed):
        return ""
    worst = int(np.where(renamed, pair.losses, -np.inf).argmax())
    return (
        f"The ids no longer match for {pair.of_all(renamed.sum())}, as after a re-index or a "
        f"re-chunk: {listed(_ids(pair.new_hits[worst], unseen[:, worst])[:2])} came back "
        f"in place of {listed(_ids(pair.old_hits[worst], change.left[:, worst])[:2])}."
    )


def _chunks_changed(pair: RunPair) -> str:
    """Most hits of some answers are new texts that hold a part of the old ones."""
    if not pair.change.after[-1].has_text:
        return ""
    known = {text for query in pair.query_ids for text in pair.answer(pair.before, query).texts}

    def is_split_anew(query: str) -> bool:
        old, new = (pair.answer(run, query).texts for run in (pair.before, pair.after))
        fresh = [letters(text) for text in new if text not in known]
        had = list(map(letters, old)) if fresh else []
        parts = sum(text not in had and any(_overlap(text, one) for one in had) for text in fresh)
        return parts > len(new) - len(fresh)

    split = np.array(list(map(is_split_anew, pair.query_ids)))
    if not pair.explains(split):
        return ""
    was, now = _words(pair, pair.named(split))
    return (
        f"The chunks changed for {pair.of_all(split.sum())}: "
        f"from {was:,.0f} words each on average to {now:,.0f}."
    )


def _crossed_answers(pair: RunPair) -> str:
    """Answers that share next to nothing with their past are much like another query's."""
    change = pair.change
    suspects = (change.overlaps <= _MUCH_THE_SAME) & (change.lengths[1] >= FULL_ANSWER)
    crossed, owners = np.zeros_like(suspects), defaultdict(list)
    for owner, docs in enumerate(change.before[-1].docs.T.tolist() if suspects.any() else ()):
        for doc in set(docs) - {NOTHING}:
            owners[doc].append(owner)
    for at in np.flatnonzero(suspects).tolist():
        # A filler that pads many answers says nothing about whose answer this is.
        found = (owners[doc] for doc in change.new[:, at].tolist() if len(owners[doc]) < 50)
        votes = Counter(owner for some in found for owner in some)
        crossed[at] = 3 * max(votes.values(), default=0) >= 2 * change.lengths[1][at]
    if 2 * crossed.sum() < suspects.sum() or not _broke_alone(pair, pair.drops > MOST, crossed):
        return ""
    return (
        f"Answers are crossed: at least {pair.of_all(crossed.sum())} now get the results of "
        "another query, as from a wrong cache key."
    )


def _empty_answers(pair: RunPair) -> str:
    old, new = pair.change.lengths
    empty = (old > 0) & (new == 0)
    # A cut-off that empties some answers shortens many others.
    were_full = np.count_nonzero(old[empty] >= FULL_ANSWER) >= _MANY_QUERIES
    if not _broke_alone(pair, new < old if were_full else empty, empty):
        return ""
    if empty.sum() == 1 and (_queries_broken(pair) or _lost_elsewhere(pair, *pair.named(empty))):
        return ""
    text, change = f"Answers went empty for {pair.of_all(empty.sum())}.", pair.change
    if shared := details.what_the_lost_share(pair):
        return f"{text} {shared}"
    lowest = np.fmin.reduce(change.after[-1].top_scores[change.at])
    under = change.before[-1].top_scores[change.at][empty] < lowest
    if under.sum() >= max(_MANY_QUERIES, MOST * empty.sum()):
        return f"{text} No top score is under {lowest:.3g} any more, as after a raised cut-off."
    return text


def _short_answers(pair: RunPair) -> str:
    """Answers stop early. Where documents leave the index, the rest close up instead."""
    was = np.array([len(pair.answer(pair.before, query).keys) for query in pair.query_ids])
    lost_places = np.minimum(was, pair.measure.k or was) - pair.lengths
    cut = (lost_places > 1) & (pair.lengths > 0) & (pair.change.sources[0] != ABSENT)
    for run in pair.change.recent:  # some answers are short now and then
        cut &= run.lengths[pair.change.at] >= pair.change.lengths[0]
    short = cut & (2 * pair.change.vanished.sum(axis=0) < lost_places)
    if not _broke_alone(pair, short, short):
        return ""
    return (
        f"Answers got short for {pair.of_all(short.sum())}: "
        f"from {was[short].mean():.3g} results on average to {pair.lengths[short].mean():.3g}."
    )


def _places_left_empty(pair: RunPair) -> str:
    """Full answers lost results from any rank, and the next best did not move up."""
    old, new = pair.change.lengths
    full = (old == pair.view.depth) & (new > 0)
    short = full & (new < old)
    if 2 * (old - new)[full].sum() <= pair.change.left[:, full].sum():
        return ""
    if short.sum() < max(_MANY_QUERIES, _FEW * full.sum()):
        return ""
    return (
        f"Answers got short for {pair.of_all(short.sum())}: results left and no others took their "
        "places, as when deleted documents are dropped after the search."
    )


def _unstable_queries(pair: RunPair) -> str:
    unstable = details.unstable_queries(pair)
    moved, total = pair.losses != 0, pair.losses.sum()
    if not (moved & unstable).any() or _documents_left(pair):
        return ""
    if (moved & ~unstable).any() and not 0 < MOST * total <= pair.losses[unstable].sum():
        return ""
    return (
        f"Results flip to and fro between runs for {pair.of_all(unstable.sum())}, "
        "as when replicas order ties differently."
    )


def _no_loss(pair: RunPair) -> str:
    """A regression rule sees more than the mean, so its breach always has another cause."""
    if _has_regressed(pair):
        return ""
    if not pair.scored:
        is_same = not (pair.change.changed.any() or pair.losses.any())
        return "Every query has the same results as before." if is_same else ""
    if pair.losses.sum() > 0 or (_documents_left(pair) and any(pair.gone.values())):
        return ""
    return (
        f"{pair.measure} has not {'risen' if pair.wants_low else 'fallen'}: "
        f"{counted(len(pair.worse), 'query')} got worse and {(pair.losses < 0).sum():,} better."
    )


def _one_kind_gone(pair: RunPair) -> str:
    if not (shared := details.what_the_lost_share(pair)):
        return ""
    return f"{shared} No query returns them any more."


def _one_document_on_top(pair: RunPair) -> str:
    change = pair.change
    firsts = Counter(change.new[0][change.entered[0]].tolist())
    for doc, count in firsts.most_common(1):
        topped = change.entered[0] & (change.new[0] == doc)
        if count >= max(_MANY_QUERIES, MOST * firsts.total()) and pair.explains(topped):
            name = pair.name(*pair.new_hits[int(topped.argmax())][0])
            return f"The document {name} now comes first for {pair.of_all(count)}."
    return ""


def _one_document_left(pair: RunPair) -> str:
    losses = dict(zip(pair.query_ids, pair.losses.clip(0).tolist(), strict=True))
    for hit, queries in pair.left.items() if pair.scored else ():
        hurt = [
            losses[query] for query in queries if losses[query] and pair.was_relevant(query, *hit)
        ]
        if len(hurt) >= _MANY_QUERIES and sum(hurt) >= MOST * sum(losses.values()):
            return (
                f"One document is behind most of the loss: {pair.name(*hit)} has left the top "
                f"results of {pair.of_all(len(hurt))}."
            )
    return ""


def _queries_broken(pair: RunPair) -> str:
    """A few queries lost all that was relevant, and the other answers are much as they were."""
    dead = gauges.dead(pair.change)
    if not 1 < dead.sum() <= _FEW * pair.change.size or not pair.explains(dead):
        return ""
    others = pair.drops[~dead]
    if others.sum() > max(2 * np.linalg.norm(others), pair.drops[dead].sum()):
        return ""
    broken = set(pair.named(dead))
    if len({query for hit in pair.gone for query in pair.left[hit]} - broken) > len(broken):
        return ""  # most of the queries that lost documents still work
    texts = [pair.judgments.query(query).text or query for query in pair.worse if query in broken]
    quoted = [f'"{truncate(text, 40)}"' for text in texts]
    return (
        f"{pair.of_all(len(broken))} that worked have nothing relevant left at the top "
        f"({listed(quoted)}); the others are much as they were."
    )


def _documents_gone(pair: RunPair) -> str:
    """A document that is not in the index leaves every answer that held it."""
    gone, found = pair.gone, len(pair.left) - len(pair.gone)
    confirmed = sum(len(pair.left[hit]) - 1 for hit in gone)
    if not gone or 2 * found > confirmed + _usually_found(pair) or not _documents_left(pair):
        return ""
    # An index loses from all answers alike. A search that goes astray takes many from a few.
    counts = pair.steady.left.sum(axis=0)
    if confirmed <= found and counts.var() > 2 * counts.mean():
        return ""
    named = [pair.name(*hit) for hit in sorted(gone, key=lambda hit: -len(gone[hit])) if gone[hit]]
    text = f"{counted(len(gone), 'document')} {'is' if len(gone) == 1 else 'are'} gone"
    text += " from every result"
    if named and len(gone) > 1 and pair.scored:
        text += f", {len(named):,} of them relevant"
    text += f" ({listed(named)})" if named else ""
    return f"{text}, as after a lost shard or a failed ingest." if len(gone) > 5 else f"{text}."


def _documents_missed(pair: RunPair) -> str:
    """A narrower search puts next to nothing new above the results that stay."""
    change = pair.steady
    left, arrived = change.share(change.vanished), change.share(change.arrived)
    if not _documents_left(pair) or left < 3 * arrived:
        return ""
    queries = {query for some in pair.left.values() for query in some}
    found = len(pair.left) - len(pair.gone)
    return (
        f"{pair.of_all(len(queries))} no longer find {counted(len(pair.left), 'document')} that "
        "they did, as after a narrower search or a new filter."
        f"{f' Other queries still find {found:,} of them.' if found else ''}"
    )


def _unjudged_on_top(pair: RunPair) -> str:
    """Unjudged documents came in above the rest, which kept their order."""
    unjudged = details.unjudged_results(pair)
    pushed = pair.change.arrived.any(axis=0) & ~pair.change.vanished.any(axis=0)
    pushed &= np.array([query in unjudged for query in pair.query_ids])
    if not _kept_order(pair) or pair.losses[pushed].sum() <= MOST * max(pair.losses.sum(), 0):
        return ""
    docs = Counter(doc for docs in unjudged.values() for doc in docs)
    return (
        f"New unjudged documents rank above relevant ones for {pair.of_all(pushed.sum())} "
        f"({listed([doc for doc, _ in docs.most_common()])}); if they are relevant, "
        f"{pair.measure} is {details.best_case(pair, unjudged):.3g}."
    )


def _scores_shifted(pair: RunPair) -> str:
    shift = _evidence(pair, Signal.SCORES_SHIFTED)
    return shift and (
        f"The hits' own scores shifted: {shift}, and {pair.change.turnover:.0%} of the top results "
        "are others, as when queries are embedded by another model than the index."
    )


def _worse_order(pair: RunPair) -> str:
    if not (pair.scored and pair.worse):
        return ""
    kept = _share_kept(pair, pair.worse)
    if kept < MOST:
        return ""
    return (
        f"Mostly the same documents come in a worse order: {pair.of_all(len(pair.worse))} rank "
        f"relevant ones lower, and keep {kept:.0%} of their results."
    )


def _reordered(pair: RunPair) -> str:
    changed = pair.named(pair.change.changed)
    if not changed or _share_kept(pair, changed) <= 1 - _MUCH_THE_SAME:
        return ""
    return f"Mostly the same documents come in another order for {pair.of_all(len(changed))}."


def _different_results(pair: RunPair) -> str:
    changed = pair.named(pair.change.changed)
    if not changed:
        return ""
    text = f"Results changed for {pair.of_all(len(changed))}, which keep "
    text += f"{_share_kept(pair, changed):.0%} of what they had"
    if pair.scored:
        return f"{text}, as after a change of ranker, analyser, model or filter."
    return f"{text}. Without judgments, this may be for better or for worse."


def _unclear(pair: RunPair) -> str:
    if not pair.worse:
        return "The cause is not clear: other runs show the change, and this one does not."
    return (
        f"The cause is not clear: {pair.measure} moved for {pair.of_all(len(pair.worse))}, "
        "though their first results are the same."
    )


# From the most specific to the least. The last row always fits.
CAUSES: tuple[Row, ...] = (
    (Cause.JUDGMENTS_CHANGED, _judgments_changed),
    (Cause.FLAGGED_HITS, unwanted_documents),
    (Cause.DUPLICATES, duplicates),
    (Cause.TEXT_MISSING, blank_text),
    (Cause.SOME_REQUESTS, _some_requests),
    (Cause.IDS_CHANGED, _ids_changed),
    (Cause.TEXT_MISSING, _cut_text),
    (Cause.CHUNKS_CHANGED, _chunks_changed),
    (Cause.CROSSED_ANSWERS, _crossed_answers),
    (Cause.EMPTY_ANSWERS, _empty_answers),
    (Cause.SHORT_ANSWERS, _short_answers),
    (Cause.SHORT_ANSWERS, _places_left_empty),
    (Cause.UNSTABLE_QUERIES, _unstable_queries),
    (Cause.NO_LOSS, _no_loss),
    (Cause.ONE_DOCUMENT, _one_document_on_top),
    (Cause.ONE_DOCUMENT, _one_document_left),
    (Cause.DOCUMENTS_GONE, _one_kind_gone),
    (Cause.QUERIES_BROKEN, _queries_broken),
    (Cause.DOCUMENTS_GONE, _documents_gone),
    (Cause.RERANKER_BURIED, buried_by_reranker),
    (Cause.UNJUDGED_ON_TOP, _unjudged_on_top),
    (Cause.CANDIDATES_LOST, lost_by_earlier_stage),
    (Cause.SCORES_SHIFTED, _scores_shifted),
    (Cause.DOCUMENTS_MISSED, _documents_missed),
    (Cause.WORSE_ORDER, _worse_order),
    (Cause.REORDERED, _reordered),
    (Cause.DIFFERENT_RESULTS, _different_results),
    (Cause.UNKNOWN, _unclear),
)


def _evidence(pair: RunPair, signal: Signal) -> str:
    """What the regression rule would say of one signal, or ""."""
    return "".join(harm.evidence for harm in find_harms(pair.change, Limits(frozenset({signal}))))


def _has_regressed(pair: RunPair) -> bool:
    return pair.expect is not None and pair.expect.statistic is Statistic.NO_REGRESSION


def _others_held(pair: RunPair, queries: Flags) -> bool:
    """Whether these are most of the queries, or the others are much as they were, or better."""
    if 2 * queries.sum() >= len(queries) or (pair.scored and z_score(pair.losses[~queries]) < -2):
        return True
    return bool(pair.drops[~queries].mean() < _MUCH_THE_SAME)


def _broke_alone(pair: RunPair, struck: Flags, broken: Flags) -> bool:
    """Any loss of documents, or change of ranker, also breaks a few of the shortest answers."""
    was_full = (pair.change.lengths[0][broken] >= FULL_ANSWER).any()
    if not broken.any() or (not was_full and pair.drops[~struck].sum() > struck.sum()):
        return False
    return pair.explains(struck) and _others_held(pair, struck)


def _lost_elsewhere(pair: RunPair, query: str) -> bool:
    """Whether a document that this query lost has gone from other answers too."""
    return any(query in pair.left[hit] and len(pair.left[hit]) > 1 for hit in pair.gone)


def _kept_order(pair: RunPair) -> bool:
    usual = pair.change.usual
    return pair.change.disorder <= _IN_ORDER + (1.5 * usual.disorder if usual else 0)


def _documents_left(pair: RunPair) -> bool:
    """Whether documents left and the rest closed up. A new ranker brings as many as it takes."""
    change = pair.steady
    left, arrived = change.share(change.vanished), change.share(change.arrived)
    all_new = (change.overlaps == 0) & (change.lengths[1] > 0)
    if pair.left and _evidence(pair, Signal.LOST):
        return True  # even if a batch or noise has reordered the rest
    if not pair.left or (left <= 1.5 * arrived if left else all_new.any()):
        return False
    return _kept_order(pair) or len(pair.gone) > 20 * (len(pair.left) - len(pair.gone))


def _usually_found(pair: RunPair) -> int:
    """How many results leave one answer, and stay in another, from one normal run to the next."""
    usual = pair.change.usual
    return int(np.isin(usual.old[usual.left], usual.new).sum()) if usual else 0


def _share_kept(pair: RunPair, query_ids: Iterable[str]) -> float:
    """The mean share of their top results that some queries still return, at any rank."""
    shares = []
    for query in query_ids:
        old, new = (pair.keys(pair.answer(run, query)) for run in (pair.before, pair.after))
        top = set(old[: pair.measure.k])
        shares.append(len(top.intersection(new)) / max(len(top), 1))
    return fmean(shares)


def _ids(hits: list[tuple[str, str]], places: Flags) -> list[str]:
    return [doc for (doc, _), marked in zip(hits, places.tolist(), strict=False) if marked]


def _any_resemble(old: list[str], new: list[str]) -> bool:
    """Ids are read without case, padding and punctuation, so that `KB_007#2` holds `kb-7`."""

    def parts(doc: str) -> str:
        found = _ID_PARTS.findall(doc.casefold()) or [doc]
        return f" {' '.join(part.lstrip('0') or '0' for part in found)} "

    others = list(map(parts, new))
    return any(one in other or other in one for one in map(parts, old) for other in others)


def _overlap(one: str, other: str) -> bool:
    """Whether the middle of the shorter text is in the longer."""
    short, long = sorted((one, other), key=len)
    start = max(len(short) - _PROBE, 0) // 2
    return bool(short) and short[start : start + _PROBE] in long


def _words(pair: RunPair, query_ids: list[str]) -> tuple[float, float]:
    """The mean size of these queries' hits, before and after."""
    was, now = (
        fmean(count_words(text) for query in query_ids for text in pair.answer(run, query).texts)
        for run in (pair.before, pair.after)
    )
    return was, now
