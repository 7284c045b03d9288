"""Made-up judgments and rankings, new for each seed, and a config that watches them."""

import json
import random
from pathlib import Path
from typing import Any

Rankings = dict[str, list[str]]

# Each kind of rule that costs time or memory. The thresholds are low, so that no run breaches.
RULES = [
    {"expect": "precision@3 >= 0.05", "objective": "99%"},
    {"expect": "ndcg@10 >= 0.05", "by": "template"},
    "share(precision@3 < 0.3) <= 90%",
    "no_regression(ndcg@10)",
]
_DOCUMENTS = 5_000_000
_GRADES = (0, 0, 1, 1, 2, 3)
_TEMPLATES = ("how-to", "keyword", "error", "billing", "account")


class Collection:
    """Each query has 2 to 20 judgments. About half are returned, more often near the top."""

    def __init__(self, queries: int, seed: int, depth: int = 10) -> None:
        chance = random.Random(seed)
        self.grades: dict[str, dict[str, int]] = {}
        self.rankings: Rankings = {}
        for number in range(queries):
            judged = chance.randint(2, 20)
            docs = chance.sample(range(_DOCUMENTS), depth + judged)
            ranks = {int(depth * chance.random() ** 2) for _ in range(judged // 2)}
            graded = [docs[rank] for rank in ranks] + docs[depth + len(ranks) :]
            grades = [1, *chance.choices(_GRADES, k=judged - 1)]
            self.rankings[f"q{number}"] = [f"doc-{doc}" for doc in docs[:depth]]
            self.grades[f"q{number}"] = {f"doc-{d}": g for d, g in zip(graded, grades, strict=True)}

    def entries(self) -> list[dict[str, Any]]:
        """In the native format."""
        return [
            {"id": query, "query": text_of(query), "relevant": grades, "template": template}
            for number, (query, grades) in enumerate(self.grades.items())
            for template in [_TEMPLATES[number % len(_TEMPLATES)]]
        ]

    def write(self, folder: Path) -> Path:
        return write(folder / "judgments.json", self.entries())

    def qrels(self) -> str:
        return "".join(
            f"{query} 0 {doc} {grade}\n"
            for query, grades in self.grades.items()
            for doc, grade in grades.items()
        )

    def run_file(self) -> str:
        return "".join(
            f"{query} Q0 {doc} {rank} {40 / rank**0.3:.6f} made-up\n"
            for query, ranking in self.rankings.items()
            for rank, doc in enumerate(ranking, 1)
        )


class Drift:
    """Rankings of which a share changes at each step, and which get neither better nor worse."""

    def __init__(self, usual: Rankings, churn: float, seed: int = 0) -> None:
        self._usual, self._chance = usual, random.Random(seed)
        self._changing = round(churn * len(usual))
        self.rankings = {query: self._variant(query) if churn else usual[query] for query in usual}

    def step(self) -> None:
        for query in self._chance.sample(list(self._usual), self._changing):
            before = self.rankings[query]
            while self.rankings[query] == before:
                self.rankings[query] = self._variant(query)

    def _variant(self, query: str) -> list[str]:
        ranking = list(self._usual[query])
        one, other = self._chance.sample(range(len(ranking)), 2)
        ranking[one], ranking[other] = ranking[other], ranking[one]
        return ranking


def text_of(query_id: str) -> str:
    """The id is the last word, so that a stand-in service can look the query up."""
    return f"how do I solve the problem {query_id}"


def with_scores(rankings: Rankings) -> dict[str, dict[str, float]]:
    """Rankings as the peers take them."""
    return {
        query: {doc: float(-rank) for rank, doc in enumerate(ranking)}
        for query, ranking in rankings.items()
    }


def monitor_section(judgments: Path, retriever: dict[str, Any], **keys: Any) -> dict[str, Any]:
    usual = {"name": "search", "judgments": str(judgments), "retriever": retriever, "rules": RULES}
    return usual | keys


def write_config(folder: Path, *monitors: dict[str, Any], **top: Any) -> Path:
    return write(folder / "monitor.yaml", {"monitors": monitors, **top})


def write(path: Path, content: Any) -> Path:
    """Text as it is, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path
