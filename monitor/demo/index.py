"""A help centre in SQLite's FTS5, ranked by BM25."""

import csv
import re
import sqlite3
from pathlib import Path

_ARTICLES = Path(__file__).with_name("articles.tsv")
# An article's id starts with its section. These are the ones that the incident deletes.
LOST_SECTIONS = ("payments", "payouts", "tax")
_MOST_TERMS = 50
_STOP_WORDS = frozenset(
    {"a", "am", "an", "and", "can", "did", "do", "has", "how", "i", "in", "is", "my", "no", "not"}
    | {"of", "on", "or", "our", "the", "to", "was"}
)
_SEARCH = """
    SELECT id, title, text FROM articles WHERE articles MATCH ?
    ORDER BY bm25(articles, 0, 3, 1), id LIMIT ?
"""


class HelpCentre:
    def __init__(self) -> None:
        with _ARTICLES.open(encoding="utf-8", newline="") as file:
            self.articles = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        self._database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._database.row_factory = sqlite3.Row
        self._database.execute(
            "CREATE VIRTUAL TABLE articles USING fts5(id UNINDEXED, title, text, tokenize=porter)"
        )
        self.rebuild()

    def search(self, query: str, limit: int) -> list[dict[str, str]]:
        words = [word for word in re.findall(r"\w+", query.lower()) if word not in _STOP_WORDS]
        # Quoted, so that no word is read as FTS5's own syntax.
        any_word = " OR ".join(f'"{word}"' for word in words[:_MOST_TERMS]) or '""'
        return [dict(row) for row in self._database.execute(_SEARCH, (any_word, limit))]

    def lose_sections(self) -> int:
        """Deletes articles, as a reindex that stopped early would. Gives how many."""
        patterns = [(f"{section}-*",) for section in LOST_SECTIONS]
        return self._database.executemany("DELETE FROM articles WHERE id GLOB ?", patterns).rowcount

    def rebuild(self) -> None:
        self._database.execute("DELETE FROM articles")
        self._database.executemany(
            "INSERT INTO articles VALUES (:id, :title, :text)", self.articles
        )

    def close(self) -> None:
        self._database.close()
