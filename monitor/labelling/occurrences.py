"""Where and how often recent runs returned each pair of a query and a document."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from monitor.analysis.rankings import FindDocuments, asked_alike
from monitor.config.models import Monitor
from monitor.model.answer import Outcome
from monitor.model.run import Run

Pair = tuple[str, str]
RankedIds = tuple[str, ...]


@dataclass(frozen=True)
class RecentRuns:
    """Runs, oldest first, and the titles and texts that came with them."""

    runs: Sequence[Run]
    documents: FindDocuments
    good: Run | None = None  # the oldest that a rule compares with


@dataclass(slots=True)
class Occurrence:
    """A returned document: its best rank, its runs as bits, and each stage's latest ranking."""

    best_rank: int
    runs: int = 0
    rankings: dict[str, RankedIds] = field(default_factory=dict)


@dataclass(frozen=True)
class Occurrences:
    """Every returned pair, and the runs that `answered` each query, as bits."""

    pairs: Mapping[Pair, Occurrence]
    answered: Mapping[str, int]

    def share(self, pair: Pair) -> float:
        """Of the runs that answered the query, those that returned the document."""
        return self.pairs[pair].runs.bit_count() / self.answered[pair[0]].bit_count()

    def is_current(self, pair: Pair) -> bool:
        """Whether the last run that answered the query returned the document."""
        return self.pairs[pair].runs.bit_length() == self.answered[pair[0]].bit_length()

    def has_arrived(self, pair: Pair) -> bool:
        """Whether the document came in after the first answer, and has stayed ever since."""
        runs, answered = self.pairs[pair].runs, self.answered[pair[0]]
        since_first = answered & -(runs & -runs)
        return runs == since_first != answered


def occurrences(monitor: Monitor, runs: Iterable[Run], depths: Mapping[str, int]) -> Occurrences:
    """The top of each stage in `depths`, for the queries that the monitor still asks."""
    pairs: dict[Pair, Occurrence] = {}
    answered: dict[str, int] = {}
    for (query_id, stage, ranking), in_runs in _distinct_answers(monitor, runs, depths).items():
        answered[query_id] = answered.get(query_id, 0) | in_runs
        for rank, doc in enumerate(ranking[: depths[stage]], 1):
            seen = pairs.get((query_id, doc)) or pairs.setdefault((query_id, doc), Occurrence(rank))
            seen.best_rank = min(seen.best_rank, rank)
            seen.runs |= in_runs
            seen.rankings[stage] = ranking
    return Occurrences(pairs, answered)


def _distinct_answers(
    monitor: Monitor, runs: Iterable[Run], depths: Mapping[str, int]
) -> dict[tuple[str, str, RankedIds], int]:
    """Most runs repeat the one before, so each answer is looked at once. The latest comes last."""
    found: dict[tuple[str, str, RankedIds], int] = {}
    for position, run in enumerate(runs):
        queries = monitor.judgments.queries
        if run.judgments is not monitor.judgments:
            queries = tuple(query for query in queries if asked_alike(run, query))
        for stage in (stage for stage in depths if stage in run.answers):
            answers = run.answers[stage]
            for query in queries:
                if (answer := answers[query.id]).outcome is Outcome.OK:
                    key = query.id, stage, answer.ids
                    found[key] = found.pop(key, 0) | 1 << position
    return found
