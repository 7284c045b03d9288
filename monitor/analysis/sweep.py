"""What each k buys and costs, to choose how many results to keep."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from monitor.model.answer import Answer, Outcome
from monitor.model.errors import InputError
from monitor.model.judgments import Document, Judgments
from monitor.model.measure import COVERAGE, RESULTS, WORDS, Floats, Measure
from monitor.scoring.answers import ceilings, in_order, scorable, score_stage
from monitor.scoring.notes import stage_notes
from monitor.scoring.statistics import TOLERANCE, mean

_USUAL_KS = (*range(1, 21), 25, 30, 40, 50, 75, 100, 200, 500, 1000)
_WITH_CEILINGS = ("precision", "recall", "f1")
NEARLY_ALL = 0.95


@dataclass(frozen=True)
class CutOff:
    """Means per query of the top `k`. A figure is None without the judgments or text it needs.

    `useful` counts the relevant hits and `distractors` all others. `unjudged` is the part of the
    distractors that has no judgment or repeats an id. `context_characters` is the length of the
    hits' titles and texts.
    """

    k: int
    precision: float | None
    recall: float | None
    f1: float | None
    precision_ceiling: float | None
    recall_ceiling: float | None
    f1_ceiling: float | None
    useful: float | None
    distractors: float | None
    unjudged: float | None
    context_characters: float | None
    coverage: float | None
    results: float | None
    words: float | None


@dataclass(frozen=True)
class Sweep:
    """The scores at each k.

    `best_k` is the smallest with the highest F1, or None if no k finds anything relevant.
    `enough_k` is the smallest with nearly all of the highest coverage.
    `text_known` is the share of hits with a known text; the others count at the mean length.
    """

    cut_offs: tuple[CutOff, ...]
    best_k: int | None
    enough_k: int | None
    scored: int
    failed: int
    skipped: int
    text_known: float
    notes: tuple[str, ...]


def sweep(
    judgments: Judgments,
    answers: Mapping[str, Answer],
    documents: Mapping[str, Document] | None = None,
    ks: Iterable[int] = (),
) -> Sweep:
    """Scores one stage's answers at each of `ks`, leaving out failed and absent queries.

    Without `ks`: every k up to 20, then round numbers, as far as the longest answer.
    Queries with no judgments are skipped, unless none has any.
    """
    ordered, judged = in_order(judgments, answers), scorable(judgments)
    wanted = judged if judged.any() else ~judged
    scored = [at for at, one in enumerate(ordered) if wanted[at] and one.outcome == Outcome.OK]
    if not scored:
        raise InputError("no query that could be scored has an answer")
    lengths = np.array([len(_hits(judgments, at, ordered[at])) for at in scored])
    longest = max(int(lengths.max()), 1)
    depths = sorted(set(ks)) or [*(k for k in _USUAL_KS if k < longest), longest]
    has_text = any(ordered[at].texts for at in scored)
    kinds = (*_WITH_CEILINGS, "judged", COVERAGE, RESULTS, WORDS)
    scores = score_stage(judgments, answers, [Measure(kind, k) for k in depths for kind in kinds])
    context, known = _context([ordered[at] for at in scored], depths[-1], documents or {})

    def cut_off(k: int) -> CutOff:
        of = {kind: scores[Measure(kind, k)][scored] for kind in kinds}
        own = [Measure(kind, k) for kind in _WITH_CEILINGS]
        best = [mean(values[scored]) for values in ceilings(judgments, own).values()]
        returned, useful = np.minimum(lengths, k), np.rint(of["precision"] * k)
        return CutOff(
            k=k,
            precision=mean(of["precision"]),
            recall=mean(of["recall"]),
            f1=mean(of["f1"]),
            precision_ceiling=best[0],
            recall_ceiling=best[1],
            f1_ceiling=best[2],
            useful=mean(useful),
            distractors=mean(returned - useful),
            unjudged=mean(np.rint((1 - of["judged"]) * returned)),
            context_characters=float(context[:k].sum()) if known else None,
            coverage=mean(of[COVERAGE]),
            results=mean(of[RESULTS]),
            words=mean(of[WORDS]) if has_text else None,
        )

    cut_offs = tuple(map(cut_off, depths))
    return Sweep(
        cut_offs=cut_offs,
        best_k=_first_to_reach(1, {row.k: row.f1 or 0 for row in cut_offs}),
        enough_k=_first_to_reach(NEARLY_ALL, {row.k: row.coverage or 0 for row in cut_offs}),
        scored=len(scored),
        failed=int(wanted.sum()) - len(scored),
        skipped=int((~wanted).sum()),
        text_known=known,
        notes=stage_notes(judgments, answers, [Measure("precision", depths[-1])]),
    )


def _hits(judgments: Judgments, position: int, answer: Answer) -> Sequence[str]:
    return answer.keys if judgments.query_ids[position] in judgments.by_text else answer.ids


def _first_to_reach(share: float, scores: Mapping[int, float]) -> int | None:
    """The smallest k with this share of the highest score, unless that is 0."""
    top = max(scores.values())
    return min(k for k in scores if scores[k] >= share * top - TOLERANCE) if top else None


def _context(
    answers: Sequence[Answer], depth: int, documents: Mapping[str, Document]
) -> tuple[Floats, float]:
    """The characters that each rank adds to a query's context, and the share of hits with text."""
    length_of = {doc: len(d.title) + len(d.text) for doc, d in documents.items() if d.text}
    if not length_of and not any(answer.texts for answer in answers):
        return np.zeros(0), 0.0
    titles = {doc: len(document.title) for doc, document in documents.items()}
    rows = [
        [titles.get(doc, 0) + len(text) if text else 0 for doc, text in answer.chunks[:depth]]
        or [length_of.get(doc, 0) for doc in answer.ids[:depth]]
        for answer in answers
    ]
    sizes = np.fromiter(chain.from_iterable(rows), np.float64)
    if not (known := sizes > 0).any():
        return np.zeros(0), 0.0
    sizes[~known] = sizes[known].mean()
    ranks = np.fromiter((rank for row in rows for rank in range(len(row))), np.intp)
    return np.bincount(ranks, sizes) / len(rows), float(known.mean())
