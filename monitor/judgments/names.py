"""The usual names of columns and keys, most telling first."""

import re
from collections.abc import Iterable
from functools import lru_cache

_NOT_NAME = re.compile(r"\([^()]*\)|[\W_]")


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


QUERY = _names(
    "query querytext question questiontext userinput searchquery userquery querystring "
    "searchterm searchterms searchtext searchphrase keyword keywords queries questions q search "
    "input prompt term"
)
QUERY_ID = _names("queryid qid questionid topicid queryno querynumber")
# These name the query only in a file that has none of the above.
QUERY_AT_A_PINCH = _names("text title")
QUERY_ID_AT_A_PINCH = _names("topic userid")
ANY_ID = ("id",)
DOC_LISTS = (
    "relevant",
    *(
        kind + noun
        for kind in _names("relevant expected gold golden correct groundtruth positive target")
        for noun in _names(
            "docids documentids chunkids passageids productids ids docs documents chunks "
            "passages products results urls sources files skus"
        )
    ),
    *_names("referencecontextids referencedocids docids documentids chunkids qrels"),
)
DOC = (
    *_names("docid documentid corpusid docno did"),
    *DOC_LISTS,
    *(
        kind + noun
        for kind in _names("relevant expected gold correct")
        for noun in _names("docid documentid chunkid id doc document chunk url source result")
    ),
    *_names("productid itemid passageid pid chunkid articleid resultid nodeid objectid sku asin"),
    *_names("doc document docs documents ratings judgments judgements link url uri urls"),
)
GRADE = _names(
    "finalrating finalgrade rating grade relevance relevancegrade relevancescore relevancelabel "
    "relevancy judgment judgement rel gain isrelevant relevant label score target grades "
    "labels scores"
)
RANK = _names("rank position docposition prediction")
LABELLED_BY = _names("labelledby labeledby")
# Never a query's field: these describe a document, a judgment or a past run.
NOT_FIELD = re.compile(
    r"doc(title|text|url|position)|document(title|text)|(best)?rank|position|prediction|q0"
    r"|iter(ation)?|labell?edby|retrieved.*|referencecontexts|unnamed\d+|"
)
# These often differ within a query, and nobody takes them for its fields.
ABOUT_DOCUMENT = re.compile(
    r".*(title|name|description|text|url|notes?|comments?|date|rating|answer|reference|response)"
)
# These may stand beside a query in a file that has no judgments.
ABOUT_QUERY = _names("metadata informationneed notes description narrative referenceanswer")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without case, spacing, punctuation or a remark in brackets."""
    return _NOT_NAME.sub("", name.casefold())


def matching(usual: Iterable[str], present: Iterable[str]) -> list[str]:
    """The present names that are among the usual ones, most telling first."""
    spellings: dict[str, list[str]] = {}
    for name in present:
        spellings.setdefault(plain(name), []).append(name)
    return [name for wanted in usual for name in spellings.get(wanted, ())]
