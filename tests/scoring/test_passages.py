"""Matching hits with passages by their text."""

import gc
import random
import re
import tracemalloc
import unicodedata

import numpy as np
import pytest

from monitor.model.judgments import Passage
from monitor.scoring import passages as matching
from monitor.scoring.passages import MarkedText, marked_passages, match_answer
from monitor.scoring.text import count_words
from tests.support import chunking
from tests.support.chunking import by_passages

REFUNDS = "Refunds go back to the original payment method within five working days."
OFFICE = "The office in Zürich confirms each specific refund by letter, before the first of May."
SHIPPING = "Orders over fifty dollars ship free to any address on the mainland."
CHINESE = "退款将在五个工作日内退回到原来的付款方式。如有疑问请联系客户服务部门。"
JAPANESE = "返金は五営業日以内に元のお支払い方法へ行われます。ご不明な点はサポートまで。"
THAI = "การคืนเงินจะกลับไปยังวิธีการชำระเงินเดิมภายในห้าวันทำการหลังจากได้รับสินค้า"
KOREAN = "환불은 영업일 기준 오일 이내에 원래 결제 수단으로 처리됩니다."
FOOTER = (
    "This document is the property of Example Corporation and may not be copied. "
    "It is provided as is, without warranty of any kind, express or implied."
)


def match(passages, *hits):
    listed = passages if isinstance(passages, list) else [passages]
    return match_answer(by_passages({"q": listed}), "q", hits)


def as_from_a_pdf(chunk):
    broken = re.sub(r"(?<=[a-z]{3})(?=tion|ing|ment)", "-\n", chunk).replace("fi", "\ufb01")
    return f"Annual report > Part two\n\n{broken}\n{FOOTER[:45]}"


@pytest.mark.parametrize("name", ["state_of_the_union", "wikitexts"])
@pytest.mark.parametrize("chunker", [chunking.fixed, chunking.overlapping, chunking.by_sentence])
def test_coverage_and_relevance_agree_with_the_offsets(data, name, chunker):
    text, questions = chunking.corpus(data, name)
    judgments = by_passages({q: [text[a:b] for a, b in spans] for q, spans in questions.items()})
    for size in (200, 400, 800, 1600):
        spans = chunker(text, size)
        search = chunking.bm25([text[a:b] for a, b in spans])
        hits = {query: [spans[at] for at in search(query)] for query in questions}
        truth = np.mean([chunking.true_coverage(questions[q], hits[q]) for q in questions])
        classes = [chunking.truly_relevant(questions[q], hit) for q in questions for hit in hits[q]]
        for extract in (str, as_from_a_pdf):
            found = [
                match_answer(judgments, q, [extract(text[a:b]) for a, b in hits[q]]) for q in hits
            ]
            assert np.mean([one.coverage(5) for one in found]) == pytest.approx(truth, abs=0.02)
            assert np.mean(np.concatenate([one.relevant for one in found]) == classes) >= 0.97


@pytest.mark.parametrize(
    ("passage", "hit"),
    [
        (REFUNDS, REFUNDS.upper().replace(" ", " \u00a0\r\n")),
        (REFUNDS, REFUNDS.replace("original", "orig-\ninal").replace("payment", "pay\u00adment")),
        (OFFICE, OFFICE.replace("ffi", "\ufb03").replace("fi", "\ufb01")),
        (OFFICE, unicodedata.normalize("NFD", OFFICE)),
        (KOREAN, unicodedata.normalize("NFD", KOREAN)),
        (REFUNDS, "> **Refunds** go back to the [original](https://example.com/a_(b)) `payment` "
         "method within _five_ working days"),
        (REFUNDS, '<p>Refunds go <em>back</em> to the <a href="/x">original</a>&nbsp;payment '
         "method within five working days.</p>"),
        (REFUNDS, REFUNDS.replace("Refunds", "Refunds[12]").replace("method", "method[13]")),
        (CHINESE, "\n".join(CHINESE[at : at + 7] for at in range(0, len(CHINESE), 7))),
        ("プランＡは月額１０００円でご利用いただけます", "ﾌﾟﾗﾝAは月額1,000円でご利用いただけます"),
        ("Plan Seats Price Team 10 $90 Business 50 $400", "| Plan | Seats | Price |\n|--|--|--|\n"
         "| Team | 10 | $90 |\n| Business | 50 | $400 |"),
        ("def total(xs):\n    return sum(x.price for x in xs)", "def total( xs ):\n\treturn sum("
         "\n x.price for x in xs\n)"),
    ],
)  # fmt: skip
def test_the_same_words_match_however_they_were_extracted(passage, hit):
    found = match(passage, SHIPPING, f"Help centre > Billing\n\n{hit} {SHIPPING}")
    assert found.covered == ((0, 0, 1),)
    assert found.relevant == (False, True)


