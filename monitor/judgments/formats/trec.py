"""TREC qrels: query, iteration, document, grade."""

import re

from monitor.judgments.draft import Draft
from monitor.judgments.values import UnreadableError, grade_of, shown

# The second word is 0 or, after a numbered query, a judging round such as 4.5.
QRELS_LINE = re.compile(r"\s*(?:\S+\s+[Qq]?0|\S*\d\s+[Qq]?[\d.]+)\s+\S+\s+[-+]?[\d.,]+\s*")
SHORT_LINE = re.compile(r"\s*\S+\s+\S+\s+[-+]?[\d.]+\s*")
RUN_LINE = re.compile(r"\s*\S+\s+(?:[Qq]?0|ITER)\s+\S+\s+\d+\s+[-+]?[\d.]\S*(\s.*)?")
IS_A_RUN = "this is a run file (query Q0 document rank score tag), not judgments"


def read_qrels(draft: Draft, text: str) -> None:
    draft.format = "TREC qrels"
    width, last_id, entry = 0, "", None
    for draft.place, line in enumerate(text.split("\n"), 1):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if not width:
            if _is_header(words):
                continue
            width = 3 if len(words) == 3 else 4
        if len(words) != width:
            expected = "query 0 document grade" if width == 4 else "query document grade"
            fault = f"expected `{expected}`, but found {shown(line.strip())}"
            raise UnreadableError(IS_A_RUN if RUN_LINE.fullmatch(line) else fault)
        if entry is None or words[0] != last_id:
            entry, last_id = draft.query(words[0], ""), words[0]
        draft.grade(entry, words[-2], grade_of(words[-1]))
    draft.place = None
    if draft.entries and all(entry.grades == {"0": 0} for entry in draft.entries.values()):
        raise UnreadableError(
            "read as TREC qrels (query 0 document grade), every line gives the document 0 the "
            "grade 0, so nothing is relevant. The columns seem to be `query document 0 0`; "
            "rewrite each line as `query 0 document 1`"
        )


def _is_header(words: list[str]) -> bool:
    return words[-1].isalpha() and not any(character.isdigit() for character in words[0])
