"""The results that are worth a judgment, most telling first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from monitor.config.models import Monitor
from monitor.labelling.effect import effects
from monitor.labelling.scale import scale_of
from monitor.labelling.sightings import Pair, Returned, Sightings, sightings
from monitor.model.judgments import Document, is_relevant
from monitor.model.rule import FINAL

_TOP_PLACES = 3
_KEEPS_ITS_PLACE = 0.75


@dataclass(frozen=True)
class Item:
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
class Candidate(Item):
    """`seen` is the share of the runs that returned it, and `judged_as` the grade that it has.

    `effect` is what it would add, at the top grade, to the mean of the rule it bears on most.
    """

    best_rank: int
    seen: float
    effect: float
    judged_as: float | None


def unjudged(monitor: Monitor, returned: Returned, depth: int | None = None) -> list[Candidate]:
    """Down to `depth`, or as far as the monitor's measures look."""
    found, grades = (
        sightings(monitor, returned.runs, depths(monitor, depth)),
        monitor.judgments.grades,
    )
    pairs = [(query, doc) for query, doc in found.pairs if doc not in grades[query]]
    return _candidates(monitor, found, pairs, returned)


def suspects(monitor: Monitor, returned: Returned, depth: int | None = None) -> list[Candidate]:
    """Documents judged not relevant that keep a top place. The judgment may be what is wrong."""
    judgments = monitor.judgments
    found = sightings(monitor, returned.runs, {FINAL: depth or _TOP_PLACES})
    pairs = [
        (query, doc)
        for query, doc in found.pairs
        if (grade := judgments.grades[query].get(doc)) is not None
        and not is_relevant(grade, judgments.relevant_from)
        and found.share((query, doc)) >= _KEEPS_ITS_PLACE
    ]
    return _candidates(monitor, found, pairs, returned)


def depths(monitor: Monitor, depth: int | None = None) -> Mapping[str, int]:
    """How far to look in each stage that has a measure."""
    deepest: dict[str, int] = {}
    for measure in monitor.measures:
        deepest[measure.stage] = depth or max(deepest.get(measure.stage, 0), measure.k or 0)
    return deepest


def _candidates(
    monitor: Monitor, found: Sightings, pairs: Sequence[Pair], returned: Returned
) -> list[Candidate]:
    judgments = monitor.judgments
    used = (grade for grades in judgments.grades.values() for grade in grades.values())
    top_grade = scale_of(used, judgments.relevant_from)[-1]
    moves = effects(monitor, {pair: found.pairs[pair] for pair in pairs}, top_grade)
    documents, blank = returned.documents(doc for _, doc in pairs), Document()
    ranked = []
    for pair, on_rules, on_measures in zip(pairs, *(move.tolist() for move in moves), strict=True):
        (query_id, doc_id), seen, rank = pair, found.share(pair), found.pairs[pair].best_rank
        document, grade = documents.get(doc_id, blank), judgments.grades[query_id].get(doc_id)
        shown = query_id, judgments.query(query_id).text, doc_id, document.title, document.text
        # A result that one run in ten returns moves a rule in one run in ten.
        weight = -round(on_rules * seen, 12), -round(on_measures * seen, 12), rank
        ranked.append((weight, Candidate(*shown, rank, seen, on_rules, grade)))
    return [candidate for _, candidate in sorted(ranked, key=lambda entry: entry[0])]
