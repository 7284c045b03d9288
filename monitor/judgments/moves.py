"""Following rated documents to their new ids, as after a re-ingest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from monitor.model.ids import text_id
from monitor.model.rating import Rating, RatingKind
from monitor.model.run import Run

_Hit = tuple[str, str]  # an id and a text


def find_moves(current: Sequence[Rating], run: Run, earlier: Sequence[Run]) -> list[Rating]:
    """The rated documents that have another id in this run than in the `earlier` ones.

    One whose id went to another document, and whose text did not come back, is known by its text.
    """
    rated = {(one.doc, one.text) for one in current if one.text}
    now = _hits(run) | {(doc, one.text) for doc, one in run.documents.items()} if rated else set()
    missing = sorted(rated - now)
    if not missing:
        return []
    texts, ids_of = {text for _, text in missing}, defaultdict(list)
    for doc, text in sorted(hit for hit in now - rated if hit[1] in texts):
        ids_of[text].append(doc)
    past = cache(lambda back: _hits(earlier[-1 - back]))

    def new_id(doc: str, text: str) -> str | None:
        """A copy that stood beside the rated document is another document."""
        ids = ids_of[text]
        for back in range(len(earlier)):
            if not ids:
                break
            ids = [one for one in ids if (one, text) not in past(back)]
            if (doc, text) in past(back):
                break
        if ids:
            ids_of[text].remove(ids[0])
        return next(iter(ids), None)

    reused = _reused_ids(next(filter(None, map(past, range(len(earlier)))), set()), now)
    # A document that is gone may live on under a new id.
    followed = {(one.doc, one.text) for one in current if one.kind is not RatingKind.GONE}
    moves = []
    for doc, text in missing:
        to = new_id(doc, text) if (doc, text) in followed else None
        if to or doc in reused:
            said = "", "", doc, text, 1, "", run.started_at
            move = Rating(*said, kind=RatingKind.MOVED, moved_to=to or text_id(text))
            moves.append(replace(move, id_reused=doc in reused))
    return moves


def _hits(run: Run) -> set[_Hit]:
    answers = (answer for stage in run.answers.values() for answer in stage.values())
    return {hit for answer in answers for hit in answer.chunks}


def _reused_ids(before: set[_Hit], now: set[_Hit]) -> set[str]:
    """The ids that now hold a text which has left another id, and none of their own."""
    left = {text for _, text in before - now}
    return {doc for doc, text in now - before if text in left} - {doc for doc, _ in before & now}
