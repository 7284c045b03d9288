"""What each k buys and costs, to choose how many results to keep."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from monitor.model.errors import InputError
from monitor.model.judgments import Document, Judgments
from monitor.model.rule import Measure
from monitor.model.run import Answer, Floats, Outcome
from monitor.scoring.answers import ceilings, in_order, scorable, score_stage
from monitor.scoring.measures import DEEPEST
from monitor.scoring.notes import stage_notes
from monitor.scoring.statistics import TOLERANCE

_USUAL_KS = (*range(1, 21), 25, 30, 40, 50, 75, 100, 200, 500, 1000)
_WITH_CEILINGS = ("precision", "recall", "f1")


@dataclass(frozen=True)
class CutOff:
    """Means per query of the top `k`.

    `useful` counts the relevant hits and `distractors` all others. `unjudged` is the part of the
    distractors that has no judgment or repeats an id. `context_characters` is the length of the
    hits' titles and texts, or None when no text is known.
    """

    k: int
    precision: float
    recall: float
    f1: float
    precision_ceiling: float
    recall_ceiling: float
    f1_ceiling: float
    useful: float
    distractors: float
    unjudged: float
    context_characters: float | None


@dataclass(frozen=True)
class Sweep:
    """The scores at each k.

    `best_k` is the smallest with the highest F1, or None if no k finds anything relevant.
    `text_known` is the share of hits with a known text; the others count at the mean length.
    """

    cut_offs: tuple[CutOff, ...]
    best_k: int | None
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
    """
    ordered, judged = in_order(judgments, answers), scorable(judgments)
    scored = [
        at for at, answer in enumerate(ordered) if judged[at] and answer.outcome == Outcome.OK
    ]
    if not scored:
        raise InputError("no query has both an answer and a relevant document")
    lengths = np.array([len(ordered[at].ids) for at in scored])
    depths = _depths(ks, int(lengths.max()))
    measures = [Measure(kind, k) for k in depths for kind in (*_WITH_CEILINGS, "judged")]
    scores = score_stage(judgments, answers, measures)
    context, known = _context([ordered[at].ids[: depths[-1]] for at in scored], documents or {})

    def cut_off(k: int) -> CutOff:
        own = [Measure(kind, k) for kind in _WITH_CEILINGS]
        precision, recall, f1 = (float(scores[measure][scored].mean()) for measure in own)
        best = [float(values[scored].mean()) for values in ceilings(judgments, own).values()]
        returned = np.minimum(lengths, k)
        useful = np.rint(scores[own[0]][scored] * k)
        unjudged = np.rint((1 - scores[Measure("judged", k)][scored]) * returned)
        return CutOff(
            k=k,
            precision=precision,
            recall=recall,
            f1=f1,
            precision_ceiling=best[0],
            recall_ceiling=best[1],
            f1_ceiling=best[2],
            useful=float(useful.mean()),
            distractors=float((returned - useful).mean()),
            unjudged=float(unjudged.mean()),
            context_characters=float(context[:k].sum()) if known else None,
        )

    cut_offs = tuple(map(cut_off, depths))
    top = max(row.f1 for row in cut_offs)
    return Sweep(
        cut_offs=cut_offs,
        best_k=next(row.k for row in cut_offs if row.f1 >= top - TOLERANCE) if top else None,
        scored=len(scored),
        failed=int(judged.sum()) - len(scored),
        skipped=int((~judged).sum()),
        text_known=known,
        notes=stage_notes(judgments, answers, [Measure("precision", depths[-1])]),
    )


def _depths(ks: Iterable[int], longest: int) -> list[int]:
    depths = sorted(set(ks)) or [*(k for k in _USUAL_KS if k < longest), max(longest, 1)]
    if depths[0] < 1 or depths[-1] > DEEPEST:
        raise InputError(f"each k must be a whole number from 1 to {DEEPEST:,}")
    return depths


def _context(
    rankings: Sequence[Sequence[str]], documents: Mapping[str, Document]
) -> tuple[Floats, float]:
    """The characters that each rank adds to a query's context, and the share of hits with text."""
    length_of = {doc: len(d.title) + len(d.text) for doc, d in documents.items() if d.text}
    if not length_of:
        return np.zeros(0), 0.0
    sizes = np.fromiter((length_of.get(doc, 0) for ids in rankings for doc in ids), np.float64)
    if not (known := sizes > 0).any():
        return np.zeros(0), 0.0
    sizes[~known] = sizes[known].mean()
    ranks = np.fromiter((rank for ids in rankings for rank in range(len(ids))), np.intp)
    return np.bincount(ranks, sizes) / len(rankings), float(known.mean())
