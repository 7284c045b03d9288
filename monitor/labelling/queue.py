"""The results that are worth a rating, in the order of what a rating could change.

The rating page, `pool` and `judge` all take them from here.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Judgments, is_relevant
from monitor.model.measure import FINAL, Floats, Measure
from monitor.model.rule import Rule, Statistic
from monitor.model.run import Run
from monitor.scoring.answers import score_run, still_asked
from monitor.scoring.index import Ints
from monitor.scoring.unrated import Result, depth_of, rated_measures, results, unrated
from monitor.slo.groups import Scope, select
from monitor.text import counted

# A measure is settled once all the results left could not raise its mean by more than this.
SETTLED_WITHIN = 0.01
_SUSPECT_DEPTH = 3
_SUSPECT_SHARE = 0.75
# For these, a query that is clear of the floor cannot change the verdict by rising.
_FLOORED = (Statistic.MIN, Statistic.MEDIAN, Statistic.PERCENTILE, Statistic.SHARE)
_BY_RANK = ("ndcg", "ndcg_exp", "map")

Pick = Callable[[Judgments, str, Answer, int], list[Result]]


class Entry(NamedTuple):
    """A result of a query. `text` is what the hit had for this query, as with a highlight.

    `seen` is the share of the runs that returned it, and `current` says that the latest did.
    `rank` is where it last stood, and `best_rank` the highest that it stood.
    `effect` is about what it would add, if relevant, to the mean of the rule it bears on most.
    """

    query_id: str
    query: str
    doc: str
    text: str
    stage: str
    rank: int
    seen: float
    current: bool
    best_rank: int = 0
    effect: float = 0.0


@dataclass(frozen=True)
class Queue:
    """The unrated results, best first, and how many ratings settle each measure.

    `settle` has the measures that rules name or, if they name none, the shallowest one.
    """

    entries: Sequence[Entry]
    settle: Mapping[Measure, int]

    @property
    def is_settled(self) -> bool:
        """Whether a rater can stop."""
        return not any(self.settle.values())

    @property
    def sentence(self) -> str:
        """How much is left that matters, or that it is time to stop."""
        if not self.entries:
            return "Every result is rated, so you can stop."
        if self.is_settled:
            names = " or ".join(map(str, self.settle))
            return f"You can stop: what is left cannot move {names} by more than {SETTLED_WITHIN}."
        return " ".join(
            f"{counted(count, 'rating')} {'settles' if count == 1 else 'settle'} {measure}."
            for measure, count in self.settle.items()
            if count
        )


def build_queue(
    judgments: Judgments,
    rules: Sequence[Rule],
    measures: Iterable[Measure],
    runs: Sequence[Run],
    references: Sequence[Run] = (),
    depth: int | None = None,
) -> Queue:
    """The unrated results of `runs`, which are oldest first, as deep as the measures look.

    Those of the latest run lead. First of all come the ones that have reached the top since the
    older `references`, as whoever judged the set never saw them there.
    """
    rules = [rule for rule in rules if rule.expect.measure.needs_judgments]
    ruled = [rule.expect.measure for rule in rules]
    wanted = rated_measures([*measures, *ruled])
    depths = {measure.stage: depth or depth_of(measure) for measure in wanted}
    entries = returned(judgments, runs, depths, unrated)
    if not entries:
        return Queue((), {})
    at = np.array([judgments.positions[entry.query_id] for entry in entries], np.intp)
    scores = {m: np.nan_to_num(score_run(runs[-1], judgments, m)) for m in wanted}
    gains = {m: _gains(judgments, m, entries, at, scores[m]) for m in wanted}
    effects = np.zeros(len(entries))
    for rule in rules:
        weights = _weights(rule, judgments, scores[rule.expect.measure])
        effects = np.maximum(effects, gains[rule.expect.measure] * weights[at])
    seen = np.array([entry.seen for entry in entries])
    current = np.array([entry.current for entry in entries])
    since = (list(_novelty(judgments, entries, run, wanted[0])) for run in references or runs[:1])
    novelty = np.sum(list(since), axis=0)
    ranks = np.array([entry.rank for entry in entries])
    # Of equals, the result of a query with many relevant documents is likelier to be one too.
    relevant = np.array([len(judgments.relevant(query)) for query in judgments.query_ids])
    # The last key counts most.
    keys = (
        ranks,
        -relevant[at],
        -gains[wanted[0]] * seen,
        -effects * seen,
        -novelty * seen,
        ~current,
    )
    order = np.lexsort(keys)
    settle = {
        measure: _to_settle((gains[measure] * current)[order] / len(judgments.queries))
        for measure in (rated_measures(ruled) if rules else wanted[:1])
    }
    effect = effects.tolist()
    return Queue([entries[n]._replace(effect=effect[n]) for n in order.tolist()], settle)


def suspects(judgments: Judgments, runs: Sequence[Run], depth: int | None = None) -> list[Entry]:
    """Results judged not relevant that keep a top place. The judgment may be what is wrong."""
    found = [
        entry
        for entry in returned(judgments, runs, {FINAL: depth or _SUSPECT_DEPTH}, results)
        if (grade := judgments.grades[entry.query_id].get(entry.doc)) is not None
        and not is_relevant(grade, judgments.relevant_from)
        and entry.seen >= _SUSPECT_SHARE
    ]
    return sorted(found, key=lambda entry: (-entry.seen, entry.rank))


def by_query(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Each query's entries, with the queries in the order of their best."""
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry.query_id].append(entry)
    return dict(grouped)


