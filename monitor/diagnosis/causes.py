"""The likeliest cause of a loss between two runs: the change that explains most of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from monitor.comparison.ranking import FULL_ANSWER
from monitor.diagnosis.changes import AnswerFaults
from monitor.diagnosis.details import UnjudgedResults
from monitor.diagnosis.documents import DocumentChanges, Loss
from monitor.diagnosis.ranks import overlap
from monitor.diagnosis.requests import some_requests
from monitor.diagnosis.run_pair import MOST, NamedCause, RunPair
from monitor.diagnosis.texts import changed_text, missing_text
from monitor.model.cause import Cause
from monitor.model.measure import OVERLAP
from monitor.text import counted, listed, truncate

_THIN = (Cause.EMPTY_ANSWERS, Cause.SHORT_ANSWERS)
_BROKEN = (Cause.IDS_CHANGED, Cause.CROSSED_ANSWERS, *_THIN)
# A change is wide when the average answer lost this share of its results.
_WIDE_CHANGE = 0.2
# One document is blamed only if it hurt this many queries. For fewer, that is ordinary churn.
_MANY_QUERIES = 3
_NEARLY_ALL = 0.9
# A fault is one of a few queries up to this share of them.
_FEW = 0.25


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

    @cached_property
    def drops(self) -> dict[str, float]:
        """By query, how much more of its results than usual it lost."""
        pair = self.pair
        return dict(zip(pair.query_ids, pair.drops(pair.after).tolist(), strict=True))


def explain_change(evidence: LossEvidence) -> NamedCause:
    """Tries the causes from the most specific to the least."""
    pair, total = evidence.pair, evidence.loss.total
    if found := missing_text(pair) or _some_requests(evidence):
        return found
    broken = _broken_answers(evidence)
    # Where ids are judged, new ids are what lost the score, whatever happened to the text.
    if broken and pair.scored and not pair.judgments.by_text:
        return broken
    if found := changed_text(pair) or broken or _shrunken_index(evidence):
        return found
    if not pair.scored:
        return _unscored_change(evidence)
    changed = [query for query, loss in pair.losses.items() if loss]
    if evidence.unstable and _is_only_instability(evidence, changed):
        return NamedCause(
            Cause.UNSTABLE_QUERIES,
            f"Results flip to and fro between runs for {pair.of_all(len(evidence.unstable))}, "
            "as when replicas order ties differently.",
        )
    if total <= 0:
        worse = len(evidence.loss.worse)
        return NamedCause(
            Cause.NO_LOSS,
            f"{pair.measure} has not fallen: {counted(worse, 'query')} got worse "
            f"and {len(changed) - worse:,} better.",
        )
    return _one_document(evidence) or _broken_queries(evidence) or _largest_change(evidence)


def _some_requests(evidence: LossEvidence) -> NamedCause | None:
    """Noisy answers can look like a bad pod, but a pod does not lose the same documents twice."""
    found, documents = some_requests(evidence.pair), evidence.documents
    return None if found and documents.are_gone and documents.share_gone_earlier > MOST else found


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
    if pair.scored and evidence.documents.are_gone and loss < evidence.documents.leaving.total:
        return None
    if pair.scored and not is_pattern and _broken_queries(evidence):
        return None
    # Where all answers changed, as when a hybrid search loses a leg, a few thin ones are no cause.
    unbroken = [evidence.drops[query] for query in evidence.drops.keys() - broken]
    if cause in _THIN and len(unbroken) > len(broken) and fmean(unbroken) > _WIDE_CHANGE:
        return None
    return NamedCause(cause, _broken_sentence(evidence, cause, broken))


def _broken_sentence(evidence: LossEvidence, cause: Cause, broken: Sequence[str]) -> str:
    pair, some = evidence.pair, evidence.pair.of_all(len(broken))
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
    pair, documents = evidence.pair, evidence.documents
    if not documents.are_gone or (pair.scored and not any(documents.gone_queries.values())):
        return None
    is_narrow = sum(map(bool, documents.gone.values())) <= _FEW * len(pair.query_ids)
    is_confirmed = documents.cross_check.confirmed >= _MANY_QUERIES
    if pair.scored and is_narrow and not is_confirmed and _broken_queries(evidence):
        return None
    explained = documents.leaving.total if pair.scored else pair.loss_of(documents.gone)
    return _documents_gone(evidence) if _different_loss(evidence) <= max(explained, 0) else None


def _different_loss(evidence: LossEvidence) -> float:
    return evidence.pair.loss_of(evidence.faults.queries[Cause.DIFFERENT_RESULTS])


def _documents_gone(evidence: LossEvidence) -> NamedCause:
    documents = evidence.documents
    gone = documents.gone_queries
    named = sorted((doc for doc in gone if gone[doc]), key=lambda doc: -len(gone[doc]))
    are = "is" if len(gone) == 1 else "are"
    text = f"{counted(len(gone), 'document')} {are} gone from every result"
    if named and len(gone) > 1 and evidence.pair.scored:
        text += f", {len(named):,} of them relevant"
    text += (
        f" ({listed(list(map(evidence.pair.label, named[:3])), total=len(named))})" if named else ""
    )
    text += ", as after a lost shard or a failed ingest." if documents.are_gone else "."
    return NamedCause(Cause.DOCUMENTS_GONE, text)


def _documents_left(evidence: LossEvidence) -> NamedCause:
    """Documents left and the rest kept their order, which does not show that they are gone."""
    documents = evidence.documents
    # Judgments show that a few lost documents matter. Without them another answer must agree.
    if documents.may_be_gone and (evidence.pair.scored or documents.cross_check.confirmed):
        return _documents_gone(evidence)
    queries = sum(map(bool, documents.left.values()))
    left, found = len(set().union(*documents.left.values())), documents.cross_check.found
    elsewhere = f" Other queries still find {found:,} of them." if found else ""
    return NamedCause(
        Cause.DOCUMENTS_MISSED,
        f"{evidence.pair.of_all(queries)} no longer find {counted(left, 'document')} that they "
        f"did, and keep the rest in order, as after a narrower search or a new filter."
        f"{elsewhere}",
    )


def _broken_queries(evidence: LossEvidence) -> NamedCause | None:
    """A few queries lost all that was relevant, and the other answers are much as they were."""
    pair = evidence.pair

    def works(query: str, ranking: Sequence[str]) -> bool:
        return any(pair.is_relevant(query, doc) for doc in ranking[: pair.measure.k])

    broken = {
        query
        for query in evidence.loss.worse
        if works(query, pair.old_ranking(query)) and not works(query, pair.ranking(query))
    }
    drops = evidence.drops
    others = Loss({query: drop for query, drop in drops.items() if query not in broken})
    if (
        not 1 < len(broken) <= _FEW * len(drops)
        or pair.loss_of(broken) < MOST * evidence.loss.total
    ):
        return None
    if others.total > max(2 * others.error, sum(drops[query] for query in broken)):
        return None
    worst = sorted(broken, key=lambda query: (-pair.losses[query], query))
    texts = [f'"{truncate(pair.judgments.query(query).text or query, 40)}"' for query in worst]
    return NamedCause(
        Cause.QUERIES_BROKEN,
        f"{pair.of_all(len(broken))} that worked have nothing relevant left at the top "
        f"({listed(texts)}); the others are much as they were.",
    )


def _unscored_change(evidence: LossEvidence) -> NamedCause:
    """Says what changed, and not whether for the better."""
    pair, documents = evidence.pair, evidence.documents
    changed = [q for q in pair.query_ids if pair.old_ranking(q) != pair.ranking(q)]
    if found := _one_document_on_top(pair, changed):
        return found
    if not changed:
        return _same_results(pair)
    if documents.left_in_order:
        return _documents_left(evidence)
    kept = fmean(overlap(pair.old_ranking(query), pair.ranking(query)) for query in changed)
    some = pair.of_all(len(changed))
    if kept > _NEARLY_ALL:
        return NamedCause(Cause.REORDERED, f"The same documents come in another order for {some}.")
    return NamedCause(
        Cause.DIFFERENT_RESULTS,
        f"Results changed for {some}, which keep {kept:.0%} of what they had. "
        "Without judgments, this may be for better or for worse.",
    )


def _one_document_on_top(pair: RunPair, changed: Sequence[str]) -> NamedCause | None:
    firsts = ((pair.ranking(query)[:1], pair.old_ranking(query)) for query in changed)
    new = Counter(doc for first, old in firsts for doc in first if doc not in old)
    for doc, count in new.most_common(1):
        if count >= max(_MANY_QUERIES, MOST * new.total()):
            text = f"One document, {pair.label(doc)}, now comes first for {pair.of_all(count)}."
            return NamedCause(Cause.ONE_DOCUMENT, text)
    return None


def _same_results(pair: RunPair) -> NamedCause:
    if pair.measure.kind != OVERLAP and (moved := sum(map(bool, pair.losses.values()))):
        text = f"The results are the same, but their text changed for {pair.of_all(moved)}."
        return NamedCause(Cause.CHUNKS_CHANGED, text)
    return NamedCause(Cause.NO_LOSS, "Every query has the same results as before.")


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
        f"One document is behind most of the loss: {pair.label(doc)} "
        f"{what} {evidence.pair.of_all(count)}.",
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
        return _documents_left(evidence)
    if in_order and documents.arriving.total >= MOST * evidence.loss.total:
        return _newcomers(evidence)
    if 2 * pair.loss_of(changed) > pair.loss_of(worse):
        return NamedCause(
            Cause.DIFFERENT_RESULTS,
            f"Results are mostly different for {evidence.pair.of_all(len(changed))}, "
            "as after a change of analyser, model or filter.",
        )
    if not in_order or (documents.moved and not documents.left_in_order and not is_exchange):
        return NamedCause(
            Cause.WORSE_ORDER,
            f"The same documents come in a worse order: {evidence.pair.of_all(len(worse))} rank "
            f"relevant ones lower, and keep {fmean(kept.values()):.0%} of their results.",
        )
    if is_exchange:
        return NamedCause(
            Cause.DIFFERENT_RESULTS,
            f"Other results took the top places of {evidence.pair.of_all(len(entered))}, "
            "as after a change of ranker or model.",
        )
    if documents.left_in_order:
        return _documents_left(evidence)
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
            f"{evidence.pair.of_all(len(arriving.worse))}.",
        )
    docs = sorted(by_document := unjudged.by_document, key=lambda doc: -len(by_document[doc]))
    return NamedCause(
        Cause.UNJUDGED_ON_TOP,
        f"New unjudged documents rank above relevant ones for {pair.of_all(len(affected))} "
        f"({listed(docs)}); if they are relevant, {pair.measure} is {unjudged.best_case:.3g}.",
    )


def _unclear(evidence: LossEvidence) -> NamedCause:
    return NamedCause(
        Cause.UNKNOWN,
        f"The cause is not clear: {evidence.pair.of_all(len(evidence.loss.worse))} got worse, "
        "and no one kind of change explains most of it.",
    )
