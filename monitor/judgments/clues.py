"""How well a column suits each role, by the words in its name and by what it holds.

Each function gives a rank, lowest first, or None for a column that cannot have the role.
"""

import re
from collections.abc import Sequence
from enum import IntEnum

from monitor.judgments import columns
from monitor.judgments.columns import Column, Kind, names, normalise, words_in
from monitor.judgments.values import could_be_grade


class Clue(IntEnum):
    """Why a column may have a role, strongest first. A rank starts with one."""

    USUAL_NAME = 0
    EXPECTED_NAME = 1
    BARE_ID = 2
    NAME = 3
    CONTENT = 4
    POSSIBLE = 5


Rank = tuple[int, ...]

# Words are in the singular, as `words_in` gives them. Nouns are in order of preference.
_EXPECTED = frozenset(
    names(
        "relevant expected expect gold golden correct truth groundtruth gt positive po target "
        "reference ref supporting support evidence true required must should citation cited"
    )
)
_DOC_NOUNS = names(
    "doc document docid product article sku file filename filepath url uri link path source slug "
    "chunk passage context node paragraph paper item result id section title page"
)
_PARTS_OF_DOCUMENTS = names("section title page")
_ID_WORDS = frozenset(names("id uid uuid key code name number num no ref idx index list"))
_PASSAGE_NOUNS = names(
    "quote snippet excerpt span evidence passage context ctx sentence paragraph chunk fact "
    "text content"
)
_KEYWORD_NOUNS = frozenset(names("keyword term phrase substring string contain include mention"))
_QUERY_WORDS = frozenset(names("query querie question utterance"))
# What a past run returned, what must not be returned, and counts.
_NOT_A_JUDGMENT = frozenset(
    names(
        "retrieved returned actual predicted negative neg not non irrelevant forbidden distractor "
        "exclude excluded unexpected count total min max n"
    )
)
_ANSWER_WORDS = frozenset(names("answer response output truth reference completion generation"))
# Fields that say where a query is asked, so that its text may repeat under another value.
SCOPE_WORDS = frozenset(
    names("team tenant course locale lang language region market country audience role site store")
)
_FIELD_WORDS = SCOPE_WORDS | frozenset(
    names(
        "category categorie tag type kind class difficulty level intent topic domain split group "
        "note comment description narrative reason rationale date time timestamp at version "
        "frequency freq volume weight traffic priority hit click searche dataset user session run "
        "test case trace request by author unnamed need k impression ctr position rank view rate "
        "share"
    )
)
_ABOUT_DOCUMENT = re.compile(
    r".*(title|name|description|text|url|notes?|comments?|date|rating|answer|reference|response)"
)
_IDS = (Kind.NUMBER, Kind.FILE, Kind.CODE, Kind.WORD, Kind.PHRASE)
_RECORD_KEYS = {*columns.DOC, *columns.ANY_ID, *_PASSAGE_NOUNS, *_DOC_NOUNS, "answer"}
_DOC_OR_TEXT = _KEYWORD_NOUNS | {*_DOC_NOUNS, *_PASSAGE_NOUNS}
_LARGEST_COUNT = 5


def is_about_document(name: str) -> bool:
    """Whether such a column often differs within a query, and nobody takes it for a field."""
    return bool(_ABOUT_DOCUMENT.fullmatch(normalise(name)))


def is_query_name(name: str) -> bool:
    words = words_in(name)
    return normalise(name) in columns.QUERY or (bool(words) and words[-1] in _QUERY_WORDS)


def is_answer(column: Column) -> bool:
    last = column.own_words[-1:]
    is_its_text = last in (("text",), ("gt",)) and bool(column.words & {"answer", "generation"})
    return is_its_text or not _ANSWER_WORDS.isdisjoint(last)


def query_rank(column: Column) -> Rank | None:
    if column.is_chat and "history" not in column.words:
        return Clue.NAME, 1, len(column.path)
    if column.kind is Kind.MAPPING or not _may_be_read(column):
        return None
    if column.key in columns.QUERY:
        return Clue.USUAL_NAME, len(column.path), column.is_listed, columns.QUERY.index(column.key)
    if column.is_listed or column.kind not in (Kind.WORD, Kind.PHRASE, Kind.PROSE):
        return None
    is_input = column.is_nested and is_query_name(column.path[-2])
    if is_query_name(column.path[-1]) or (is_input and column.key in ("text", "content")):
        return (Clue.NAME,)
    asked = sum(str(item).rstrip()[-1:] in "?\uff1f" for item in column.items)
    return (Clue.CONTENT,) if asked * 2 > len(column.items) else None