def returned(
    judgments: Judgments, runs: Sequence[Run], depths: Mapping[str, int], pick: Pick
) -> list[Entry]:
    """What `pick` takes from the runs' answers, once each and at the rank where it last stood."""
    entries: dict[tuple[str, str], Entry] = {}
    for stage, depth in depths.items():
        latest_first = [still_asked(run, judgments, stage) for run in reversed(runs)]
        for query in judgments.queries:
            # Most runs repeat the one before, so each distinct answer is read once.
            answers = Counter(run.get(query.id) for run in latest_first)
            usable = {a: n for a, n in answers.items() if a and a.outcome is Outcome.OK}
            places: dict[str, tuple[Result, bool]] = {}
            times: Counter[str] = Counter()
            best: dict[str, int] = {}
            for age, (answer, count) in enumerate(usable.items()):
                picked = reversed(pick(judgments, query.id, answer, depth))
                for doc, result in {one.doc: one for one in picked}.items():
                    if doc not in places:
                        text = result.text or next((t for d, t in answer.chunks if d == doc), "")
                        places[doc] = result._replace(text=text), age == 0
                    times[doc] += count
                    best[doc] = min(best.get(doc, depth), result.rank)
            for doc, (result, current) in places.items():
                figures = result.rank, times[doc] / sum(usable.values()), current, best[doc]
                entry = Entry(query.id, query.text, doc, result.text, stage, *figures)
                entries.setdefault((query.id, doc), entry)
    return list(entries.values())


def _novelty(
    judgments: Judgments, entries: Iterable[Entry], reference: Run, measure: Measure
) -> Iterator[int]:
    """A point each if a top result was not so high, was not in the answer, and was not known."""
    answers, depth = still_asked(reference, judgments, measure.stage), depth_of(measure)
    graded = reference.judgments.grades.values()
    known = set().union(*graded, *(answer.ids for answer in answers.values()))
    for entry in entries:
        then = answers.get(entry.query_id)
        if then is None or entry.stage != measure.stage or entry.rank > depth:
            yield 0
        else:
            yield sum(entry.doc not in docs for docs in (then.ids[:depth], then.ids, known))


def _gains(
    judgments: Judgments, measure: Measure, entries: Sequence[Entry], at: Ints, scores: Floats
) -> Floats:
    """About what each entry would add to its query's score, if it alone turned out relevant."""
    ranks = np.array([entry.rank if entry.stage == measure.stage else np.inf for entry in entries])
    if measure.kind in ("precision", "judged"):
        gains = np.full(len(entries), 1 / depth_of(measure))
    elif measure.kind == "mrr":
        gains = np.maximum(1 / ranks - scores[at], 0)
    elif measure.kind == "hit_rate":
        gains = 1 - scores[at]
    else:
        known = [
            len(judgments.relevant(query) or judgments.passages.get(query, ()))
            for query in judgments.query_ids
        ]
        gains = (1 - scores[at]) / (np.minimum(known, depth_of(measure))[at] + 1)
    if measure.kind in _BY_RANK:
        gains = gains / np.log2(ranks + 1)
    return np.where(ranks <= depth_of(measure), gains, 0.0)


def _weights(rule: Rule, judgments: Judgments, scores: Floats) -> Floats:
    """Each query's part in the smallest of the rule's groups that holds it."""
    weights = np.zeros(len(judgments.queries))
    # With the skipped queries, which a first relevant document brings in.
    for members in select(judgments, Scope.of(rule)._replace(with_skipped=True)).groups.values():
        weights[members] = np.maximum(weights[members], 1 / max(len(members), 1))
    floor = rule.expect.floor or rule.expect.threshold
    if floor and rule.expect.statistic in _FLOORED:
        weights *= scores < floor.value if floor.operator in ("<", ">=") else scores <= floor.value
    return weights


def _to_settle(gains: Floats) -> int:
    """How many of the entries that bear on a measure must be rated, in order, to settle it."""
    left = np.cumsum(gains[gains > 0][::-1])
    return int(np.count_nonzero(left.round(9) > SETTLED_WITHIN))
