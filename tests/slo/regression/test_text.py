"""Hits that are known by their text: a re-index, a re-chunk, and text that goes missing."""

from dataclasses import replace
from functools import cache

import pytest

from monitor.model.answer import Answer
from monitor.model.judgments import Passage
from tests.support.chunking import bm25, by_passages, corpus, fixed
from tests.support.histories import Recorded, collection

JUDGMENTS, IDS = collection(20, depth=5)


def with_text(text=lambda doc: f"All that there is to say about {doc}, at some length.", ids=str):
    return {
        query: Answer(tuple(map(ids, docs)), texts=tuple(map(text, docs)))
        for query, docs in IDS.items()
    }


@pytest.mark.parametrize("measure", ["ndcg@5", ""])
@pytest.mark.parametrize(
    "text", [lambda _: "", lambda doc: f"All that there is to say about {doc}…"[:20]]
)
def test_missing_or_cut_off_text_breaches_until_it_is_back(measure, text):
    monitor = Recorded(JUDGMENTS, measure).learn(with_text())
    assert (
        "the text of 100 top results is missing or cut off" in monitor.run(with_text(text)).reason
    )
    assert monitor.verdicts(with_text(text), 15) == {"breach"}
    assert monitor.verdicts(with_text(), 2) == {"pass"}


def test_edited_text_and_documents_that_never_had_any_pass_when_judged_by_ids():
    def text(prefix):
        return lambda doc: "" if doc.endswith("x2") else f"{prefix} {doc}"

    monitor = Recorded(JUDGMENTS, "ndcg@5").learn(with_text(text("A long account of")))
    assert monitor.verdicts(with_text(text("On")), 3) == {"pass"}


def test_the_bare_rule_passes_new_ids_and_the_setting_or_removal_of_text():
    assert Recorded(JUDGMENTS, "").learn(with_text()).verdicts(with_text(ids=str.upper)) == {"pass"}
    monitor = Recorded(JUDGMENTS, "").learn(IDS)
    assert monitor.verdicts(with_text(), 30) == monitor.verdicts(IDS, 3) == {"pass"}


@pytest.fixture(scope="module")
def speech(data):
    """Judgments by passage, and BM25's answers for a size of chunk and a prefix of their ids."""
    text, questions = corpus(data, "state_of_the_union")

    @cache
    def answers(size, prefix="a"):
        chunks = [text[start:end] for start, end in fixed(text, size)]
        found = zip(questions, map(bm25(chunks), questions), strict=True)
        return {
            query: Answer(tuple(f"{prefix}{n}" for n in top), texts=tuple(chunks[n] for n in top))
            for query, top in found
        }

    passages = {q: [text[start:end] for start, end in spans] for q, spans in questions.items()}
    return by_passages(passages), answers


def test_a_reindex_with_new_ids_changes_nothing(speech):
    judgments, answers = speech
    status = Recorded(judgments, "coverage@5").learn(answers(800)).run(answers(800, "b"))
    assert (status.verdict, status.event) == ("pass", None)


@pytest.mark.parametrize("size", [760, 780, 820, 850, 1600])
def test_a_rechunk_that_is_no_worse_is_an_event(speech, size):
    judgments, answers = speech
    monitor = Recorded(judgments, "coverage@5").learn(answers(800))
    assert monitor.run(answers(size)).event
    assert monitor.verdicts(answers(size), 12) == {"pass"}


@pytest.mark.parametrize(("size", "repair"), [(400, 800), (200, 780)])
def test_a_worse_rechunk_breaches_until_the_chunks_are_as_good_again(speech, size, repair):
    judgments, answers = speech
    monitor = Recorded(judgments, "coverage@5").learn(answers(800))
    assert monitor.verdicts(answers(size), 12) == {"breach"}
    assert monitor.verdicts(answers(repair, "b"), 12) == {"pass"}


def test_editing_passages_alerts_nobody(speech):
    judgments, answers = speech
    monitor = Recorded(judgments, "coverage@5").learn(answers(800))
    unfound = dict.fromkeys(judgments.query_ids[:30], (Passage("Words that no chunk holds."),))
    monitor.judgments = replace(judgments, passages={**judgments.passages, **unfound})
    assert monitor.verdicts(answers(800), 12) == {"pass"}
