"""Changes to the hits' text: missing, cut off, or split into other chunks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from monitor.diagnosis.run_pair import MOST, NamedCause, RunPair
from monitor.model.cause import Cause
from monitor.model.run import Run
from monitor.scoring.text import count_words, letters
from monitor.text import counted, has_words

# A stretch of so many letters, found in the old answer, shows that a chunk holds old text.
_PROBE = 30
# A smaller splitter also gives chunks that start like old ones, but as many that do not.
_NEARLY_ALL = 0.9
# Sizes nearer to each other than this are the same.
_SAME_SIZE = 0.9


def missing_text(pair: RunPair) -> NamedCause | None:
    """Hits that have no text, and many more of them than the earlier run had."""
    now, was = _blank(pair, pair.after), _blank(pair, pair.before)
    affected = [query for query in now if now[query] > was[query]]
    hits = len(_texts(pair, pair.after, pair.query_ids))
    if now.total() <= 2 * was.total():
        return None
    if 10 * now.total() < hits and not (pair.before and _explains(pair, affected)):
        return None
    return NamedCause(
        Cause.TEXT_MISSING,
        f"The text is missing from {now.total():,} of {counted(hits, 'result')}, "
        f"in {pair.of_all(len(affected))}.",
    )


def changed_text(pair: RunPair) -> NamedCause | None:
    """Hits that hold the text of the earlier ones, but are not the same."""
    known = set(_texts(pair, pair.before, pair.query_ids))
    kinds = {query: _kinds(pair, query, known) for query in pair.query_ids}
    affected = [query for query, of in kinds.items() if of.total() > of["same"]]
    total = sum((kinds[query] for query in affected), Counter[str]())
    changed = total.total() - total["same"]
    if changed < 2 or not _explains(pair, affected):
        return None
    was, now = (
        fmean(map(count_words, _texts(pair, run, affected))) for run in (pair.before, pair.after)
    )
    if total["cut"] >= max(_NEARLY_ALL * (total["cut"] + total["inside"]), changed / 2):
        return NamedCause(
            Cause.TEXT_MISSING,
            f"The text of {counted(total['cut'], 'result')} is cut off, in "
            f"{pair.of_all(len(affected))}: from {was:,.0f} words a result to {now:,.0f}.",
        )
    resized = min(was, now) < _SAME_SIZE * max(was, now)
    # Another ranker brings in chunks that overlap their neighbours, but keeps many as they were.
    if total["same"] > changed:
        return None
    if not resized and pair.scored and not any(map(pair.by_text, affected)):
        return None
    return NamedCause(
        Cause.CHUNKS_CHANGED,
        f"The chunks changed for {pair.of_all(len(affected))}: "
        f"from {was:,.0f} words each on average to {now:,.0f}.",
    )


def _explains(pair: RunPair, affected: Sequence[str]) -> bool:
    return bool(affected) and pair.loss_of(affected) >= MOST * pair.loss_of(pair.query_ids)


def _texts(pair: RunPair, run: Run | None, query_ids: Iterable[str]) -> list[str]:
    return [text for query in query_ids if run for text in pair.answer(run, query).texts]


def _blank(pair: RunPair, run: Run | None) -> Counter[str]:
    return Counter(
        q for q in pair.query_ids for text in _texts(pair, run, [q]) if not has_words(text)
    )


def _kinds(pair: RunPair, query: str, known: set[str]) -> Counter[str]:
    """Counts a query's hits by how their text relates to that of its old hits.

    It is the `same`, or the start of one that was `cut`, or `inside` one, or `across` an edge.
    """
    texts = _texts(pair, pair.after, [query])
    new = [letters(text) for text in texts if text not in known]
    kinds = Counter(same=len(texts) - len(new))
    old = [letters(text) for text in _texts(pair, pair.before, [query])] if new else []
    for text in filter(None, new):
        if text in old:
            kinds["same"] += 1
        elif any(one.startswith(text) and len(text) < _SAME_SIZE * len(one) for one in old):
            kinds["cut"] += 1
        elif any(text in one for one in old):
            kinds["inside"] += 1
        elif any(_middle(text) in one or _middle(one) in text for one in filter(None, old)):
            kinds["across"] += 1
    return kinds


def _middle(text: str) -> str:
    start = max(len(text) - _PROBE, 0) // 2
    return text[start : start + _PROBE]
