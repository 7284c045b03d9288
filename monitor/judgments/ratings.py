"""Merging ratings into a set. A person's grade wins over a file's, and a file's over a model's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from monitor.judgments.parsed import Origin
from monitor.judgments.retired import without_retired
from monitor.model.judgments import LONGEST_PASSAGE, Judgments, Passage, Query, Vote, is_relevant
from monitor.model.rating import Rating, RatingKind


def standing(ratings: Sequence[Rating]) -> list[Rating]:
    """Each rater's last word on each result, oldest first, under the document's present id."""
    last: dict[object, Rating] = {}
    for given, doc in _with_present_ids(ratings):
        rating = given if doc == given.doc else replace(given, doc=doc)
        last.setdefault(rating.key, rating)
    return [rating for rating in reversed(last.values()) if rating.grade is not None]


def _with_present_ids(ratings: Sequence[Rating]) -> Iterator[tuple[Rating, str]]:
    """Newest first, as only the moves that came after a rating apply to it."""
    present: dict[tuple[str, str], str] = {}
    for rating in reversed(ratings):
        document = rating.doc, rating.text
        if rating.kind is RatingKind.MOVED:
            present[document] = present.get((rating.moved_to, rating.text), rating.moved_to)
        else:
            yield rating, present.get(document, rating.doc)


def for_queries(judgments: Judgments, ratings: Iterable[Rating]) -> Iterator[Rating]:
    """The ratings of the set's queries, with the ids that it gives them.

    A file's ids may be renumbered. So unless a query still has its id and a text of its own, it is
    known by its text and the fields sent with it.
    """
    by_text: defaultdict[str, list[Query]] = defaultdict(list)
    for query in judgments.queries:
        by_text[query.text].append(query)
    for rating in ratings:
        same_text = by_text[rating.query]
        if [query.id for query in same_text] == [rating.query_id]:
            yield rating
        elif ids := [query.id for query in same_text if _has_fields(query, rating)]:
            yield rating if rating.query_id in ids else replace(rating, query_id=ids[0])


def _has_fields(query: Query, rating: Rating) -> bool:
    """A field that the query lacks may have been renamed."""
    return all(
        query.fields[name] == value if name in query.fields else value in query.fields.values()
        for name, value in rating.fields.items()
    )


def takes_passages(judgments: Judgments, query_id: str) -> bool:
    """Whether a relevant hit of this query becomes a passage, in place of a relevant id."""
    return bool(judgments.by_text) and not judgments.relevant(query_id)


def with_ratings(judgments: Judgments, ratings: Sequence[Rating]) -> Judgments:
    """The set with every stored rating applied. Of two people, the later one wins."""
    if not (current := standing(ratings)):
        return judgments
    by_kind: defaultdict[RatingKind, list[Rating]] = defaultdict(list)
    for rating in current:
        by_kind[rating.kind].append(rating)
    merged = _with_queries(judgments, by_kind[RatingKind.QUERY])
    merged = _with_new_ids(merged, ratings)
    merged = _with_grades(merged, by_kind[RatingKind.GRADE])
    merged = _with_forbidden(merged, by_kind[RatingKind.FORBIDDEN])
    merged = without_retired(merged, {rating.doc for rating in by_kind[RatingKind.GONE]})
    still_empty = (query for query in judgments.retired if not merged.relevant(query))
    return replace(merged, retired=merged.retired.union(still_empty))


def _with_queries(judgments: Judgments, added: Sequence[Rating]) -> Judgments:
    """Leaves out an added query that a file has since taken up.

    A file of pooled results names it without its fields, so the added one keeps those.
    """
    texts = {query.text for query in judgments.queries}
    queries = {query.id: query for query in judgments.queries}
    for one in added:
        filed = queries.get(one.query_id)
        if filed and filed.text == one.query:
            queries[filed.id] = filed._replace(fields={**one.fields, **filed.fields})
        elif not (filed or (one.query in texts and any(for_queries(judgments, [one])))):
            queries[one.query_id] = Query(one.query_id, one.query, one.fields)
    grades = {query_id: judgments.grades.get(query_id, {}) for query_id in queries}
    return replace(judgments, queries=tuple(queries.values()), grades=grades)


def _with_new_ids(judgments: Judgments, ratings: Sequence[Rating]) -> Judgments:
    """A file's grade for a rated result moves with it, or the old id would count as missing.

    If that id went to another document, the file may mean that one by now, so its grade stays.
    """
    reused = {(one.doc, one.text) for one in ratings if one.id_reused}
    new_ids: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for rating, doc in _with_present_ids(ratings):
        if doc != rating.doc and (rating.doc, rating.text) not in reused:
            new_ids[rating.query][rating.doc] = doc
    grades = dict(judgments.grades)
    for query in judgments.queries:
        if new := new_ids.get(query.text):
            grades[query.id] = {new.get(doc, doc): one for doc, one in grades[query.id].items()}
    return replace(judgments, grades=grades)


def _with_forbidden(judgments: Judgments, marks: Sequence[Rating]) -> Judgments:
    forbidden = dict(judgments.forbidden)
    for mark in for_queries(judgments, marks):
        docs = (*forbidden.get(mark.query_id, ()), mark.doc)
        forbidden[mark.query_id] = tuple(dict.fromkeys(docs))
    return replace(judgments, forbidden=forbidden)


def _with_grades(judgments: Judgments, ratings: Sequence[Rating]) -> Judgments:
    winners: dict[tuple[str, str, str], Rating] = {}
    for rating in sorted(for_queries(judgments, ratings), key=lambda one: not one.by_model):
        if not (rating.by_model and rating.doc in judgments.grades[rating.query_id]):
            chunk = rating.text if takes_passages(judgments, rating.query_id) else ""
            winners[rating.query_id, rating.doc, chunk] = rating
    grades = {query_id: dict(graded) for query_id, graded in judgments.grades.items()}
    passages, labelled_by = dict(judgments.passages), dict(judgments.labelled_by)
    for (query_id, doc, _), rating in winners.items():
        assert rating.grade is not None
        relevant = is_relevant(rating.grade, judgments.relevant_from)
        if not (relevant and takes_passages(judgments, query_id)):
            label, grades[query_id][doc] = doc, rating.grade
        elif any(map(str.isalnum, label := (rating.passage or rating.text)[:LONGEST_PASSAGE])):
            passages[query_id] = tuple(dict.fromkeys([*passages.get(query_id, ()), Passage(label)]))
        if rating.by_model:
            labelled_by[query_id, label] = f"{Origin.MODEL}: {rating.rater}"
        else:
            labelled_by.pop((query_id, label), None)
    return replace(judgments, grades=grades, passages=passages, labelled_by=labelled_by)


def disagreements(
    unrated: Judgments, ratings: Sequence[Rating]
) -> dict[tuple[str, str], list[Vote]]:
    """By query and document, the grades on which people or files differ. The first one counts."""
    current = standing(ratings)
    judgments = _with_queries(unrated, [one for one in current if one.kind is RatingKind.QUERY])
    people: defaultdict[tuple[str, str, str], list[Vote]] = defaultdict(list)
    for one in for_queries(judgments, reversed(current)):
        if one.kind is RatingKind.GRADE and one.grade is not None and not one.by_model:
            chunk = one.passage and one.text
            people[one.query_id, one.doc, chunk].append(Vote(one.rater, one.grade))
    found = {pair: list(votes) for pair, votes in unrated.conflicts.items()}
    for (query_id, doc, _), votes in people.items():
        grade, pair = judgments.grades[query_id].get(doc), (query_id, doc)
        if grade is not None and pair not in unrated.labelled_by:
            votes += unrated.conflicts.get(pair) or [Vote("the judgments", grade)]
        if len({vote.grade for vote in votes}) > 1:
            found[pair] = votes
    return found
