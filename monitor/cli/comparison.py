"""A comparison as a terminal shows it, and as Markdown for a pull request."""

import re
from collections.abc import Iterator, Sequence

from monitor.analysis.compare import Comparison, Difference, Finding, QueryDifference
from monitor.cli.output import NOTHING, Styled, number, print_line, print_table, printable
from monitor.cli.run_files import print_notes
from monitor.cli.scores import id_and_text
from monitor.text import and_more, counted

_STYLES = {Finding.BETTER: "green", Finding.WORSE: "bold red"}
_SMALLEST_P = 0.001
_QUERIES_SHOWN = 10
_MEASURE = re.compile(r"[\w.-]+@\d+")
_UNAVAILABLE = "A side failed more queries than its max_failed."


def print_comparison(labels: Sequence[str], found: Comparison, *, unavailable: bool) -> None:
    control, treatment = labels
    print_line(Styled(treatment, "bold"), " against ", Styled(control, "bold"))
    print_line(_counts(found))
    print_line()
    print_table(_headers(found), map(_row, found.differences), left=(0, 1))
    if len(found.differences) > 1:
        print_line(Styled(f"p is corrected for {len(found.differences)} measures.", "dim"))
    for line in _context(found):
        print_line(line)
    for title, queries in _biggest_moves(found):
        rows = [(id_and_text(query.query_id, query.query), *_scores(query)) for query in queries]
        print_line()
        print_table([title, "control", "treatment", "difference"], rows)
    for title, names in _lists(found):
        print_line()
        print_table([title], [[name] for name in names])
    print_notes(found.notes)
    outcome, reasons = _outcome(found, unavailable=unavailable)
    print_line()
    print_line(Styled(outcome, "bold red" if reasons else "green"), *(f" {r}" for r in reasons))


def print_markdown(labels: Sequence[str], found: Comparison, *, unavailable: bool) -> None:
    control, treatment = map(_code, labels)
    outcome, reasons = _outcome(found, unavailable=unavailable)
    headers = _headers(found)
    table = [headers, ["---", "---", *["--:"] * (len(headers) - 2)]]
    table += [
        [_code(one.measure), one.finding, *map(str, _row(one)[2:])] for one in found.differences
    ]
    blocks = [
        [f"### {outcome} {treatment} against {control}"],
        [f"- {_MEASURE.sub(lambda name: _code(name[0]), reason)}" for reason in reasons],
        [f"| {' | '.join(map(str, row))} |" for row in table],
        [f"{_counts(found)}.", *_context(found)],
    ]
    for title, names in _lists(found):
        blocks += [[f"**{title.capitalize()}**"], [f"- {_code(name)}" for name in names]]
    for title, queries in _biggest_moves(found):
        start, _, measure = title.rpartition(" ")
        blocks += [[f"**{start.capitalize()} {_code(measure)}**"]]
        blocks += [list(map(_markdown_move, queries))]
    blocks += [[f"- {_code(note)}" for note in found.notes]]
    for block in filter(None, blocks):
        for line in (*block, ""):
            print_line(line)


def _code(text: str) -> str:
    """A code span, in which a code host reads no markup, link, mention or issue number."""
    line = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line or not line else f"`{line}`"


def _markdown_move(query: QueryDifference) -> str:
    control, treatment, _ = _scores(query)
    return f"- {_code(id_and_text(query.query_id, query.query))}: {control} to {treatment}"


def _outcome(found: Comparison, *, unavailable: bool) -> tuple[str, Sequence[str]]:
    if found.reasons:
        return "Fail:", found.reasons
    return ("Unknown:", [_UNAVAILABLE]) if unavailable else ("Pass.", [])


def _counts(found: Comparison) -> str:
    return (
        f"{counted(found.compared, 'query')} compared, {found.skipped:,} skipped; "
        f"the control failed {found.control_failed:,} and the treatment {found.treatment_failed:,}"
    )


def _context(found: Comparison) -> Iterator[str]:
    yield f"The two sides share {found.overlap:.0%} of their top {found.k} results."
    if words := found.words:
        change = f" ({words.treatment / words.control - 1:+.0%})" if words.control else ""
        yield (
            f"The top {words.k} hold {words.control:,.0f} words a query in the control "
            f"and {words.treatment:,.0f} in the treatment{change}."
        )


def _headers(found: Comparison) -> list[str]:
    interval = f"{(1 - found.alpha) * 100:g}% interval"
    moves = ["wins", "ties", "losses"] if found.judged else ["up", "same", "down"]
    return ["measure", "finding", "control", "treatment", "difference", interval, "p", *moves]


def _row(one: Difference) -> list[object]:
    p_value = one.adjusted_p_value
    return [
        one.measure,
        Styled(one.finding, _STYLES.get(one.finding, "")),
        *_scores(one),
        "{:+.4f} to {:+.4f}".format(*one.interval) if one.interval else NOTHING,
        f"<{_SMALLEST_P}" if p_value < _SMALLEST_P else number(p_value, 3),
        one.wins,
        one.ties,
        one.losses,
    ]


def _scores(one: Difference | QueryDifference) -> tuple[str, str, str]:
    return number(one.control), number(one.treatment), f"{one.difference:+.4f}"


def _biggest_moves(found: Comparison) -> Iterator[tuple[str, Sequence[QueryDifference]]]:
    one = min(
        found.differences,
        key=lambda one: (one.finding is not Finding.WORSE, one.finding is Finding.UNCHANGED),
    )
    verbs = ("lost", "gained") if found.judged else ("fell", "rose")
    for verb, queries in zip(verbs, (one.lost, one.gained), strict=True):
        if queries:
            yield f"{verb} most on {one.measure}", queries


def _lists(found: Comparison) -> Iterator[tuple[str, list[str]]]:
    lists = {f"nothing relevant left in the top {found.k}": found.broken}
    if not found.judged:
        lists = {"no results left": found.broken, "changed most": found.most_changed}
    for title, queries in lists.items():
        names = [id_and_text(query.query_id, query.query) for query in queries[:_QUERIES_SHOWN]]
        names += and_more(len(names), len(queries))
        if names:
            yield title, names
