"""Made-up pages, each with a passage that answers one query, and ways to cut them into chunks."""

from random import Random
from string import ascii_lowercase

from monitor.model.answer import Answer
from monitor.model.judgments import Judgments, Passage, Query
from monitor.model.measure import FINAL
from monitor.model.run import Run

_RANDOM = Random(1)
PAGES = {
    f"q{page}": ["".join(_RANDOM.choices(ascii_lowercase, k=5)) for _ in range(200)]
    for page in range(12)
}
PASSAGES = {query: " ".join(words[10:50]) for query, words in PAGES.items()}
JUDGMENTS = Judgments(
    tuple(Query(query, f"about {query}") for query in PAGES),
    {query: {} for query in PAGES},
    passages={query: (Passage(text),) for query, text in PASSAGES.items()},
)


def chunks(query, size=60, prefix="c", start=0):
    """The id and text of three chunks of a page, each of `size` words."""
    words = PAGES[query]
    return [
        (f"{prefix}-{query}-{n}", " ".join(words[n * size : (n + 1) * size]))
        for n in range(start, start + 3)
    ]


def chunk_run(run_id, hits=chunks, judgments=JUDGMENTS, **earlier):
    def answer(found):
        return Answer(tuple(doc for doc, _ in found), texts=tuple(text for _, text in found))

    stages = {**earlier, FINAL: hits}
    answers = {name: {query: answer(of(query)) for query in PAGES} for name, of in stages.items()}
    return Run(judgments, answers, run_id=run_id)
