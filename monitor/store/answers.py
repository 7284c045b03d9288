"""Stored answers: a row for each version of one, or edits of those rows when many change at once.

A run's answer is the row in force at that run, with the run's own edit if it has one. An edit is a
list in which a number stands for the item at that place in the row, and text for itself. Edits
refer to no other run, so each goes when its run does.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from sys import intern

import orjson
from sqlalchemy import Connection, bindparam, insert, select

from monitor.model.answer import Answer, FlagResult, Outcome
from monitor.model.judgments import Judgments
from monitor.store.queries import query_ids
from monitor.store.schema import answer_edits, answers
from monitor.store.series import ANSWERS
from monitor.store.texts import TextReader, TextWriter

Edit = list[int | str]

# With fewer changes, rows are smaller: an edit is repeated in each run, and a row is not.
_LEAST_SHARE_FOR_EDITS = 0.25
_LEAST_CHANGES_FOR_EDITS = 8

_OUTCOMES = {outcome.value: outcome for outcome in Outcome}
_ADD_EDITS = insert(answer_edits)
_OF_STAGE = answer_edits.c.series_id == bindparam("stage")
_EDITS = select(answer_edits.c.ids, answer_edits.c.texts).where(
    _OF_STAGE, answer_edits.c.run_id == bindparam("run")
)


def _edit(old: Sequence[str], new: Iterable[str]) -> Edit:
    places: dict[str, int | str] = {item: place for place, item in enumerate(old)}
    return [places.get(item, item) for item in new]


def _edited(old: Sequence[str], edit: Edit, new: Callable[[str], str] = intern) -> tuple[str, ...]:
    return tuple([old[item] if isinstance(item, int) else new(item) for item in edit])


def _json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS).decode()


class StageWriter:
    """Writes one stage's answers. `rows` are those in force, by query id, without any edits."""

    def __init__(self, stage_id: int, rows: Mapping[str, Answer]) -> None:
        self._stage_id = stage_id
        self._rows = rows

    def write(
        self,
        connection: Connection,
        run_id: int,
        new: Mapping[str, Answer],
        previous: Mapping[str, Answer],
        keys: Mapping[str, int],
        texts: TextWriter,
    ) -> None:
        rows = self._rows
        changed = [query for query, answer in new.items() if rows.get(query) != answer]
        edits: dict[str, Edit] = {}
        moved = (
            sum(previous.get(query) != answer for query, answer in new.items()) if changed else 0
        )
        if moved >= max(_LEAST_SHARE_FOR_EDITS * len(new), _LEAST_CHANGES_FOR_EDITS):
            edits = {q: edit for q in changed if (edit := _short_edit(rows.get(q), new[q]))}
        replaced = [query for query in changed if query not in edits]
        ended = [*(query for query in replaced if query in rows), *(rows.keys() - new.keys())]
        ANSWERS.close(connection, self._stage_id, [keys[query] for query in ended], run_id)
        added = [(self._stage_id, keys[q], run_id, *_row(new[q], texts)) for q in replaced]
        ANSWERS.add(connection, added)
        if edits:
            of_texts = {keys[q]: _text_edits(rows[q], new[q], texts) for q in edits if new[q].texts}
            ids = _json({keys[query]: edit for query, edit in edits.items()})
            row = {"ids": ids, "texts": _json(of_texts) if of_texts else None}
            connection.execute(_ADD_EDITS, {"series_id": self._stage_id, "run_id": run_id, **row})
        self._rows = {**new, **{query: rows[query] for query in edits}} if edits else new


def _short_edit(old: Answer | None, new: Answer) -> Edit | None:
    """The edit of the ids, if both answers are whole and at least half of the hits are kept."""
    if old is None or new.reason or not old.outcome == new.outcome == Outcome.OK:
        return None
    if old.flags != new.flags:
        return None
    edit = _edit(old.ids, new.ids)
    return edit if 2 * list(map(type, edit)).count(int) >= len(edit) else None


def _text_edits(old: Answer, new: Answer, texts: TextWriter) -> tuple[Edit, Edit]:
    by_digest = [
        texts.digest(text) if isinstance(item, str) or not text else item
        for item, text in zip(_edit(old.texts, new.texts), new.texts, strict=True)
    ]
    return by_digest, _edit(old.text_ids, new.text_ids)


def _row(answer: Answer, texts: TextWriter) -> tuple[str | None, ...]:
    digests = list(map(texts.digest, answer.texts))
    of_texts = _json((digests, answer.text_ids)) if digests else None
    flags = _json(list(map(tuple, answer.flags))) if answer.flags else None
    return answer.outcome.value, _json(answer.ids), answer.reason.replace("\0", ""), of_texts, flags


def _flags(stored: str | None) -> tuple[FlagResult, ...]:
    results = orjson.loads(stored) if stored else ()
    return tuple(FlagResult(name, tuple(map(tuple, hits)), why) for name, hits, why in results)


