"""A BEIR collection: its judgments, its term counts for BM25, and its vectors."""

import gzip
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
from scipy.sparse import csr_array

from monitor.model.judgments import Judgments, Query

CANDIDATES = 60
_K1, _B = 0.9, 0.4
_WORD = re.compile(r"[a-z0-9]+")
_STOP_WORDS = re.compile(
    r"\b(an?|and|are|as|at|be|but|by|for|if|in|into|is|it|no|not|of|on|or|such|that|the|their"
    r"|then|there|these|they|this|to|was|will|with)\b"
)
_SUFFIX = re.compile(r"(?<=...)(ations?|ities|ity|ings?|ies|ied|ed|es|al|ly|(?<!s)s|e|y)$")


class Candidates(NamedTuple):
    """For each query, document numbers and their scores, best first. A score of 0 is no match."""

    docs: np.ndarray
    scores: np.ndarray


class Terms(NamedTuple):
    """Term counts, a row for each text. `unstemmed` queries were not analysed as the index was."""

    docs: csr_array
    queries: csr_array
    unstemmed: csr_array


@dataclass(frozen=True, eq=False)
class Collection:
    """Documents are numbered in the order of `doc_ids`, and queries in that of the judgments."""

    folder: Path
    doc_ids: np.ndarray
    judgments: Judgments

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def texts(self) -> list[str]:
        corpus = _read_lines(self.folder, "corpus.jsonl")
        return [f"{doc.get('title', '')}\n{doc['text']}" for doc in corpus]

    @cached_property
    def terms(self) -> Terms:
        numbers: dict[str, int] = {}
        docs = [
            [numbers.setdefault(_stem(word), len(numbers)) for word in _words(text)]
            for text in self.texts
        ]
        words = [_words(query.text) for query in self.judgments.queries]
        queries = [[numbers[t] for t in map(_stem, query) if t in numbers] for query in words]
        unstemmed = [[numbers[word] for word in query if word in numbers] for query in words]
        return Terms(*(_counts(rows, len(numbers)) for rows in (docs, queries, unstemmed)))

    @cached_property
    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of the documents, and of the queries."""
        stored = np.load(self.folder / "minilm.npz")

        def rows(name: str, stored_ids: str, ids: Iterable[str]) -> np.ndarray:
            at = {one: row for row, one in enumerate(stored[stored_ids].tolist())}
            return stored[name][[at[one] for one in ids]].astype(np.float32)

        return (
            rows("docs", "doc_ids", self.doc_ids),
            rows("queries", "query_ids", self.judgments.query_ids),
        )

    @cached_property
    def relevant(self) -> np.ndarray:
        """Flags by query and document."""
        numbers = {doc: number for number, doc in enumerate(self.doc_ids)}
        flags = np.zeros((len(self.judgments.queries), len(numbers)), bool)
        for row, query in enumerate(self.judgments.query_ids):
            flags[row, [numbers[d] for d in self.judgments.relevant(query) if d in numbers]] = True
        return flags

    @cached_property
    def bm25(self) -> Candidates:
        return best(bm25_scores(self.terms.queries, bm25_weights(self.terms.docs)))

    @cached_property
    def unstemmed(self) -> Candidates:
        return best(bm25_scores(self.terms.unstemmed, bm25_weights(self.terms.docs)))


@cache
def load_collection(folder: Path) -> Collection:
    doc_ids = np.array([doc["_id"] for doc in _read_lines(folder, "corpus.jsonl")], dtype=object)
    return Collection(folder, doc_ids, _read_judgments(folder))


def bm25_weights(
    docs: csr_array, shards: np.ndarray | None = None, copies: np.ndarray | None = None
) -> csr_array:
    """Each term's weight in each document, from the statistics of the document's own shard.

    `copies` says how often a document counts in them: never if it is not indexed, and twice if
    an old version of it waits to be merged away.
    """
    size, vocabulary = docs.shape
    shards = np.zeros(size, int) if shards is None else shards
    copies = np.ones(size) if copies is None else copies
    rows, lengths = np.repeat(np.arange(size), np.diff(docs.indptr)), docs.sum(axis=1)
    sizes = np.bincount(shards, copies)
    mean_length = np.bincount(shards, copies * lengths) / sizes
    term_in_shard = shards[rows] * vocabulary + docs.indices
    holding = np.bincount(term_in_shard, copies[rows])[term_in_shard]
    rarity = np.log(1 + (sizes[shards[rows]] - holding + 0.5) / (holding + 0.5))
    saturation = (_K1 * (1 - _B + _B * lengths / mean_length[shards]))[rows]
    weights = rarity * docs.data / (docs.data + saturation) * (copies[rows] > 0)
    return csr_array((weights, docs.indices, docs.indptr), docs.shape)


def bm25_scores(queries: csr_array, weights: csr_array) -> np.ndarray:
    """Scores by query and document."""
    return np.ascontiguousarray((weights @ queries.T).T.toarray())


def best(scores: np.ndarray, count: int = CANDIDATES) -> Candidates:
    """Each query's best documents. Ties go to the lower number, as in Lucene."""
    keys = np.arange(scores.shape[1]) * 1e-12 - scores
    docs = np.argpartition(keys, count, axis=1)[:, :count]
    docs = np.take_along_axis(docs, np.take_along_axis(keys, docs, axis=1).argsort(axis=1), axis=1)
    return Candidates(docs, np.take_along_axis(scores, docs, axis=1))


def _read_lines(folder: Path, name: str) -> list[dict[str, str]]:
    plain = folder / name
    packed = folder / f"{name}.gz"
    data = plain.read_bytes() if plain.exists() else gzip.decompress(packed.read_bytes())
    return [orjson.loads(line) for line in data.splitlines()]


def _read_judgments(folder: Path) -> Judgments:
    grades: dict[str, dict[str, float]] = {}
    for line in (folder / "qrels" / "test.tsv").read_text().splitlines()[1:]:
        query, doc, grade = line.split("\t")
        grades.setdefault(query, {})[doc] = float(grade)
    texts = {query["_id"]: query["text"] for query in _read_lines(folder, "queries.jsonl")}
    return Judgments(tuple(Query(query, texts[query]) for query in grades), grades)


def _words(text: str) -> list[str]:
    return _WORD.findall(_STOP_WORDS.sub(" ", text.lower()))


@cache
def _stem(word: str) -> str:
    return _SUFFIX.sub("", word)


def _counts(rows: list[list[int]], width: int) -> csr_array:
    at = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    terms = [term for row in rows for term in row]
    return csr_array((np.ones(len(terms)), (at, terms)), (len(rows), width))
