"""What columns are called: each role's usual names, and the words that other names are made of."""

import re
from collections.abc import Iterable
from functools import lru_cache

_NOT_NAME = re.compile(r"\([^()]*\)|[\W_]")
_REMARK = re.compile(r"\([^()]*\)")
_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")


def names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# The usual names of each role, most telling first, as `normalise` gives them.
QUERY = names(
    "query querytext question questiontext userinput searchquery userquery querystring "
    "searchterm searchterms searchtext searchphrase keyword keywords queries questions q search "
    "input prompt term inputs pregunta pergunta frage anfrage suchbegriff requête domanda vraag "
    "вопрос запрос 问题 查询 質問 질문"
)
QUERY_ID = names("queryid qid questionid topicid queryno querynumber")
DOC_LISTS = (
    "relevant",
    *(
        kind + noun
        for kind in names("relevant expected gold golden correct groundtruth positive target")
        for noun in names(
            "docids documentids chunkids passageids productids ids docs documents chunks "
            "passages products results urls sources files skus"
        )
    ),
    *names("referencecontextids referencedocids docids documentids chunkids qrels"),
)
DOC = (
    *names("docid documentid corpusid docno did"),
    *DOC_LISTS,
    *(
        kind + noun
        for kind in names("relevant expected gold correct")
        for noun in names("docid documentid chunkid id doc document chunk url source result")
    ),
    *names("productid itemid passageid pid chunkid articleid resultid nodeid objectid sku asin"),
    *names("doc document docs documents ratings judgments judgements link url uri urls"),
)
GRADE = names(
    "finalrating finalgrade rating grade relevance relevancegrade relevancescore relevancelabel "
    "relevancy judgment judgement rel gain isrelevant relevant label score target grades "
    "labels scores escilabel isselected"
)
FORBIDDEN = names("forbidden forbiddenids forbiddendocs forbiddendocids")
FORBIDDEN_TEXT = names("forbiddentext forbiddentexts")
RANK = names("rank position docposition prediction")
LABELLED_BY = names("labelledby labeledby")
# From `pool` and `judge`: the text that a relevant row adds as a passage, in place of its id.
AS_PASSAGE = "as_passage"
TURNS = names("turns messages conversation")
# These describe a document, a judgment or a past run, and are never a query's field.
NOT_FIELD = re.compile(
    r"id|doc(title|text|url|position)|document(title|text)|(best)?rank|position|prediction|q0"
    r"|iter(ation)?|labell?edby|retrieved.*|referencecontexts|aspassage|unnamed\d+||"
    + "|".join(FORBIDDEN + FORBIDDEN_TEXT)
)
# These often differ between one query's rows, and nobody takes them for its fields.
ABOUT_DOCUMENT = re.compile(
    r".*(title|name|description|text|url|notes?|comments?|date|rating|answer|reference|response)"
)
LIKE_GRADE = re.compile(r"rating|grade|relevan(ce|cy|t$)|judg|gain$|(label|score|verdict)s?$")

# Words, in the singular as `words_in` gives them. Nouns are in order of preference.
EXPECTED = frozenset(
    names(
        "relevant expected expect gold golden correct truth groundtruth gt positive po target "
        "reference ref supporting support evidence true required must should citation cited"
    )
)
NOT_EXPECTED = frozenset(
    names(
        "retrieved returned actual predicted negative neg not non irrelevant forbidden distractor "
        "exclude excluded unexpected count total min max n"
    )
)
ID_WORDS = frozenset(names("id uid uuid key code name number num no ref idx index list"))
PICTURE_WORDS = frozenset(names("image img thumbnail"))
PART_NOUNS = names("section title page")
DOC_NOUNS = (
    *names(
        "doc document docid product article sku file filename filepath url uri link path source "
        "slug chunk passage context node paragraph paper item result"
    ),
    *PART_NOUNS,
)
TEXT_NOUNS = names(
    "quote snippet excerpt span evidence passage context ctx sentence paragraph fact text content"
)
KEYWORD_NOUNS = names("keyword term phrase substring string contain include mention")
ANSWER_NOUNS = names("answer response output truth reference completion generation")
# Fields that say where a query is asked, so that its text may repeat under another value.
SCOPE_WORDS = frozenset(
    names("team tenant course locale lang language region market country audience role site store")
)
FIELD_WORDS = SCOPE_WORDS | frozenset(
    names(
        "category categorie tag type kind class difficulty level intent topic domain split group "
        "note comment description narrative reason rationale date time timestamp at version "
        "frequency freq volume weight traffic priority hit click searche dataset user session run "
        "test case trace request by author unnamed need k impression ctr position rank view rate "
        "share"
    )
)


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """A name without case, spacing, punctuation or a remark in brackets."""
    return _NOT_NAME.sub("", name.casefold())


@lru_cache(maxsize=4096)
def words_in(name: str) -> tuple[str, ...]:
    """A name's words, in lower case and the singular: `expectedDocIDs` is expected, doc, id."""
    words = map(str.lower, _WORD.findall(_REMARK.sub("", name)))
    return tuple(word[:-1] if word[-1] == "s" and len(word) > 2 else word for word in words)


def matching(usual: Iterable[str], present: Iterable[str]) -> list[str]:
    """The present names that are among the usual ones, most telling first."""
    spellings: dict[str, list[str]] = {}
    for name in present:
        spellings.setdefault(normalise(name), []).append(name)
    return [name for wanted in usual for name in spellings.get(wanted, ())]


def is_query_name(name: str) -> bool:
    last = "".join(words_in(name)[-1:])
    return normalise(name) in QUERY or last in ("query", "querie", "question", "utterance")
