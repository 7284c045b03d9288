"""The rating page in Chromium."""

import json

import pytest
from playwright.async_api import expect

from monitor.judgments.ratings import standing
from monitor.web.rated import read_rated
from tests.support.pages import DESKTOP, PHONE, chromium
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import bad, good

MARKUP = "<img src=x onerror=alert(1)> ' \" </script>"
_TOO_WIDE = "document.documentElement.scrollWidth > document.documentElement.clientWidth"
_SELECT = """text => getSelection().setBaseAndExtent(text.firstChild, 0, text.firstChild, 23)"""


@pytest.fixture
async def page(request):
    """Gives its name when asked, and fails the test if a script does."""
    async with chromium() as browser:
        options = {"viewport": DESKTOP, **getattr(request, "param", {})}
        page, errors = await browser.new_page(**options), []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("dialog", lambda dialog: dialog.accept("ana"))
        yield page
        assert errors == []


def part(page, name):
    return page.locator(f"[data-part={name}]")


async def saved(site, page):
    await expect(page.locator(".saving")).to_have_text("Saved")
    return standing((await site.daemon.db.read(read_rated, site.daemon.config.monitors[0])).ratings)


@pytest.mark.parametrize(
    "page",
    [{}, {"viewport": PHONE, "has_touch": True, "is_mobile": True}],
    ids=["keyboard", "touch"],
    indirect=True,
)
async def test_25_results_are_rated_with_one_action_each(site, page):
    site.search.ranker = bad
    await site.start(password="for-on-call", rater_password="for-raters")
    await page.set_extra_http_headers({"Authorization": "Bearer for-raters"})
    await page.goto(f"{site.url}/monitors/help/rate")
    await expect(part(page, "sentence")).to_have_text("40 ratings settle precision@3.")
    given = []
    for grade in [0, 1] * 12 + [1]:
        shown = [await part(page, name).text_content() for name in ("query", "title")]
        given.append((*shown, grade, "ana"))
        if page.viewport_size == PHONE:
            name = ["Not relevant", "Relevant"][grade]
            await page.get_by_role("button", name=name, exact=True).tap()
        else:
            await page.keyboard.press(str(grade))
    assert [(r.query, r.doc, r.grade, r.rater) for r in await saved(site, page)] == given
    assert len({(query, doc) for query, doc, *_ in given}) == 25
    await expect(part(page, "sentence")).to_have_text("15 ratings settle precision@3.")
    assert not await page.evaluate(_TOO_WIDE)


async def test_skip_undo_marks_an_added_query_and_rating_in_place(site, page):
    site.search.ranker = lambda query: bad(query) if query == "q0" else good(query)
    await site.start()
    await page.goto(f"{site.url}/monitors/help/rate")
    for key, title in [("s", "stray-2"), ("u", "stray-1"), ("1", "stray-2"), ("u", "stray-1")]:
        await page.keyboard.press(key)
        await expect(part(page, "title")).to_have_text(title)
    assert await saved(site, page) == []

    await page.route("**/api/ratings", lambda route: route.abort())
    await page.keyboard.type("fg")
    await expect(page.locator(".saving")).to_contain_text("not saved yet")
    await page.unroute("**/api/ratings")
    await page.reload()
    assert [one.kind for one in await saved(site, page)] == ["forbidden", "gone"]
    await expect(part(page, "sentence")).to_contain_text("you can stop")
    await expect(part(page, "done")).to_be_visible()

    await page.get_by_text("Add a query").click()
    await page.get_by_label("Query", exact=True).fill("10 gift cards")
    await page.keyboard.press("Enter")
    await expect(part(page, "title")).to_have_text("10 gift cards-a")
    await page.keyboard.press("1")
    assert [one.doc for one in await saved(site, page)][2:] == ["", "10 gift cards-a"]
    await page.get_by_label("Query", exact=True).fill("10 gift cards")
    await page.keyboard.press("Enter")
    await expect(part(page, "title")).to_have_text("10 gift cards-a")
    await page.keyboard.type("0u")
    assert (await saved(site, page))[-1].grade == 1

    await page.goto(f"{site.url}/query?monitor=help&id=q1")
    button = page.locator("[data-doc=q1-b]").get_by_role("button", name="Not relevant")
    await button.click()
    assert (await saved(site, page))[-1].doc == "q1-b"
    await page.reload()
    await expect(button).to_have_attribute("aria-pressed", "true")
    await button.click()
    assert len(await saved(site, page)) == 4


async def test_a_selected_passage_is_stored_and_all_text_stays_text(site, page):
    judged = [{"id": "q0", "query": MARKUP, "passages": ["Money goes back to your card."]}]
    (site.folder / "judgments.json").write_text(json.dumps(judged))

    def monitor(**show):
        section = site.monitor(rules=["coverage@3 >= 0.1"])
        section["retriever"] |= {"title": "title", "text": "text", "show": show}
        return section

    with run_receiver(Reply(404)) as images:
        text = f"Refunds take five days. {MARKUP}"
        hit = {"title": MARKUP, "text": text, "url": "javascript:alert(1)", "photo": images.url}
        site.search.ranker = lambda _: [{"id": MARKUP, **hit}]
        await site.start(monitor(link="url", photo="photo"))
        await page.goto(f"{site.url}/monitors/help/rate")
        for name in ("query", "title", "text", "fields"):
            await expect(part(page, name)).to_contain_text(MARKUP)
        await expect(part(page, "fields")).to_contain_text("link: javascript:alert(1)")
        await expect(page.locator("img, a[href^=javascript]")).to_have_count(0)
        assert "http" not in await page.get_attribute("meta[http-equiv]", "content")

        await site.reload(monitor(link="photo", image="photo"))
        await site.run(site.search.ranker)
        async with page.expect_response(lambda reply: reply.url.startswith(images.url)):
            await page.reload()
        await expect(part(page, "link")).to_have_attribute("href", images.url)

    await part(page, "text").evaluate(_SELECT)
    await page.get_by_role("button", name="1 Relevant").click()
    assert [one.passage for one in await saved(site, page)] == ["Refunds take five days."]
