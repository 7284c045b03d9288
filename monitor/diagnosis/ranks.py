"""How documents moved between two rankings of one query. Alerts, `explain` and pages share it."""

from collections.abc import Callable, Iterable, Sequence
from math import inf

from monitor.model.diagnosis import Move


def ranks(ids: Sequence[str]) -> dict[str, int]:
    """Each document's first rank, counted from 1."""
    return {doc: rank for rank, doc in reversed(list(enumerate(ids, start=1)))}


def overlap(one: Sequence[str], other: Sequence[str]) -> float:
    """The share of the longer ranking's documents that both have. Two empty ones are alike."""
    if one == other:
        return 1.0
    docs, others = set(one), set(other)
    return len(docs & others) / max(len(docs), len(others), 1)


class RankChanges:
    """The ranks of one query's documents in an old and a new ranking, with their grades."""

    def __init__(
        self, old: Sequence[str], new: Sequence[str], grade: Callable[[str], float | None]
    ) -> None:
        self.before, self.after, self._grade = ranks(old), ranks(new), grade

    def move(self, doc: str) -> Move:
        return Move(doc, self._grade(doc), self.before.get(doc), self.after.get(doc))

    def fell(self, doc: str) -> bool:
        """Whether it stands lower than it did, or left."""
        return self.after.get(doc, inf) > self.before.get(doc, inf)

    def overtook(self, doc: str) -> bool:
        """Whether a document of both rankings passed another, rather than closed a gap."""
        was, now = self.before, self.after
        return now[doc] < was[doc] and any(
            was[other] < was[doc] and now[other] > now[doc] for other in was.keys() & now.keys()
        )

    def missed(self, relevant: Iterable[str], k: int | None) -> list[str]:
        """The relevant documents outside the new top k: by old rank, new rank, then grade."""
        was, now = self.before, self.after
        outside = (doc for doc in relevant if doc not in now or now[doc] > (k or inf))
        return sorted(
            outside, key=lambda d: (was.get(d, inf), now.get(d, inf), -(self._grade(d) or 0))
        )