def doc_rank(column: Column) -> Rank | None:
    """Prose is never an id, whatever its column is called."""
    if column.kind is Kind.PROSE and "title" not in column.words:
        return None
    if column.kind is Kind.MAPPING:
        return _graded_rank(column)
    if not _may_be_read(column) or is_count(column) or _is_short_passage(column):
        return None
    if column.name.lower() in ("metadata.url", "metadata.link"):
        return None
    if column.key in columns.DOC:
        return Clue.USUAL_NAME, len(column.path), columns.DOC.index(column.key)
    return _unusual_doc_rank(column)


def is_place(column: Column) -> bool:
    """Whether a column says where in its document a passage is."""
    return _doc_noun(column) in _PARTS_OF_DOCUMENTS or column.own_words[-1:] == ("index",)


def _unusual_doc_rank(column: Column) -> Rank | None:
    last = column.own_words[-1] if column.own_words else ""
    if column.kind not in _IDS or last in _FIELD_WORDS or not last:
        return None
    noun = _doc_noun(column)
    is_coded = column.kind in (Kind.FILE, Kind.CODE) or (
        column.kind is Kind.NUMBER and column.is_listed
    )
    if noun and (last in _DOC_NOUNS or last in _ID_WORDS):
        if column.words & _EXPECTED:
            return Clue.EXPECTED_NAME, _DOC_NOUNS.index(noun)
        is_plain = len(column.own_words) > 1 or column.is_listed or column.kind is Kind.FILE
        is_picture = bool(column.words & {"image", "img", "thumbnail"})
        if (
            noun not in ("id", *_PARTS_OF_DOCUMENTS)
            and not is_picture
            and (is_plain or (is_coded and column.distinct > 1))
        ):
            return Clue.NAME, _DOC_NOUNS.index(noun)
    if (
        (last in _EXPECTED or column.own_words[:-1] == ("source",))
        and is_coded
        and any(map(_has_no_space, column.items))
    ):
        return Clue.NAME, len(_DOC_NOUNS)
    if is_answer(column) or column.words & (_FIELD_WORDS | _KEYWORD_NOUNS | _QUERY_WORDS):
        return None
    if column.kind is Kind.FILE or (is_coded and column.is_listed):
        return Clue.CONTENT, column.kind is not Kind.FILE
    is_varied = column.distinct * 2 > len(column.items) and column.kind is not Kind.PHRASE
    is_named = noun and column.kind is not Kind.WORD
    return (Clue.POSSIBLE,) if is_varied or is_coded or is_named or column.is_listed else None


def passage_rank(column: Column) -> Rank | None:
    is_text = column.kind is Kind.PROSE or _is_short_passage(column)
    if column.path == ("passages",) and column.kind not in (Kind.MAPPING, Kind.EMPTY):
        are_ids = column.kind in (Kind.NUMBER, Kind.CODE, Kind.FILE) and not any(
            " " in str(item).strip() for item in column.items
        )
        return None if are_ids else (Clue.USUAL_NAME,)
    if not is_text or not _may_be_read(column) or not column.own_words:
        return None
    last, is_expected = column.own_words[-1], bool(column.words & _EXPECTED)
    is_list_of_them = last in _EXPECTED and (column.is_listed or last in ("positive", "po"))
    if last == "answer" and column.is_nested and words_in(column.path[-2])[-1:] == ("snippet",):
        last = "snippet"
    elif column.words & _QUERY_WORDS or (is_answer(column) and column.key != "references"):
        return None
    if not is_expected and not column.is_nested and any(map(_has_lists, column.values)):
        # Titles with their sentences, as in HotpotQA, where most are there to mislead.
        return None
    if last in _PASSAGE_NOUNS:
        is_telling = last not in ("text", "content") or len(column.own_words) + len(column.path) > 2
        clue = Clue.EXPECTED_NAME if is_expected else Clue.NAME if is_telling else Clue.CONTENT
        return clue, _PASSAGE_NOUNS.index(last), len(column.words)
    if column.key in columns.DOC or is_list_of_them or last in ("doc", "document", "source"):
        return Clue.EXPECTED_NAME if is_expected else Clue.NAME, len(_PASSAGE_NOUNS)
    return None if column.words & _FIELD_WORDS else (Clue.POSSIBLE,)


