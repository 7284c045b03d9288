"""Someone who rates all through the storm, and sends a rating again until it is acknowledged."""

import threading
from collections import Counter
from contextlib import contextmanager
from http.client import HTTPException
from itertools import cycle

from benchmarks.chaos.world import FLAPPING
from tests.support.processes import fetch

RATED = FLAPPING[0]
_PAUSE = 0.3


@contextmanager
def rating(ports, acknowledged):
    """Adds each acknowledged rating's document to the list. Its grade of 0 changes no score."""
    stop, turns = threading.Event(), cycle(ports)

    def rate():
        while not stop.wait(_PAUSE):
            doc = f"rated-{len(acknowledged)}"
            body = {"monitor": RATED, "query_id": "q0", "doc": doc, "grade": 0, "rater": "chaos"}
            try:
                fetch(f"http://127.0.0.1:{next(turns)}/api/ratings", body)
            except (OSError, HTTPException):
                continue
            acknowledged.append(doc)

    thread = threading.Thread(target=rate)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def audit_ratings(acknowledged, stored):
    """Both are lists of documents."""
    times = Counter(stored)
    lost = [f"the rating of {doc} was lost" for doc in acknowledged if not times[doc]]
    return lost + [f"the rating of {doc} was stored twice" for doc, n in times.items() if n > 1]
