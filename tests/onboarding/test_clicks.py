"""Grades from simulated position-biased clicks on NFCorpus, against its real judgments."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import spearmanr

from tests.support.commands import command
from tests.support.scoring import read_judgments

PAGE = 10
# The chance of a click on a result that is looked at, by its real grade.
APPEAL = np.array([0.08, 0.5, 0.8])


@pytest.fixture(scope="module")
def collection(data):
    """The real grades, and each query's 30 nearest documents with their similarities."""
    real = read_judgments(data / "nfcorpus").grades
    vectors = np.load(data / "nfcorpus" / "minilm.npz")
    similarities = vectors["queries"].astype("f4") @ vectors["docs"].astype("f4").T
    nearest = {}
    for query, row in zip(vectors["query_ids"].tolist(), similarities, strict=True):
        if query in real:
            top = np.argsort(-row)[:30]
            nearest[query] = vectors["doc_ids"][top], row[top]
    return {query.lower(): real[query] for query in nearest}, {
        query.lower(): found for query, found in nearest.items()
    }


def simulate(collection, jitter, seed=0):
    """Rows of query, document, position and click. Position p is looked at one time in p."""
    (real, nearest), random = collection, np.random.default_rng(seed)
    for popularity, (query, (docs, scores)) in enumerate(nearest.items()):
        appeal = APPEAL[[int(real[query].get(doc, 0)) for doc in docs]]
        for _ in range(10 + 1500 // (popularity + 5)):
            page = np.argsort(-scores - random.normal(0, jitter, len(docs)))[:PAGE]
            clicks = random.random(PAGE) < appeal[page] / np.arange(1, PAGE + 1)
            for position, (doc, click) in enumerate(zip(docs[page], clicks, strict=True), 1):
                yield query, str(doc), position, int(click)


def derive(folder, rows, *, only_clicks):
    if only_clicks:
        searches = (f"{query},,\n" for query, _, position, _ in rows if position == 1)
        clicks = (f"{query},{doc},{position}\n" for query, doc, position, hit in rows if hit)
        lines = ["query,clicked_doc_id,position\n", *searches, *clicks]
    else:
        lines = ["query,doc_id,position,clicked\n", *(",".join(map(str, r)) + "\n" for r in rows)]
    (folder / "log.csv").write_text("".join(lines))
    flags = "-o", folder / "out.csv", "--size", 400, "--keep-personal"
    done = command("judgments", "from-log", folder / "log.csv", *flags)
    assert done.status == 0, done.err
    return read_judgments(folder / "out.csv").grades


def agreement(real, derived, rows, *, graded_only=False):
    """Rank correlation with the real grades: of the derived ones, and of raw click rates.

    As in scoring, a result with no grade counts as 0.
    """
    shown, clicked = Counter(), Counter()
    for query, doc, _, click in rows:
        shown[query, doc] += 1
        clicked[query, doc] += click
    pairs = [(query, doc) for query, doc in shown if doc in derived[query] or not graded_only]
    truth = [real[query].get(doc, 0) for query, doc in pairs]
    ours = spearmanr(truth, [derived[query].get(doc, 0) for query, doc in pairs]).statistic
    return ours, spearmanr(truth, [clicked[pair] / shown[pair] for pair in pairs]).statistic


@pytest.mark.parametrize(("jitter", "only_clicks"), [(0.02, False), (0, True)])
def test_grades_beat_click_rates_and_order_two_rankers(collection, tmp_path, jitter, only_clicks):
    real, nearest = collection
    rows = list(simulate(collection, jitter))
    derived = derive(tmp_path, rows, only_clicks=only_clicks)
    ours, raw = agreement(real, derived, rows)
    assert sum(map(bool, derived.values())) > 150
    assert ours > raw
    if not only_clicks:
        ours, raw = agreement(real, derived, rows, graded_only=True)
        assert ours > max(raw, 0.8)

    def ndcg(judgments, noise):
        random = np.random.default_rng(1)
        run = (
            f"{query} Q0 {doc} 0 {score + random.normal(0, noise)} run\n"
            for query, found in nearest.items()
            for doc, score in zip(*found, strict=True)
        )
        (tmp_path / "run").write_text("".join(run))
        done = command("score", judgments, tmp_path / "run", "--measure", "ndcg@10", "--json")
        return done.json["measures"]["ndcg@10"]

    qrels = (f"{q} 0 {doc} {grade:g}\n" for q in real for doc, grade in real[q].items())
    (tmp_path / "qrels").write_text("".join(qrels))
    for judgments in tmp_path / "qrels", tmp_path / "out.csv":
        assert ndcg(judgments, 0) > ndcg(judgments, 0.05)
