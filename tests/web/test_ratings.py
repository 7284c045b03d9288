"""The API for ratings, and what a stored rating does to later runs."""

import json

import pytest

from tests.support.commands import command
from tests.support.receiver import Reply
from tests.support.watched import bad, good, only

QUEUE, JUDGMENTS, QUERIES = (
    f"/api/monitors/help/{end}" for end in ("queue", "judgments", "queries")
)
RATER, ADMIN = ({"Authorization": f"Bearer {word}"} for word in ("for-raters", "for-on-call"))


async def rate(site, doc, grade, query_id="q0", rater="ana", headers=None, **more):
    body = {"monitor": "help", "query_id": query_id, "doc": doc, "grade": grade, "rater": rater}
    return await site.ask("/api/ratings", "POST", json=body | more, headers=headers)


async def queued(site):
    return [(one["query_id"], one["doc"]) for one in (await site.ask(QUEUE)).json["queue"]]


async def entry(site, query_id="q0"):
    return next(one for one in (await site.ask(JUDGMENTS)).json if one["id"] == query_id)


async def mean(site, measure="precision@3"):
    return (await site.ask("/api/monitors/help/run", "POST")).json["measures"][measure]


def with_hits(site, judgments, **keys):
    """A monitor whose hits are objects with text."""
    (site.folder / "judgments.json").write_text(json.dumps(judgments))
    section = site.monitor(**keys)
    section["retriever"]["text"] = "text"
    return section


async def test_a_rating_leaves_the_queue_at_once_and_counts_from_the_next_run(site):
    site.search.ranker = only({"q0"}, bad)
    await site.start()
    queue = (await site.ask(QUEUE)).json
    assert (queue["sentence"], queue["settled"]) == ("2 ratings settle precision@3.", False)
    assert [level["words"] for level in queue["scale"]] == ["Not relevant", "Relevant"]
    assert queue["queue"][0].items() >= {"query": "about q0", "doc": "stray-1", "rank": 2}.items()

    assert [(await rate(site, "stray-1", 1)).status for _ in range(2)] == [201, 200]
    assert await queued(site) == [("q0", "stray-2")]
    assert await mean(site) == pytest.approx(59 / 60)
    await rate(site, "stray-2", 0)
    assert (await site.ask(QUEUE)).json["settled"]

    assert [(await rate(site, "stray-1", None)).status for _ in range(2)] == [201, 200]
    assert await queued(site) == [("q0", "stray-1")]
    assert await mean(site) == pytest.approx(58 / 60)


async def test_bad_ratings_are_refused_with_the_cause(site):
    await site.start()
    for status, words, change in [
        (404, "no monitor", {"monitor": "other"}),
        (404, "no query", {"query_id": "q99"}),
        (400, "one of 0, 1", {"grade": 7}),
        (400, "grade", {"grade": "NaN"}),
        (400, "rater", {"rater": " "}),
        (400, "`doc`", {"doc": ""}),
        (400, "`kind`", {"kind": "moved"}),
        (400, "`passage`", {"passage": "words"}),
        (400, "by_model", {"by_model": True}),
        (413, "1 MiB", {"text": "x" * 2**20}),
    ]:
        reply = await rate(site, **{"doc": "new", "grade": 1} | change)
        assert (reply.status, words in reply.json["error"]) == (status, True), reply.body
    assert (await entry(site))["relevant"] == dict.fromkeys(good("q0"), 1)


async def test_marks_forbid_a_hit_and_retire_a_document(site):
    site.search.ranker = only({"q0", "q1"}, bad)
    await site.start()
    await rate(site, "stray-1", 1, kind="forbidden")
    await rate(site, "stray-2", 1, kind="gone")
    await rate(site, "q0-b", 1, kind="gone")
    assert await queued(site) == [("q1", "stray-1")]
    merged = await entry(site)
    assert (merged["forbidden"], list(merged["relevant"])) == (["stray-1"], ["q0-a", "q0-c"])


