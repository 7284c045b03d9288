"""The pages of monitors judged by passages, by probes, or not at all."""

import json
import re

from tests.support.receiver import Reply
from tests.support.watched import bad, good

START = "Refunds go back to the original payment method"
END = "within five working days of our receiving the returned goods."


def every_page(incident):
    return ("/", "/monitors/help", "/runs/2", "/query?monitor=help&id=q1", incident)


def write_queries(site, **keys):
    queries = [{"id": f"q{n}", "query": f"about q{n}", **keys} for n in range(20)]
    (site.folder / "judgments.json").write_text(json.dumps(queries))


async def test_the_expected_passage_has_its_found_and_missing_parts_marked(site):
    def chunk(text):
        return lambda _: Reply(body=json.dumps({"hits": [{"id": "c1", "text": text}]}))

    write_queries(site, passages=[f"{START} {END}"])
    monitor = site.monitor(rules=["coverage@5 >= 0.9"], fire_after=1)
    monitor["retriever"] |= {"id": "id", "text": "text"}
    site.search.ranker = chunk(f"Our policy. {START} {END}")
    await site.start(monitor)
    await site.run(chunk(f"Our policy. {START}"))
    for path in every_page(await site.breach())[3:]:
        before, after = re.findall("<blockquote.*?>(.*?)</blockq", (await site.ask(path)).body)[:2]
        assert "<del>" not in before
        assert re.fullmatch(rf"<mark>{START} ?</mark><del> ?{END}</del>", after)


async def test_with_no_judgments_every_page_works_and_calls_no_change_worse(site):
    write_queries(site)
    await site.start(site.monitor(rules=["no_regression"], fire_after=1))
    await site.run(*[good] * 10, *[lambda query: [f"{query}-{n}" for n in "xyz"]] * 2)
    for path in every_page(await site.breach()):
        page = await site.ask(path)
        assert page.status == 200
        words = page.text.partition("as sent")[0].replace("resolves or gets worse", "")
        assert not re.search(r"(?i)wors[et]\b(?! breach)|relevant|precision|skipped", words), path
    assert "Most changed queries" in page.text
    assert "q1-x" in (await site.ask(page.link("This query's history"))).text.replace("q0", "q1")
    spread = (await site.ask("/api/monitors/help")).json["spread"]
    assert (spread["measure"], spread["top"], spread["histogram"][3]) == ("results@10", 10, 20)


async def test_the_scores_of_probes_are_not_passed_off_as_relevance(site):
    probes = [{"id": f"q{n}", "query": f"title {n}", "relevant": [f"q{n}-b"]} for n in range(20)]
    content = {"labelled_by": "generated", "queries": probes}
    (site.folder / "judgments.json").write_text(json.dumps(content))
    await site.start(site.monitor(rules=["hit_rate@10 >= 95%"], fire_after=1))
    await site.run(bad)
    for path in every_page(await site.breach()):
        assert "not how relevant the results are" in (await site.ask(path)).text, path
    assert 'origin="generated"' in (await site.ask("/metrics")).body


async def test_a_harmless_change_is_marked_on_the_charts_with_how_much_moved(site):
    site.search.ranker = lambda query: [*good(query), f"{query}-x", f"{query}-y"]
    await site.start(site.monitor(rules=["no_regression(ndcg@10)"]))
    await site.run(*[site.search.ranker] * 10)
    await site.run(*[lambda query: [*good(query)[::-1], f"{query}-v", f"{query}-w"]] * 4)
    (event,) = (await site.ask("/api/monitors/help")).json["history"]["events"]
    assert (event["kind"], 0 < event["moved"] <= 1) == ("change", True)
    page = await site.ask("/monitors/help")
    assert f">{event['moved']:.0%} moved</text>" in page.body
    assert event["label"][:30] in (await site.ask(page.link(f"Run {event['run_id']}"))).text


async def test_with_no_judgments_the_pages_use_plain_names_and_claim_no_relevance(site):
    write_queries(site)
    await site.start(site.monitor(rules=["share(results@10 < 1) <= 5%"]))
    for path in ("/", "/monitors/help", "/runs/1"):
        words = (await site.ask(path)).text
        assert "Searches with no results" in words
        assert "Relevance is not measured" in words
        assert "queries scored" not in words