def keywords_rank(column: Column) -> Rank | None:
    if column.kind in (Kind.MAPPING, Kind.FLAG, Kind.EMPTY) or not _may_be_read(column):
        return None
    if column.path == ("contains",):
        return (Clue.USUAL_NAME,)
    last = column.own_words[-1] if column.own_words else ""
    is_expected = bool(column.words & _EXPECTED)
    is_short_text = last in _PASSAGE_NOUNS and column.kind in (Kind.PHRASE, Kind.NUMBER, Kind.WORD)
    if last in _KEYWORD_NOUNS and is_expected and "answer" not in column.words:
        return (Clue.EXPECTED_NAME,)
    is_named = last == "keyword" or (last in _KEYWORD_NOUNS and column.words & {"answer", "key"})
    is_plain = is_expected and not is_answer(column) and not any(map(_has_lists, column.values))
    return (Clue.NAME,) if is_named or (is_short_text and is_plain) else None


def is_count(column: Column) -> bool:
    """`expected_sources: 1`: a plural name, but always one small number, and not all different."""
    if column.kind is not Kind.NUMBER or column.is_listed or not column.key.endswith("s"):
        return False
    is_small = all(str(item).isdecimal() and int(item) <= _LARGEST_COUNT for item in column.items)
    is_repeated = column.distinct < max(len(column.items), 3)
    return is_small and is_repeated and not column.key.endswith(("ids", "skus"))


def _may_be_read(column: Column) -> bool:
    is_deepeval_result = column.own_words == ("retrieval", "context")
    is_number_of = column.own_words[:1] in (("num",), ("number",))
    is_expected = "expected" in column.words
    words = column.words - {"retrieved", "returned"} if is_expected else column.words
    return not (words & _NOT_A_JUDGMENT or is_deepeval_result or is_number_of)


def _has_lists(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, list) for item in value)


def _has_no_space(item: object) -> bool:
    text = str(item)
    return (" " not in text and "%" not in text and "$" not in text) or ";" in text or "," in text


def _doc_noun(column: Column) -> str | None:
    nouns = [word for key in column.path for word in words_in(key) if word in _DOC_NOUNS]
    named = [noun for noun in nouns if noun != "id"]
    return (named or nouns)[-1] if nouns else None


def _is_short_passage(column: Column) -> bool:
    """Phrases of a few words, under a name such as `snippet` or `expected_passages`."""
    # A bare cell of codes is a list of ids. In a list's item they are text, as in a parts table.
    is_coded_text = column.kind is Kind.CODE and column.is_listed
    if not (column.kind is Kind.PHRASE or is_coded_text) or not column.own_words:
        return False
    texts = [str(item) for item in column.items]
    is_long = sum(len(t.split()) >= 3 or not t.isascii() for t in texts) * 2 > len(texts)
    is_in_lists = any(mark in text for text in texts for mark in ";|#") or "chunk" in column.words
    last = column.own_words[-1]
    return is_long and last in _PASSAGE_NOUNS and not (is_in_lists and column.key in columns.DOC)


def _graded_rank(column: Column) -> Rank | None:
    """Mappings from ids to grades, or the usual list of mappings with an id in each."""
    is_usual = column.key in columns.DOC
    by_id = [value for value in column.values if isinstance(value, dict)]
    if by_id:
        is_named = column.key in columns.GRADE or not _EXPECTED.isdisjoint(column.own_words)
        is_readable = all(map(_is_by_id, by_id)) and (
            is_usual or (is_named and all(_are_grades(list(m.values())) for m in by_id))
        )
    else:
        items = [item for item in column.items if isinstance(item, dict)]
        keys = columns.matching(
            (*columns.DOC, *columns.ANY_ID), {k: None for m in items for k in m}
        )
        ids = (item[key] for key in keys[:1] for item in items if key in item)
        is_readable = is_usual and (
            any(columns.kind_of(doc) is not Kind.PROSE for doc in ids)
            or all(len(item) == 1 and _are_grades(list(item.values())) for item in items)
        )
    if not is_readable or not _may_be_read(column):
        return None
    if is_usual:
        return Clue.USUAL_NAME, len(column.path), columns.DOC.index(column.key)
    return Clue.EXPECTED_NAME, 0


def _is_by_id(mapping: dict[str, object]) -> bool:
    """Whether the keys are ids or grades, and not names such as `doc_ids` or `quote`."""
    return not any(
        columns.kind_of(value) is Kind.PROSE
        or (isinstance(value, list) and not _DOC_OR_TEXT.isdisjoint(words_in(key)))
        or (normalise(key) in _RECORD_KEYS and isinstance(value, str) and not could_be_grade(value))
        for key, value in mapping.items()
    )


def _are_grades(values: Sequence[object]) -> bool:
    return all(isinstance(value, str) and could_be_grade(value) for value in values)
