"""The queue's results as a rater or a model is shown them, and the scale to grade them on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from monitor.judgments.ratings import takes_passages
from monitor.labelling.queue import Entry
from monitor.model.diagnosis import FindDocuments
from monitor.model.judgments import Document, Judgments, is_relevant

Pair = tuple[str, str]

_USUAL_TOP = 3
_MOST_LEVELS = 11
_LEVELS_OF_A_CONTINUUM = 5


@dataclass(frozen=True)
class PoolItem:
    """A query and a result, with all that a judge is shown."""

    query_id: str
    query: str
    doc_id: str
    title: str
    text: str

    @property
    def pair(self) -> Pair:
        return self.query_id, self.doc_id


@dataclass(frozen=True)
class Candidate(PoolItem):
    """A result with the figures of its `Entry`. `judged_as` is the grade that it has."""

    best_rank: int
    seen: float
    effect: float
    judged_as: float | None


def candidates(
    judgments: Judgments, entries: Sequence[Entry], find_documents: FindDocuments
) -> list[Candidate]:
    """The entries with their titles and texts. A hit that could be no passage is left out."""
    documents, found = find_documents(entry.doc for entry in entries), []
    for entry in entries:
        if entry.query_id in judgments.by_text and not any(map(str.isalnum, entry.text)):
            continue
        document = documents.get(entry.doc) or Document()
        shown = entry.query_id, entry.query, entry.doc, document.title, entry.text or document.text
        grade = judgments.grades[entry.query_id].get(entry.doc)
        found.append(Candidate(*shown, entry.best_rank, entry.seen, entry.effect, grade))
    return found


def as_passage(judgments: Judgments, item: PoolItem) -> str:
    """The text that becomes a passage if the result is relevant, or nothing if its id will do."""
    return item.text if takes_passages(judgments, item.query_id) else ""


def scale_of(grades: Iterable[float], relevant_from: float | None) -> tuple[float, ...]:
    """The grades that a set uses, lowest first, one at least not relevant. By default 0 to 3."""
    # Negative grades mark spam and the like, which is not a degree of relevance.
    used = {float(grade) for grade in grades if grade >= 0}
    if not any(is_relevant(grade, relevant_from) for grade in used):
        used = {0.0, max(_USUAL_TOP, relevant_from or 0) * 1.0}
    if all(is_relevant(grade, relevant_from) for grade in used):
        used.add(0.0)
    low, high = min(used), max(used)
    if all(grade.is_integer() for grade in used) and high - low < _MOST_LEVELS:
        return tuple(map(float, range(int(low), int(high) + 1)))
    if len(used) <= _MOST_LEVELS:
        return tuple(sorted(used))
    step = (high - low) / (_LEVELS_OF_A_CONTINUUM - 1)
    return (*(float(f"{low + step * at:.4g}") for at in range(_LEVELS_OF_A_CONTINUUM - 1)), high)