class StageReader:
    """Reads one stage's answers in a series of runs, oldest first, and of each only what changed.

    An unchanged answer is the same object as in the run before.
    """

    def __init__(
        self, connection: Connection, monitor_id: int, stage_id: int, texts: TextReader
    ) -> None:
        self._connection = connection
        self._monitor_id = monitor_id
        self._stage_id = stage_id
        self._texts = texts
        self._rows: dict[str, Answer] = {}
        self._read_to = 0
        self._judgments: Judgments | None = None
        self._query_ids: dict[str, str] = {}

    def has_edits(self, run_id: int) -> bool:
        edited = {"stage": self._stage_id, "run": run_id}
        return self._connection.execute(_EDITS, edited).first() is not None

    def rows(self, run_id: int, judgments: Judgments) -> Mapping[str, Answer]:
        """The rows in force at the run, valid until the next call."""
        changes = ANSWERS.in_force(
            self._connection, self._monitor_id, self._stage_id, run_id, self._read_to
        )
        found, with_text = self._rows, {}
        for query_id, outcome, ids, reason, of_texts, flags in changes:
            ranking = tuple(map(intern, orjson.loads(ids)))
            found[query_id] = Answer(ranking, _OUTCOMES[outcome], reason, flags=_flags(flags))
            if of_texts:
                with_text[query_id] = orjson.loads(of_texts), found[query_id]
        read = self._texts.read([digests for (digests, _), _ in with_text.values()])
        for (query_id, ((_, text_ids), answer)), hits in zip(with_text.items(), read, strict=True):
            if found[query_id] is answer:
                found[query_id] = answer._replace(texts=hits, text_ids=tuple(text_ids))
        if judgments is not self._judgments or len(found) != len(judgments.queries):
            self._rows = {query_id: found[query_id] for query_id in judgments.query_ids}
        self._read_to, self._judgments = run_id, judgments
        return self._rows

    def answers(
        self, run_id: int, judgments: Judgments, previous: Mapping[str, Answer]
    ) -> dict[str, Answer]:
        found = dict(self.rows(run_id, judgments))
        for query_id, answer in self._edited(run_id):
            found[query_id] = same if (same := previous.get(query_id)) == answer else answer
        return found

    def _edited(self, run_id: int) -> Iterator[tuple[str, Answer]]:
        stored = self._connection.execute(_EDITS, {"stage": self._stage_id, "run": run_id}).first()
        if stored is None:
            return
        edits, of_texts = orjson.loads(stored.ids), orjson.loads(stored.texts or "{}")
        if not edits.keys() <= self._query_ids.keys():
            by_key = query_ids(self._connection, self._monitor_id, run_id)
            self._query_ids = {str(key): query_id for key, query_id in by_key.items()}
        digests = [one for edit, _ in of_texts.values() for one in edit if isinstance(one, str)]
        text_of = dict(zip(digests, self._texts.read([digests])[0], strict=True)).__getitem__
        for key, edit in edits.items():
            query_id = self._query_ids[key]
            old = self._rows[query_id]
            answer = Answer(_edited(old.ids, edit), flags=old.flags)
            if key in of_texts:
                texts, text_ids = of_texts[key]
                answer = answer._replace(
                    texts=_edited(old.texts, texts, text_of),
                    text_ids=_edited(old.text_ids, text_ids),
                )
            yield query_id, answer


def last_returned_in(
    connection: Connection, stage_id: int, run_ids: Sequence[int], documents: Set[str]
) -> Iterator[tuple[str, int]]:
    """These documents with runs that returned them, among them each one's last.

    `run_ids` are all of the monitor's, in order.
    """
    # By the position in `run_ids` of the last run that may have returned them.
    in_rows: dict[int, list[tuple[str, str, int, int]]] = defaultdict(list)
    rows = select(answers.c.query_key, answers.c.since_run, answers.c.until_run, answers.c.ids)
    rows = rows.where(answers.c.series_id == stage_id).execution_options(yield_per=10_000)
    for key, since, until, stored in connection.execute(rows):
        if not documents.isdisjoint(ids := orjson.loads(stored)):
            last = bisect_left(run_ids, until) - 1 if until else len(run_ids) - 1
            places = {doc: place for place, doc in enumerate(ids) if doc in documents}
            in_rows[last] += [(doc, str(key), place, since) for doc, place in places.items()]
    edited = select(answer_edits.c.run_id, answer_edits.c.ids).where(_OF_STAGE)
    edited = edited.order_by(answer_edits.c.run_id.desc()).execution_options(yield_per=20)
    for run_id, stored in connection.execute(edited, {"stage": stage_id}):
        edits, at = orjson.loads(stored), bisect_left(run_ids, run_id)
        yield from ((doc, run_id) for doc in documents & set().union(*edits.values()))
        for doc, key, place, since in in_rows.pop(at, ()):
            is_dropped = key in edits and place not in edits[key]
            if since <= run_id and is_dropped:
                in_rows[at - 1].append((doc, key, place, since))
            elif since <= run_id:
                yield doc, run_id
    for at, found in in_rows.items():
        yield from (
            (doc, run_ids[at]) for doc, *_, since in found if at >= 0 and since <= run_ids[at]
        )