async def test_ratings_survive_a_reingest_under_new_ids(site):
    def ingest(version):
        return lambda query: [{"id": f"{query}-{version}", "text": f"All about {query}."}]

    site.search.ranker = ingest("v1")
    queries = [{"id": f"q{n}", "query": f"about q{n}"} for n in range(3)]
    await site.start(with_hits(site, queries, rules=[], measures=["hit_rate@3"]))
    for query_id, doc in await queued(site):
        await rate(site, doc, 3, query_id)
    for version in ("v1", "v2", "v3", "v1"):
        site.search.ranker = ingest(version)
        assert await mean(site, "hit_rate@3") == 1
        assert (await entry(site))["relevant"] == {f"q0-{version}": 3}


@pytest.mark.parametrize("doc", [{"id": "one-page"}], ids=["shared id"])
async def test_a_relevant_hit_or_its_selected_part_becomes_a_passage(site, doc):
    texts = ["Refunds take five days. Ask us.", "Gift cards  cannot be refunded.", "We ship daily."]
    site.search.ranker = lambda _: [doc | {"text": text} for text in texts]
    judged = [{"id": "q0", "query": "refunds", "passages": ["Money goes back to your card."]}]
    await site.start(with_hits(site, judged, rules=["coverage@3 >= 0.1"]))

    async def rate_first(grade, **more):
        first = (await site.ask(QUEUE)).json["queue"][0]
        assert first["takes_passage"]
        return await rate(site, first["doc"], grade, text=first["text"], **more)

    assert (await rate_first(1, passage="Something else")).status == 400
    await rate_first(1, passage="Refunds take five days.")
    await rate_first(1)
    await rate_first(0)
    assert await queued(site) == []
    assert (await entry(site))["passages"][1:] == [
        "Refunds take five days.",
        "Gift cards cannot be refunded.",
    ]
    assert await mean(site, "precision@3") == pytest.approx(2 / 3)


@pytest.mark.parametrize("grade", [0, 1])
@pytest.mark.parametrize("labels", [{}, {"passages": ["Refunds take five days."]}], ids=len)
async def test_hits_without_ids_still_need_none_once_they_are_rated(site, labels, grade):
    site.search.ranker = lambda _: [{"text": "Refunds take five days."}, {"text": "We ship daily."}]
    judged = [{"id": "q0", "query": "refunds", **labels}]
    await site.start(with_hits(site, judged, rules=[], measures=["results@3"]))
    first = (await site.ask(QUEUE)).json["queue"][0]
    assert (await rate(site, first["doc"], grade, text=first["text"])).status == 201
    assert await mean(site, "results@3") == 2


@pytest.mark.parametrize("reader", ["request", "flag"])
async def test_an_added_query_needs_the_fields_that_are_read(site, reader):
    section = site.monitor(flags={"odd": "hit != fields.template"} if reader == "flag" else {})
    section["retriever"]["params"] |= {"t": "{{fields.template}}"} if reader == "request" else {}
    await site.start(section)
    body = {"query": "salaries", "rater": "ana"}
    assert "value for `template`" in (await site.ask(QUERIES, "POST", json=body)).json["error"]
    added = await site.ask(QUERIES, "POST", json=body | {"fields": {"template": "odd"}})
    sent = {"template": "odd"} if reader == "request" else {}
    assert added.json["results"][0]["query_fields"] == sent


async def test_an_added_query_shows_its_live_results_and_joins_the_next_run(site):
    async def add(query, **fields):
        body = {"query": query, "rater": "ana", "fields": fields}
        return await site.ask(QUERIES, "POST", json=body)

    site.search.ranker = lambda query: Reply(500) if query == "broken" else good(query)
    await site.start()
    first, again = await add(" gift cards ", template="odd"), await add("gift cards")
    assert (first.status, again.status) == (201, 200)
    assert [one["doc"] for one in first.json["results"]] == good("gift cards")
    assert (await add("about q3")).json["query_id"] == "q3"
    assert (await add("about q3", template="even")).json["query_id"] == "about q3 [template=even]"
    assert (await add("gift cards", template="unknown")).status == 400
    assert "HTTP 500" in (await add("broken")).json["error"]

    await rate(site, "gift cards-a", 1, "gift cards")
    assert await mean(site) == pytest.approx((20 + 1 / 3) / 21)
    assert (await entry(site, "gift cards"))["fields"] == {"template": "odd"}
    await rate(site, "", None, "gift cards", rater="ben", kind="query")
    assert len((await site.ask(JUDGMENTS)).json) == 21


