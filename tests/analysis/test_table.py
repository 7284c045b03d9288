from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from monitor.analysis.table import CODE, Styled, Table, markdown, text_lines


def lines(table, width=None):
    return list(text_lines(table, lambda cell: cell.text, width))


def test_wide_characters_line_up():
    table = Table(["query", "score"], [["検索", 1], [Styled("a\nb", "red"), 0.25], ["short"]])
    assert lines(table) == ["query  score", "検索       1", "a b     0.25", "short"]


def test_text_is_wrapped_to_the_terminal_and_numbers_are_not():
    table = Table(["query", "score"], [["how do I reset the password of my router", 0.25]])
    assert lines(table, 30) == [
        "query                  score",
        "how do I reset the      0.25",
        "password of my router",
    ]


@settings(derandomize=True)
@given(st.text("a`|\\*_[]()<>&#@~", min_size=1), st.sampled_from(["", CODE]))
def test_a_markdown_cell_reads_back_as_its_text(text, style):
    written = markdown(Table(["query", "score"], [[Styled(text, style), 1]]))
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(written)
    cells = ["".join(part.content for part in block.children) for block in blocks if block.children]
    assert cells == ["query", "score", text, "1"]
