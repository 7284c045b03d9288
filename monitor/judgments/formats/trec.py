"""Line formats: TREC qrels, lists of queries, and RankLib files."""

import re

from monitor.judgments.parsed import ParsedFile
from monitor.judgments.values import UnreadableError, quote

# The second word is 0 or, after a numbered query, a judging round such as 4.5.
QRELS_LINE = re.compile(r"\s*(?:\S+\s+[Qq]?0|\S*\d\s+[Qq]?[\d.]+)\s+\S+\s+[-+]?[\d.,]+\s*")
SHORT_LINE = re.compile(r"\s*\S+\s+\S+\s+[-+]?[\d.]+\s*")
RUN_LINE = re.compile(r"\s*\S+\s+(?:[Qq]?0|ITER)\s+\S+\s+\d+\s+[-+]?[\d.]\S*(\s.*)?")
_IS_A_RUN = "this is a run file, not judgments; judgments come first, and the run second"
# Classic topics leave tags unclosed, so no XML parser reads them; one pattern serves both kinds.
TOPIC = re.compile(r"<(top|topic|doc)(\s[^<>]*)?>", re.IGNORECASE)
SMART_TOPICS = "SMART topics"
TABBED_LINE = re.compile(r"[^\s,]+ *\t[^\t]*[^\W\d][^\t]*\t*")
# Before a comma or semicolon, only a word that ends in a digit is taken for an id.
_ID_AND_TEXT = re.compile(r'"?(?:(?P<name>[^\t"]+)"?\t|(?P<id>[\w.-]*\d)"?[,;])(?P<text>.+)')
_WORKBENCH_LINE = re.compile(r'query: *"?(.*?)"?, *answer:.*', re.IGNORECASE)
RANKLIB_LINE = re.compile(
    r"\s*(\S+)\s+qid:([^\s#]+)[^#]*(?:#\s*(?:docid *= *)?(\S+)(.*))?", re.IGNORECASE
)
_RANKLIB_KEYWORDS = re.compile(r"#\s*qid:(\S+?):\s*(.*?)(?:\*\d+)?", re.IGNORECASE)


def read_qrels(parsed: ParsedFile, text: str) -> None:
    """Lines of `query 0 document grade`, or without the 0."""
    parsed.format = "TREC qrels"
    width, last_id, entry = 0, "", None
    for parsed.place, line in enumerate(text.split("\n"), 1):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if not width:
            if _is_header(words):
                continue
            width = 3 if len(words) == 3 else 4
        if len(words) != width:
            expected = "query 0 document grade" if width == 4 else "query document grade"
            fault = f"expected `{expected}`, but found {quote(line.strip())}"
            raise UnreadableError(_IS_A_RUN if RUN_LINE.fullmatch(line) else fault)
        if entry is None or words[0] != last_id:
            entry, last_id = parsed.query(words[0], ""), words[0]
        parsed.grade(entry, words[-2], parsed.grade_of(words[-1]))
    parsed.place = None
    if parsed.entries and all(entry.grades == {"0": 0} for entry in parsed.entries.values()):
        raise UnreadableError(
            "read as TREC qrels (query 0 document grade), every line gives the document 0 the "
            "grade 0, so nothing is relevant. The columns seem to be `query document 0 0`; "
            "rewrite each line as `query 0 document 1`"
        )


def _is_header(words: list[str]) -> bool:
    return words[-1].isalpha() and not any(character.isdigit() for character in words[0])


def read_lines(parsed: ParsedFile, text: str) -> None:
    """One query on each line, with or without an id before it."""
    parsed.format = "queries"
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if _is_content(line)]
    numbered = [_ID_AND_TEXT.fullmatch(line) for _, line in lines]
    with_ids = sum(map(bool, numbered)) * 2 > len(lines)
    for (parsed.place, line), parts in zip(lines, numbered, strict=True):
        if not with_ids:
            with_answer = _WORKBENCH_LINE.fullmatch(line)
            # A spreadsheet quotes a cell that holds a comma, even in a single column.
            cell = _unquoted(line, line) if parsed.path.suffix.lower() == ".csv" else line
            parsed.query("", with_answer[1] if with_answer else cell)
        elif parts and parts["name"]:
            parsed.query(parts["name"], _unquoted(parts["text"].split("\t")[0], line))
        elif parts:
            parsed.query(parts["id"], _unquoted(parts["text"], '"'))
        elif parsed.entries:
            raise UnreadableError(f"expected an id, a tab and a query, but found {quote(line)}")


def _unquoted(cell: str, line: str) -> str:
    """Between tabs, quotes are part of the query unless the line's id is quoted too."""
    quoted = line.startswith('"') and cell[:1] + cell[-1:] == '""'
    return cell[1:-1].replace('""', '"') if quoted else cell


def _is_content(line: str) -> bool:
    text = line.strip()
    return bool(text.strip(",;")) and text != "#" and not text.startswith("# ")


def read_ranklib(parsed: ParsedFile, text: str) -> None:
    """Lines of `grade qid:N features # document query`."""
    parsed.format = "RankLib"
    named = set()
    for parsed.place, typed in enumerate(text.split("\n"), 1):
        line = typed.strip()
        if keywords := _RANKLIB_KEYWORDS.fullmatch(line):
            named.add(parsed.query(keywords[1], keywords[2]).id)
        elif line and not line.startswith("#"):
            parts = RANKLIB_LINE.fullmatch(line)
            if not parts or not parts[3]:
                raise UnreadableError(f"expected `grade qid:N # document query`: {quote(line)}")
            # LETOR's comments go on with `inc = ...`, which is no query.
            has_text = parts[2] not in named and not parts[4].lstrip().startswith("inc =")
            entry = parsed.query(parts[2], parts[4] if has_text else "")
            parsed.grade(entry, parts[3], parsed.grade_of(parts[1]))