async def test_disagreements_are_shown_with_their_pairs(site):
    site.write()
    (site.folder / "second.csv").write_text(
        "query,docid,rating\nabout q1,q1-a,0\nabout q1,q1-b,1\n"
    )
    await site.start(site.monitor(judgments=["judgments.json", "second.csv"]))
    await rate(site, "new", 1, rater="ana")
    await rate(site, "new", 0, rater="ben")
    await rate(site, "q0-a", 0)
    await rate(site, "q0-b", 1)
    text = (await site.ask("/monitors/help/rate")).text
    assert "disagree on 3 pairs" in text
    assert "about q1 : q1-a judgments.json : 1 second.csv : 0" in text
    assert "about q0 : new ben : 0 ana : 1" in text
    assert "about q0 : q0-a ana : 0 the judgments : 1" in text


async def test_an_incident_links_to_the_queue_and_shows_the_ratings_that_ended_it(site):
    def newer(query):
        return [f"{query}-new", *good(query)]

    await site.start()
    await rate(site, "earlier", 0, rater="ben")
    await site.run(newer, newer)
    incident = await site.breach()
    assert (await site.ask(incident)).link("Rate the ones that matter") == "/monitors/help/rate"
    for query_id, doc in await queued(site):
        await rate(site, doc, 1, query_id)
    await site.run(newer, newer)
    text = (await site.ask(incident)).text
    assert "20 ratings by ana changed the judgments before it resolved" in text
    assert "Relevant q7-new for about q7 ana" in text


async def test_the_export_scores_the_same_as_a_file_and_as_a_live_source(site):
    site.search.ranker = only({"q0", "q1"}, bad)
    keys = {"measures": ["precision@3", "forbidden@3"]}
    await site.start(site.monitor(**keys), password="for-on-call")
    await rate(site, "stray-2", 1, kind="gone", headers=ADMIN)
    await rate(site, "stray-1", 1, headers=ADMIN)
    await rate(site, "q1-a", 0, "q1", headers=ADMIN)
    expected = (await site.ask("/api/monitors/help/run", "POST", headers=ADMIN)).json["measures"]

    def gate(judgments):
        config = site.folder / "gate" / "gate.yaml"
        section = site.monitor(judgments=judgments, **keys)
        section["retriever"]["params"]["template"] = "{{fields.template}}"
        config.write_text(json.dumps({"monitors": [section]}))
        return command("check", config, "--json").json["monitors"][0]["measures"]

    assert expected["forbidden@3"] == pytest.approx(2 / 20)
    exported = site.folder / "gate" / "merged.yaml"
    done = command("judgments", "export", site.folder / "monitor.yaml", "-o", exported)
    assert "20 queries, with 3 stored ratings" in done.out
    assert "0 (ana), 1 (the judgments)" in done.out
    for source in (exported.name, {"url": site.url + JUDGMENTS, "headers": ADMIN}):
        assert await site.daemon.db.call(gate, source) == expected


@pytest.mark.parametrize("prefix", ["", "/ops"])
async def test_the_raters_password_opens_rating_and_nothing_else(site, prefix):
    passwords = {"password": "for-on-call", "rater_password": "for-raters"}
    await site.start(**passwords, external_url=f"http://localhost{prefix}")
    assert (await site.ask(prefix + QUEUE)).status == 401
    assert (await rate(site, "new", 1)).status == 401
    assert (await rate(site, "new", 1, headers=RATER)).status == 201
    for path in (QUEUE, "/monitors/help/rate"):
        assert (await site.ask(prefix + path, headers=RATER)).status == 200
    reads = ["/", "/monitors/help", "/monitors/help%2Frate", "/runs/1", "/api/query", JUDGMENTS]
    for path in reads:
        assert (await site.ask(prefix + path, headers=RATER)).status == 401
    writes = ["/api/deploys", "/api/monitors/help/run", "/monitors/help/run", "/unsilence"]
    for path in [*writes, "/incidents/a1/silence", "/incidents/a1/accept"]:
        assert (await site.ask(prefix + path, "POST", headers=RATER)).status == 403


@pytest.mark.parametrize("password", [{}, {"password": "for-raters"}])
async def test_a_raters_password_needs_another_for_the_rest(site, password):
    done = command("validate", site.write(rater_password="for-raters", **password))
    assert done.status == 2
    assert "set a different `password` too" in done.err + done.out
