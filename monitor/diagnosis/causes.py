"""The likeliest cause of a loss between two runs: the change that explains most of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from monitor.diagnosis.changes import AnswerFaults, DocumentChanges, Loss
from monitor.diagnosis.details import UnjudgedResults
from monitor.diagnosis.run_pair import MOST, NamedCause, RunPair
from monitor.model.diagnosis import Cause
from monitor.slo.regression.detect import FULL_ANSWER
from monitor.text import counted, listed, truncate

_BROKEN = (Cause.IDS_CHANGED, Cause.CROSSED_ANSWERS, Cause.EMPTY_ANSWERS, Cause.SHORT_ANSWERS)
# One document is blamed only if it hurt this many queries. For fewer, that is ordinary churn.
_MANY_QUERIES = 3


@dataclass(frozen=True)
class LossEvidence:
    """All that is known of a loss between two runs, each part worked out when first asked for."""

    pair: RunPair
    unjudged: UnjudgedResults
    unstable: Sequence[str]

    @cached_property
    def faults(self) -> AnswerFaults:
        return AnswerFaults(self.pair)

    @cached_property
    def documents(self) -> DocumentChanges:
        return DocumentChanges(self.pair, self.faults.queries[None])

    @cached_property
    def loss(self) -> Loss:
        return Loss(self.pair.losses)

    def of_all(self, count: int) -> str:
        return f"{count:,} of {counted(len(self.pair.query_ids), 'query')}"


def explain_change(evidence: LossEvidence) -> NamedCause:
    """Tries the causes from the most specific to the least."""
    if found := _broken_answers(evidence) or _shrunken_index(evidence):
        return found
    pair, total = evidence.pair, evidence.loss.total
    changed = [query for query, loss in pair.losses.items() if loss]
    if evidence.unstable and _is_only_instability(evidence, changed):
        return NamedCause(
            Cause.UNSTABLE_QUERIES,
            f"Results flip to and fro between runs for {evidence.of_all(len(evidence.unstable))}, "
            "as when replicas order ties differently.",
        )
    if total <= 0:
        worse = len(evidence.loss.worse)
        return NamedCause(
            Cause.NO_LOSS,
            f"{pair.measure} has not fallen: {counted(worse, 'query')} got worse "
            f"and {len(changed) - worse:,} better.",
        )
    return _one_document(evidence) or _largest_change(evidence)


def _broken_answers(evidence: LossEvidence) -> NamedCause | None:
    pair, queries = evidence.pair, evidence.faults.queries
    cause = max(_BROKEN, key=lambda c: (pair.loss_of(queries[c]), len(queries[c])))
    broken = queries[cause]
    if not broken:
        return None
    # Answers that share nothing with their past are crossed too, if most such answers are.
    different = queries[Cause.DIFFERENT_RESULTS]
    rest = [*queries[None], *(different if len(different) > len(broken) else ())]
    others = Loss({query: pair.losses[query] for query in rest})
    # Any loss of documents empties some of the shortest answers.
    full = any(len(pair.old_ranking(query)) >= FULL_ANSWER for query in broken)
    if not full and evidence.documents.index_shrank:
        return None
    loss, is_pattern = pair.loss_of(broken), len(broken) > 1
    doubt = 2 * others.error if is_pattern and not evidence.documents.index_shrank else 0
    # Several broken answers are a fault even where they had scored nothing.
    if loss < max(others.total - doubt, 0) or not (loss or is_pattern):
        return None
    return NamedCause(cause, _broken_sentence(evidence, cause, broken))


def _broken_sentence(evidence: LossEvidence, cause: Cause, broken: Sequence[str]) -> str:
    pair, some = evidence.pair, evidence.of_all(len(broken))
    if cause is Cause.EMPTY_ANSWERS:
        return f"Answers went empty for {some}."
    if cause is Cause.CROSSED_ANSWERS:
        return (
            f"Answers are crossed: at least {some} now get the results of another query, "
            "as from a wrong cache key."
        )
    if cause is Cause.SHORT_ANSWERS:
        was = fmean(len(pair.old_ranking(query)) for query in broken)
        now = fmean(len(pair.ranking(query)) for query in broken)
        return f"Answers got short for {some}: from {was:.3g} results on average to {now:.3g}."
    worst = max(broken, key=pair.losses.__getitem__)
    old, new = pair.old_ranking(worst), pair.ranking(worst)
    return (
        f"The ids no longer match for {some}, as after a re-index or a re-chunk: "
        f"{listed([doc for doc in new if doc not in old][:2])} came back "
        f"in place of {listed([doc for doc in old if doc not in new][:2])}."
    )


def _is_only_instability(evidence: LossEvidence, changed: Sequence[str]) -> bool:
    unstable, losses = set(evidence.unstable), evidence.pair.losses
    others = Loss({query: losses[query] for query in changed if query not in unstable})
    if evidence.loss.total <= 0:
        return bool(changed) and not others.by_query
    return others.total < (1 - MOST) * evidence.loss.total


def _shrunken_index(evidence: LossEvidence) -> NamedCause | None:
    documents = evidence.documents
    if not documents.index_shrank or not any(documents.gone_counts.values()):
        return None
    # Losing documents never reorders those that stay, and a ranker that drops some does.
    if documents.reordering.total > max(
        2.5 * documents.reordering.error, documents.leaving.total / 3
    ):
        return None
    return (
        _documents_gone(evidence)
        if _different_loss(evidence) <= max(documents.leaving.total, 0)
        else None
    )


def _different_loss(evidence: LossEvidence) -> float:
    return evidence.pair.loss_of(evidence.faults.queries[Cause.DIFFERENT_RESULTS])


def _documents_gone(evidence: LossEvidence) -> NamedCause:
    counts = evidence.documents.gone_counts
    relevant = [doc for doc, queries in counts.most_common() if queries]
    are = "is" if len(counts) == 1 else "are"
    text = f"{counted(len(counts), 'document')} {are} gone from every result"
    if relevant:
        text += f", {len(relevant):,} of them relevant" if len(counts) > 1 else ""
        text += f" ({listed(relevant)})"
    return NamedCause(Cause.DOCUMENTS_GONE, f"{text}, as after a lost shard or a failed ingest.")


def _one_document(evidence: LossEvidence) -> NamedCause | None:
    pair, gone = evidence.pair, evidence.documents.gone
    blame: dict[tuple[str, bool], float] = defaultdict(float)
    queries: Counter[tuple[str, bool]] = Counter()
    for query in filter(gone.__contains__, evidence.loss.worse):
        old, new = pair.top(pair.old_ranking(query)), pair.top(pair.ranking(query))
        left = [(doc, True) for doc in old if pair.is_relevant(query, doc) and doc not in new]
        came = [(doc, False) for doc in new[:1] if doc not in old]
        for suspect in (*left, *came):
            blame[suspect] += pair.losses[query] / (len(left) if suspect[1] else 1)
            queries[suspect] += 1
    if not blame:
        return None
    (doc, has_left), loss = max(blame.items(), key=lambda item: item[1])
    count = queries[doc, has_left]
    if count < _MANY_QUERIES or loss < MOST * pair.loss_of(evidence.loss.worse):
        return None
    what = "has left the top results of" if has_left else "now comes first for"
    return NamedCause(
        Cause.ONE_DOCUMENT,
        f"One document is behind most of the loss: {truncate(doc)} "
        f"{what} {evidence.of_all(count)}.",
    )


def _largest_change(evidence: LossEvidence) -> NamedCause:
    pair, documents, worse = evidence.pair, evidence.documents, evidence.loss.worse
    kept = {query: _kept(pair, query) for query in worse}
    changed = [query for query in worse if kept[query] < 0.5]
    in_order = documents.reordering.total <= (1 - MOST) / 2 * evidence.loss.total
    # A lost document leaves a gap that closes from below. A new ranker fills it at the top.
    entered = documents.entered.intersection(worse)
    is_exchange = len(entered) > max(1, len(worse) / 4) and not documents.mostly_vanished
    if in_order and not is_exchange and documents.leaving.total >= MOST * evidence.loss.total:
        return _documents_gone(evidence)
    if in_order and documents.arriving.total >= MOST * evidence.loss.total:
        return _newcomers(evidence)
    if 2 * pair.loss_of(changed) > pair.loss_of(worse):
        return NamedCause(
            Cause.DIFFERENT_RESULTS,
            f"Results are mostly different for {evidence.of_all(len(changed))}, "
            "as after a change of analyser, model or filter.",
        )
    if not in_order or len(documents.moved) > len(documents.vanished):
        return NamedCause(
            Cause.WORSE_ORDER,
            f"The same documents come in a worse order: {evidence.of_all(len(worse))} rank "
            f"relevant ones lower, and keep {fmean(kept.values()):.0%} of their results.",
        )
    if is_exchange:
        return NamedCause(
            Cause.DIFFERENT_RESULTS,
            f"Other results took the top places of {evidence.of_all(len(entered))}, "
            "as after a change of ranker or model.",
        )
    return _unclear(evidence)


def _kept(pair: RunPair, query: str) -> float:
    old = set(pair.old_ranking(query)[: max(len(pair.ranking(query)), pair.measure.k or 0)])
    return len(old.intersection(pair.ranking(query))) / max(len(old), 1)


def _newcomers(evidence: LossEvidence) -> NamedCause:
    pair, unjudged, arriving = evidence.pair, evidence.unjudged, evidence.documents.arriving
    affected = [query for query in arriving.worse if query in unjudged.by_query]
    if sum(arriving.by_query[query] for query in affected) < MOST * arriving.total:
        return NamedCause(
            Cause.WORSE_ORDER,
            "Documents judged not relevant, or less so, now rank above the relevant ones for "
            f"{evidence.of_all(len(arriving.worse))}.",
        )
    docs = [doc for doc, _ in unjudged.counts.most_common()]
    return NamedCause(
        Cause.UNJUDGED_ON_TOP,
        f"New unjudged documents rank above relevant ones for {evidence.of_all(len(affected))} "
        f"({listed(docs)}); if they are relevant, {pair.measure} is {unjudged.best_case:.3g}.",
    )


def _unclear(evidence: LossEvidence) -> NamedCause:
    return NamedCause(
        Cause.UNKNOWN,
        f"The cause is not clear: {evidence.of_all(len(evidence.loss.worse))} got worse, "
        "and no one kind of change explains most of it.",
    )
