"""What makes a judged set weak."""

import re
from collections.abc import Callable, Iterable

from monitor.judgments.values import folded, quoted_list
from monitor.model.judgments import Judgments

FEW_QUERIES = 30
_PADDING = re.compile(r"(?<!\d)0+(?=\d)")
_NUMBER_AS_FLOAT = re.compile(r"\d[.,]\d+E\+\d+")
_NUMBERED = re.compile(r"(\D*)(\d+)")


def weaknesses(judgments: Judgments) -> list[str]:
    """A sentence for each weakness, such as too few queries or mangled ids."""
    relevant = {query_id: len(judgments.relevant(query_id)) for query_id in judgments.query_ids}
    docs = list({doc: None for grades in judgments.grades.values() for doc in grades})
    findings = (
        _few_queries([q for q, count in relevant.items() if count or q in judgments.passages]),
        _few_relevant([n for q, n in relevant.items() if n and q not in judgments.probes]),
        _twins(
            docs, lambda doc: _PADDING.sub("", doc.casefold()), "Document ids", "padding or case"
        ),
        _uneven_padding(docs),
        _rewritten_numbers(docs),
        _twins(
            dict.fromkeys(query.text for query in judgments.queries),
            folded,
            "Queries",
            "spacing or case",
        ),
    )
    return [finding for finding in findings if finding]


def _few_queries(scored: list[str]) -> str | None:
    if not 0 < len(scored) < FEW_QUERIES:
        return None
    return (
        f"Only {len(scored)} of the queries can be scored, so one alone can move a mean by "
        f"{1 / len(scored):.2f}. Aim for {FEW_QUERIES} or more."
    )


def _few_relevant(counts: list[int]) -> str | None:
    short = sum(count < 3 for count in counts)
    if short * 2 <= len(counts):
        return None
    ceiling = sum(min(count, 3) for count in counts) / (3 * len(counts))
    return (
        f"{short:,} of {len(counts):,} queries have fewer than 3 relevant documents, so "
        f"precision@3 cannot exceed {ceiling:.3f}. Prefer recall, mrr or capped_precision."
    )


def _twins(texts: Iterable[str], key: Callable[[str], str], what: str, how: str) -> str | None:
    first: dict[str, str] = {}
    twins = [
        (other, text) for text in texts if (other := first.setdefault(key(text), text)) != text
    ]
    if not twins:
        return None
    return (
        f"{what} that differ only by {how} count as different ones: "
        f"{len(twins):,} found, such as {quoted_list(twins[0])}."
    )


def _uneven_padding(docs: list[str]) -> str | None:
    """Ids such as CACM-756 among ids that are otherwise padded, such as CACM-0046."""
    numbered = [match for doc in docs if (match := _NUMBERED.fullmatch(doc))]
    padded = {m[1]: m for m in numbered if len(m[2]) > 1 and m[2].startswith("0")}
    short = [m for m in numbered if m[1] in padded and len(m[2]) < len(padded[m[1]][2])]
    if not short:
        return None
    examples = quoted_list([padded[short[0][1]][0], short[0][0]])
    return (
        f"Document ids are padded unevenly, such as {examples}. "
        "Ids match only as typed; a spreadsheet may have dropped leading zeros."
    )


def _rewritten_numbers(docs: list[str]) -> str | None:
    if not (rewritten := list(filter(_NUMBER_AS_FLOAT.fullmatch, docs))):
        return None
    return (
        f"Document ids such as {quoted_list(rewritten, 2)} look like numbers that a spreadsheet "
        "rewrote. Export the column as text."
    )