@pytest.mark.parametrize("passage", [REFUNDS, CHINESE, JAPANESE, THAI, KOREAN])
def test_a_passage_cut_anywhere_is_covered_by_its_two_chunks(passage):
    for cut in range(1, len(passage)):
        before, after = f"{SHIPPING} {passage[:cut]}", f"{passage[cut:]} {OFFICE}"
        assert match(passage, after, before).coverage() == 1
        assert match(passage, before).coverage() == pytest.approx(cut / len(passage), abs=0.2)


def test_overlapping_and_repeated_chunks_count_once():
    passage = f"{REFUNDS} {OFFICE} {SHIPPING}"
    found = match(passage, passage[:100], passage[:100], passage[50:150])
    assert found.coverage(1) == found.coverage(2) == pytest.approx(100 / len(passage), abs=0.02)
    assert found.coverage(3) == pytest.approx(150 / len(passage), abs=0.02)
    assert found.found_at == (3,)


def test_one_chunk_holds_several_passages():
    assert match([REFUNDS, OFFICE, SHIPPING], f"{OFFICE} {REFUNDS}").shares() == [1, 1, 0]


def test_the_same_words_in_another_order_and_stock_phrases_cover_nothing():
    shuffled = " ".join(reversed(REFUNDS.split()))
    stock = "Replacements leave our warehouse within five working days of your request."
    assert match(REFUNDS, shuffled, stock, "", "the").coverage() == 0


def test_a_sentence_that_the_passage_repeats_is_found_as_often_as_the_hit_has_it():
    assert match(f"{REFUNDS} {OFFICE} {REFUNDS}", f"{SHIPPING} {REFUNDS}").coverage() < 0.4


@pytest.mark.parametrize("layout", ["{text} {footer}", "{footer}\n{text}"])
def test_boilerplate_that_passages_or_hits_share_makes_no_hit_relevant(layout):
    refunds, office, shipping = (
        layout.format(text=text, footer=FOOTER) for text in (REFUNDS, OFFICE, SHIPPING)
    )
    among_hits = match(refunds, shipping, office, refunds)
    assert among_hits.relevant == (False, False, True)
    assert among_hits.covered == ((0, 0, 0, 1),)

    judgments = by_passages({"a": [refunds], "b": [office], "c": [shipping]})
    among_passages = match_answer(judgments, "a", [shipping, FOOTER, REFUNDS])
    assert among_passages.relevant == (False, False, True)
    assert among_passages.covered == ((0, 0, 0, 1),)


def test_excerpts_of_one_place_are_not_boilerplate():
    text = f"{OFFICE} {REFUNDS} {SHIPPING}"
    judgments = by_passages({str(n): [text[n * 15 : len(text) - 50 + n * 10]] for n in range(5)})
    assert match_answer(judgments, "0", [REFUNDS]).relevant == (True,)


