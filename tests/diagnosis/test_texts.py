from dataclasses import replace

import pytest

from monitor.diagnosis.describe import describe
from monitor.diagnosis.diagnose import diagnose
from monitor.model.cause import Cause
from monitor.model.judgments import Passage
from monitor.model.measure import OVERLAP, Measure
from tests.support.chunks import JUDGMENTS, PAGES, chunk_run, chunks

COVERAGE = Measure("coverage", 3)
BY_ID = replace(JUDGMENTS, grades={q: {chunks(q)[0][0]: 1} for q in PAGES}, passages={})
UNJUDGED = replace(JUDGMENTS, passages={})
EVERY_KIND = [
    (JUDGMENTS, COVERAGE),
    (JUDGMENTS, Measure("recall", 3)),
    (BY_ID, Measure("ndcg", 3)),
    (UNJUDGED, Measure(OVERLAP)),
    (UNJUDGED, Measure("words", 3)),
]


def after(hits, judgments=JUDGMENTS, measure=COVERAGE):
    return diagnose(chunk_run(1, chunks, judgments), chunk_run(2, hits, judgments), measure)


def rewritten(change):
    return lambda query: [(doc, change(text)) for doc, text in chunks(query)]


@pytest.mark.parametrize(("judgments", "measure"), EVERY_KIND)
@pytest.mark.parametrize(
    ("hits", "cause", "evidence"),
    [
        (lambda q: chunks(q, 8), Cause.CHUNKS_CHANGED, "from 60 words each on average to 8"),
        (rewritten(lambda _: ""), Cause.TEXT_MISSING, "missing from 36 of 36 results"),
        (rewritten(lambda text: f"{text[:80]}..."), Cause.TEXT_MISSING, "36 results is cut off"),
    ],
)
def test_a_change_of_text_is_named_however_the_queries_are_judged(
    judgments, measure, hits, cause, evidence
):
    diagnosis = after(hits, judgments, measure)
    assert diagnosis.cause is cause
    assert evidence in diagnosis.sentence


def test_an_alert_quotes_the_text_that_a_query_lacks():
    lines = describe(after(lambda query: chunks(query, 8)))
    assert lines[2].startswith(f'"about q0": 1.00 -> 0.35 (missing: "{PAGES["q0"][24]} ')


def test_new_ids_are_no_loss_by_passage_and_a_mismatch_by_id():
    def hits(query):
        return chunks(query, prefix="new")

    assert after(hits).cause is Cause.NO_LOSS
    assert after(hits, UNJUDGED, Measure(OVERLAP)).cause is Cause.NO_LOSS
    assert after(hits, BY_ID, Measure("ndcg", 3)).cause is Cause.IDS_CHANGED


def test_a_lost_chunk_is_known_by_its_text_when_every_id_changed():
    diagnosis = after(lambda query: chunks(query, prefix="new", start=int(query == "q1")))
    assert diagnosis.cause is Cause.DOCUMENTS_GONE
    assert [doc.doc_id for doc in diagnosis.gone] == ["c-q1-0"]
    assert not diagnosis.unjudged


def test_the_same_chunks_in_another_order_are_not_a_new_chunking():
    found = after(lambda query: chunks(query)[::-1], measure=Measure("mrr", 3))
    assert found.cause is Cause.WORSE_ORDER


def test_the_stage_that_buried_the_passage_is_named():
    before = chunk_run(1, chunks, found=chunks)
    buried = chunk_run(2, lambda query: chunks(query)[1:], found=chunks)
    assert diagnose(before, buried, COVERAGE).stage.stage == ""
    assert diagnose(None, buried, COVERAGE).stage.stage == ""


def test_an_edited_passage_is_put_down_to_the_judgments():
    edited = replace(JUDGMENTS, passages={**JUDGMENTS.passages, "q0": (Passage("not on a page"),)})
    diagnosis = diagnose(chunk_run(1), chunk_run(2, judgments=edited), COVERAGE)
    assert diagnosis.cause is Cause.JUDGMENTS_CHANGED


def test_with_no_earlier_run_missing_text_is_the_headline():
    blank, small = chunk_run(1, rewritten(lambda _: "")), chunk_run(1, lambda q: chunks(q, 8))
    assert diagnose(None, blank, COVERAGE).cause is Cause.TEXT_MISSING
    assert diagnose(None, small, COVERAGE).sentence.startswith("Expected text is missing")
