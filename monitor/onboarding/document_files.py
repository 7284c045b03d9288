"""Markdown, text and HTML files as passages of prose, each with the heading that it follows."""

import html
import os
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from monitor.scoring.text import count_words

_MARKDOWN, _HTML = (".md", ".markdown", ".mdx"), (".html", ".htm")
MARKED_UP = (*_MARKDOWN, *_HTML)
SUFFIXES = (*MARKED_UP, ".txt")

_LONGEST_READ = 300_000
# A passage should say something, and still fit into one chunk.
_FEWEST_WORDS, _ENOUGH_WORDS, _LONGEST_PASSAGE = 12, 30, 600
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(?=[\w#])(.*?\n)\1 *\n", re.DOTALL)
_FRONT_TITLE = re.compile(r"^title *[:=] *[\"']?(.*?)[\"']? *$", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[\u3002\uff01\uff1f])")
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = {*_HEADINGS, "title", "p", "div", "li", "dt", "dd", "td", "th", "section", "blockquote"}
_NOT_PROSE = {"script", "style", "template", "noscript", "svg", "nav", "aside", "footer", "pre"}
_PARSER = MarkdownIt().enable("table")


class Excerpt(NamedTuple):
    """A passage. Only the first of a section has a `heading`, which starts with the title."""

    text: str
    heading: str


def files_in(folder: Path) -> Iterator[Path]:
    """Every file at any depth, but none that is hidden or belongs to an installed package."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        yield from (Path(parent, name) for name in names if name[0] != ".")


def excerpts_of(text: str, suffix: str) -> list[Excerpt]:
    page = _Page()
    page.feed(_as_html(text[:_LONGEST_READ], suffix.lower()) + "<p>")
    return page.excerpts


def _as_html(text: str, suffix: str) -> str:
    if suffix in _HTML:
        return text
    if suffix not in _MARKDOWN:
        return re.sub(r"\n\s*\n", "<p>", html.escape(text))
    front = _FRONT_MATTER.match(text)
    title = front and _FRONT_TITLE.search(front[2])
    body: str = _PARSER.render(text[front.end() if front else 0 :])
    return f"<title>{html.escape(title[1])}</title>{body}" if title else body


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.excerpts: list[Excerpt] = []
        self._title = self._heading = self._block = self._skipped = ""
        self._pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if self._skipped:
            return
        if tag in _BLOCKS or tag in _NOT_PROSE:
            self._end_block()
            self._block, self._skipped = tag, tag if tag in _NOT_PROSE else ""
        elif tag == "br":
            self._pieces.append(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._skipped:
            self._skipped = ""
        elif tag in _BLOCKS and not self._skipped:
            self._end_block()

    def handle_data(self, data: str) -> None:
        if not self._skipped:
            self._pieces.append(data)

    def _end_block(self) -> None:
        text, block = " ".join("".join(self._pieces).split()), self._block
        self._pieces, self._block = [], ""
        if block in ("title", "h1"):
            self._title = self._heading = text.strip(" \u00b6")
        elif block in _HEADINGS:
            self._heading = f"{self._title}: {text}".strip(": \u00b6")
        else:
            for passage in _passages(text):
                self.excerpts.append(Excerpt(passage, self._heading))
                self._heading = ""


def _passages(paragraph: str) -> Iterator[str]:
    """The paragraph in runs of whole sentences."""
    passage = ""
    sentences = _SENTENCE_END.split(paragraph)
    for number, sentence in enumerate(sentences, 1):
        passage += sentence
        if count_words(passage) >= (_FEWEST_WORDS if number == len(sentences) else _ENOUGH_WORDS):
            if 2 * sum(map(str.isalpha, passage)) > len(passage):  # or it is a row of figures
                yield passage[:_LONGEST_PASSAGE].strip()
            passage = ""