@pytest.mark.parametrize(
    ("text", "holds", "lacks"),
    [
        ("99.9%", ["of 99.9%.", "**99.9** %"], ["99.99%", "199.9%", "999%", "99.9 ms", "9.99%"]),
        ("30", ["(30)", "30-day", "for 30."], ["300", "30.5", "1.30", "30,000", "B30"]),
        ("1,000 GB", ["1000GB", "1,000\ngb"], ["11,000 GB", "1.000 GB", "1000 GBP"]),
        ("-5", ["at -5 degrees", "\u22125"], ["5", "-50"]),
        ("art", ["ART!", "state-of-the-art"], ["start", "artist"]),
        ("refund", ["re-\nfund", "re\u00adfund", "<b>re</b>. Refund"], ["refunds", "are fund"]),
        ("a % % % % % b", ["a%%%%%b"], ["ab a" + " %" * 5000]),
        ("C++", ["in c++,"], ["in C", "C#"]),
        ("SKU-123", ["sku 123", "SKU123"], ["SKU-1234", "SKU-12 3"]),
        ("example.com/help", ["[help](https://example.com/help)"], ["example.com/helper"]),
        ("五个工作日", ["将在五个工\n作日内"], ["五个休息日"]),
        ("500円", ["月額５００円です"], ["月額1500円です"]),
        ("서울", ["서울은 크다"], ["부산"]),
    ],
)  # fmt: skip
def test_contains_matches_whole(text, holds, lacks):
    found = match(Passage(text, whole=True), *lacks, *holds)
    assert found.relevant == (False,) * len(lacks) + (True,) * len(holds)
    assert found.found_at == (len(lacks) + 1,)


def test_a_very_short_passage_matches_whole():
    assert match("Paris", "a comparison", "in Paris.").relevant == (False, True)


def test_the_marked_parts_join_to_the_passage():
    passage = f"**{OFFICE}** {REFUNDS} \ufb01nal words about the {SHIPPING}"
    judgments = by_passages({"q": [passage, Passage("99.9%", whole=True)]})
    parts, whole = marked_passages(judgments, "q", [f"Heading\n{REFUNDS.upper()}"])
    assert "".join(part.text for part in parts) == passage
    assert [part.text.strip() for part in parts if part.found] == [REFUNDS]
    assert whole == [MarkedText("99.9%", found=False)]


@pytest.mark.parametrize("length", [300, 12_000])
def test_any_window_of_random_text_covers_its_share(length):
    dice = random.Random(length)
    vocabulary = [
        "".join(dice.choices("etaoinshrdlu0123", k=dice.randint(2, 9))) for _ in range(400)
    ]
    text = " ".join(dice.choices(vocabulary, k=length))
    span = length, 2 * length
    for _ in range(20):
        starts = [dice.randrange(3 * length) for _ in range(3)]
        hits = [(start, start + dice.randint(50, length)) for start in starts]
        found = match(text[slice(*span)], *(text[a:b] for a, b in hits))
        assert found.coverage() == pytest.approx(chunking.true_coverage([span], hits), abs=0.05)


def test_unchanged_text_is_not_matched_again(monkeypatch):
    read, letters = [], matching.letters
    monkeypatch.setattr(matching, "letters", lambda text: read.append(text) or letters(text))
    judgments = by_passages({"kept": [REFUNDS]})
    match_answer(judgments, "kept", [REFUNDS, SHIPPING])
    assert match_answer(judgments, "kept", [SHIPPING, OFFICE, REFUNDS]).found_at == (3,)
    assert read == [REFUNDS, SHIPPING, OFFICE]


def test_what_is_remembered_does_not_grow_with_the_text_seen():
    judgments = by_passages({"q": [REFUNDS]})
    match_answer(judgments, "q", [REFUNDS])
    tracemalloc.start()
    for run in range(1000):
        match_answer(judgments, "q", [f"{run} {hit} {REFUNDS}" for hit in range(5)])
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 100_000


def test_words_are_counted_in_scripts_without_spaces_too():
    assert [count_words(text) for text in ("", REFUNDS, "退款 in 5 天。")] == [0, 12, 5]


@pytest.mark.parametrize(
    ("passage", "hit"),
    [
        (
            "Gebühren für größere Rückgaben",
            "Geb&uuml;hren f&uuml;r gr&ouml;&szlig;ere R&#252;ckgaben",
        ),
        (r"Open the lid\nPress start\r\nWait a minute", "Open the lid\nPress start\nWait a minute"),
        (
            r"Save it in C:\temp\reports\new and then close",
            r"Save it in C:\temp\reports\new and then close",
        ),
    ],
)
def test_entities_and_escaped_line_breaks_match_what_they_stand_for(passage, hit):
    assert match(passage, f"{SHIPPING}\n{hit}").coverage() == 1
    assert match(hit, f"{SHIPPING}\n{passage}").coverage() == 1
