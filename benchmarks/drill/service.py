"""A search service that answers from a real change's rankings, which are kept on disk."""

import hashlib
import os
import pickle
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.drill.changes import Change, Rankings, Setup
from benchmarks.drill.collection import Collection
from benchmarks.drill.retrievers import NONE
from monitor.model.answer import Answer
from monitor.model.judgments import Judgments

_VARIANTS = 20


class Service:
    """Some of a collection's queries, answered as before the change until it is made."""

    def __init__(
        self, collection: Collection, change: Change, queries: int | None, seed: int, trial: int
    ) -> None:
        rankings = self._rankings = _rankings(collection, change, seed, trial % _VARIANTS)
        self.random = np.random.default_rng((seed, queries or 0, trial, *change.__name__.encode()))
        everything = collection.judgments
        self._rows = np.sort(self.random.permutation(len(everything.queries))[:queries])
        self._ids = np.append(collection.doc_ids, "new-document")
        chosen = tuple(everything.queries[row] for row in self._rows)
        new = set() if rankings.unjudged is None else set(collection.doc_ids[rankings.unjudged])
        grades = {q.id: everything.grades[q.id] for q in chosen}
        if new:
            grades = {q: {d: g for d, g in of.items() if d not in new} for q, of in grades.items()}
        self.judgments = Judgments(chosen, grades)
        self._changed: set[int] = set()
        self._answers: dict[tuple[int, int], Answer] = {}

    def change(self) -> None:
        rankings, rows = self._rankings, self._rows
        eligible = rows if rankings.eligible is None else rows[rankings.eligible[rows]]
        count = round(rankings.struck * len(rows))
        self._changed = set(self.random.permutation(eligible)[:count].tolist())

    def roll_back(self) -> None:
        self._changed = set()

    def answers(self) -> dict[str, Answer]:
        """The next run's answers."""
        draws = self.random.random(len(self._rows)).tolist()
        answers = map(self._answer, self._rows.tolist(), draws)
        return dict(zip(self.judgments.query_ids, answers, strict=True))

    def _answer(self, row: int, draw: float) -> Answer:
        backends = self._rankings.after if row in self._changed else self._rankings.before
        backend = backends[int(draw * len(backends))]
        if (key := (id(backend), row)) not in self._answers:
            docs = backend[row]
            self._answers[key] = Answer(tuple(self._ids[docs[docs != NONE]].tolist()))
        return self._answers[key]


@cache
def _setup(collection: Collection, seed: int, variant: int) -> Setup:
    return Setup(collection, seed, variant)


@cache
def _folder(collection: Collection, seed: int) -> Path:
    """Named after all that the rankings depend on."""
    code = [Path(__file__).with_name(f"{n}.py") for n in ("collection", "retrievers", "changes")]
    digest = hashlib.sha256()
    for path in (*code, *sorted(collection.folder.rglob("*.*"))):
        digest.update(path.read_bytes())
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = (
        home / "retrieval-monitor-drill" / f"{collection.name}-{seed}-{digest.hexdigest()[:12]}"
    )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _rankings(collection: Collection, change: Change, seed: int, variant: int) -> Rankings:
    path = _folder(collection, seed) / f"{change.__name__}-{variant}.pickle"
    if not path.exists():
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(pickle.dumps(_setup(collection, seed, variant).play(change)))
        unfinished.replace(path)
    return pickle.loads(path.read_bytes())
