"""RankLib and LTR files: `grade qid:N features # document query`."""

import re

from monitor.judgments.draft import Draft
from monitor.judgments.values import UnreadableError, grade_of, shown

LINE = re.compile(r"\s*(\S+)\s+qid:([^\s#]+)[^#]*(?:#\s*(?:docid *= *)?(\S+)(.*))?", re.IGNORECASE)
_KEYWORDS = re.compile(r"#\s*qid:(\S+?):\s*(.*?)(?:\*\d+)?", re.IGNORECASE)


def read_ranklib(draft: Draft, text: str) -> None:
    draft.format = "RankLib"
    named = set()
    for draft.place, typed in enumerate(text.split("\n"), 1):
        line = typed.strip()
        if keywords := _KEYWORDS.fullmatch(line):
            named.add(draft.query(keywords[1], keywords[2]).id)
        elif line and not line.startswith("#"):
            parts = LINE.fullmatch(line)
            if not parts or not parts[3]:
                raise UnreadableError(f"expected `grade qid:N # document query`: {shown(line)}")
            # LETOR's comments go on with `inc = ...`, which is no query.
            has_text = parts[2] not in named and not parts[4].lstrip().startswith("inc =")
            entry = draft.query(parts[2], parts[4] if has_text else "")
            draft.grade(entry, parts[3], grade_of(parts[1]))
