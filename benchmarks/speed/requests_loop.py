"""What a team would write instead: a `requests` loop, scored by pytrec_eval.

As a program it takes the service's URL and a file of judgments, and prints the means as JSON.
"""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

import pytrec_eval
import requests

from benchmarks.speed.inputs import with_scores
from benchmarks.speed.peers import trec_evaluator, trec_means


def open_session() -> requests.Session:
    session = requests.Session()
    session.trust_env = False  # or it looks for proxies at each request
    return session


def search_and_score(
    session: requests.Session,
    url: str,
    texts: Mapping[str, str],
    evaluator: pytrec_eval.RelevanceEvaluator,
) -> dict[str, float]:
    rankings = {}
    for query, text in texts.items():
        reply = session.get(f"{url}/find", params={"q": text, "k": 10})
        rankings[query] = [hit["id"] for hit in reply.json()["hits"]]
    return trec_means(evaluator.evaluate(with_scores(rankings)))


def _main(url: str, judgments: str) -> None:
    entries = json.loads(Path(judgments).read_bytes())
    evaluator = trec_evaluator({entry["id"]: entry["relevant"] for entry in entries})
    texts = {entry["id"]: entry["query"] for entry in entries}
    with open_session() as session:
        print(json.dumps(search_and_score(session, url, texts, evaluator)))


if __name__ == "__main__":
    _main(*sys.argv[1:])
