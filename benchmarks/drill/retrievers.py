"""Real retrieval code: sharded BM25, FAISS's HNSW, rank fusion and a query rewriter.

Each returns document numbers by query and rank, with NONE past the end of an answer.
"""

from functools import cache

import faiss
import numpy as np
from scipy.sparse import csr_array

from benchmarks.drill.collection import (
    CANDIDATES,
    Candidates,
    Collection,
    best,
    bm25_scores,
    bm25_weights,
)

NONE = -1
SHARDS = 5
# pgvector's defaults.
_LINKS, _EF_CONSTRUCTION, _EF_SEARCH = 16, 64, 40
_FUSION_K = 60
_REWRITES = 32


def ranked(scores: np.ndarray) -> np.ndarray:
    return _matches(best(scores))


def _matches(found: Candidates) -> np.ndarray:
    return np.where(found.scores > 0, found.docs, NONE)


def without(docs: np.ndarray, dropped: np.ndarray) -> np.ndarray:
    """The rankings less the flagged places."""
    order = np.argsort(dropped, axis=-1, kind="stable")
    return np.take_along_axis(np.where(dropped, NONE, docs), order, axis=-1)


def bm25(
    collection: Collection,
    shards: np.ndarray,
    copies: np.ndarray | None = None,
    boost: np.ndarray | float = 1.0,
) -> np.ndarray:
    terms = collection.terms
    return ranked(bm25_scores(terms.queries, bm25_weights(terms.docs, shards, copies)) * boost)


@cache
def _graph(collection: Collection, build: int) -> tuple[faiss.IndexHNSWFlat, np.ndarray]:
    docs = collection.vectors[0]
    order = np.random.default_rng(build).permutation(len(docs))
    faiss.omp_set_num_threads(1)  # threads would insert in an order of their own
    index = faiss.IndexHNSWFlat(docs.shape[1], _LINKS, faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efConstruction = _EF_CONSTRUCTION
    index.add(docs[order])
    return index, order


def hnsw(
    collection: Collection,
    build: int,
    ef_search: int = _EF_SEARCH,
    queries: np.ndarray | None = None,
    depth: int | None = None,
) -> np.ndarray:
    """`build` seeds the order in which the documents were inserted."""
    index, order = _graph(collection, build)
    index.hnsw.efSearch = ef_search
    queries = collection.vectors[1] if queries is None else queries
    _, found = index.search(queries, depth or ef_search)
    return np.where(found < 0, NONE, order[found])


def exact(docs: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return best(queries @ docs.T).docs


def binary(collection: Collection) -> np.ndarray:
    """One bit a dimension, and no rescoring."""
    docs, queries = (np.packbits(vectors > 0, axis=1) for vectors in collection.vectors)
    index = faiss.IndexBinaryFlat(8 * docs.shape[1])
    index.add(docs)
    return index.search(queries, CANDIDATES)[1]


def fused(collection: Collection, *legs: np.ndarray) -> np.ndarray:
    return ranked(fusion_scores(collection, *legs))


def fusion_scores(collection: Collection, *legs: np.ndarray) -> np.ndarray:
    """Reciprocal rank fusion, by query and document."""
    scores = np.zeros(collection.relevant.shape)
    for leg in legs:
        rows, ranks = np.nonzero(leg != NONE)
        scores[rows, leg[rows, ranks]] += 1 / (_FUSION_K + 1 + ranks)
    return scores


@cache
def rewritten(collection: Collection, seed: int) -> np.ndarray:
    return np.array([_matches(sample) for sample in rewrites(collection, seed)])


@cache
def rewrites(collection: Collection, seed: int) -> list[Candidates]:
    """BM25 for many samples of each query: a word may be dropped, and two related ones are added.

    The added words come from the query's first results, and weigh a third as much as its own.
    """
    random, terms = np.random.default_rng(seed), collection.terms
    weights = bm25_weights(terms.docs)
    first = collection.bm25.docs[:, :5]
    related = np.array([np.argpartition(-weights[docs].sum(axis=0), 20)[:20] for docs in first])
    rows, lengths = np.arange(len(first)).repeat(2), np.diff(terms.queries.indptr)
    samples = []
    for _ in range(_REWRITES):
        queries = terms.queries.copy()
        dropping = (lengths > 2) & (random.random(len(lengths)) < 0.3)
        queries.data[queries.indptr[:-1][dropping] + random.integers(lengths[dropping])] = 0
        added = related[rows, random.integers(related.shape[1], size=len(rows))]
        queries += csr_array((np.full(len(rows), 1 / 3), (rows, added)), queries.shape)
        samples.append(best(bm25_scores(queries, weights)))
    return samples
