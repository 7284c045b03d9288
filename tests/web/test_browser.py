"""Every page in Chromium, through the demo's incident."""

import asyncio
import json

import pytest
from playwright.async_api import expect

from tests.support.commands import command
from tests.support.pages import DESKTOP, PHONE, chromium, run_demo
from tests.support.watched import bad

_TOO_WIDE = "document.documentElement.scrollWidth > document.documentElement.clientWidth"
_BACKGROUND = "getComputedStyle(document.body).backgroundColor"


@pytest.fixture
async def page():
    """Fails the test if a page logs anything, as a blocked style does, or asks for anything."""
    async with chromium() as browser:
        page, stray = await browser.new_page(viewport=DESKTOP), []
        page.on("console", lambda message: stray.append(message.text))
        page.on("request", lambda r: r.is_navigation_request() or stray.append(r.url))
        yield page
        assert stray == []


async def assert_fits_a_phone_in_both_themes(page):
    await page.set_viewport_size(PHONE)
    assert not await page.evaluate(_TOO_WIDE), page.url
    light = await page.evaluate(_BACKGROUND)
    await page.emulate_media(color_scheme="dark")
    assert await page.evaluate(_BACKGROUND) != light
    await page.emulate_media(color_scheme="light")
    await page.set_viewport_size(DESKTOP)


async def test_on_call_follows_the_demos_incident_from_the_alert_to_the_recovery(tmp_path, page):
    heading = page.get_by_role("heading", level=1)
    async with run_demo(tmp_path) as demo:
        await demo.learn()
        await page.goto(demo.url)
        await expect(heading).to_have_text("Every monitor passes")
        link = await demo.break_the_index()

        await page.reload()
        await expect(heading).to_have_text("help-search needs attention")
        await expect(page.get_by_role("row").nth(1)).to_contain_text("0.711")
        await assert_fits_a_phone_in_both_themes(page)
        await page.get_by_role("link", name="Open the incident").click()
        assert page.url == link
        await check_the_incident(page)

        await page.get_by_role("link", name="This query's history").first.click()
        await expect(heading).to_have_text("how do I refund a customer")
        missed = page.locator("section", has_text="Relevant, but not in the top 3")
        await expect(missed).to_contain_text("Refund a payment")
        await expect(page.get_by_role("img", name="lowest 0.000, highest 1.000")).to_be_visible()
        await assert_fits_a_phone_in_both_themes(page)

        await page.get_by_role("link", name="help-search").click()
        await check_the_monitor(page)

        demo.environment.centre.rebuild()
        for _ in range(2):
            async with page.expect_navigation():
                await page.get_by_role("button", name="Run now").click()
        await expect(page.get_by_role("row").nth(1)).to_contain_text("Pass")
        await page.goto(link)
        await expect(page.locator(".head .badge")).to_have_text("Resolved")
        await expect(heading).to_contain_text("documents are gone")


async def check_the_incident(page):
    await expect(page.get_by_role("heading", level=1)).to_contain_text("documents are gone")
    await expect(page.locator(".points")).to_contain_text("nightly-reindex was marked 8m before")
    before, after = await page.locator("details").first.locator("section").all()
    await expect(before.get_by_role("img", name="relevant, grade 3")).to_be_visible()
    await expect(before.get_by_role("listitem").first).to_contain_text("gone")
    await expect(after.get_by_role("img", name="unjudged").first).to_be_visible()
    await expect(page.get_by_role("img", name="irrelevant, grade 0").first).to_be_visible()
    assert (await before.bounding_box())["y"] == (await after.bounding_box())["y"]
    await assert_fits_a_phone_in_both_themes(page)

    closed = page.locator("details").nth(3)
    await closed.locator("summary").press("Enter")
    await expect(closed.locator(".sides")).to_be_visible()


async def check_the_monitor(page):
    rows = page.locator("#queries tbody tr")
    await expect(rows).to_have_count(25)
    await expect(rows.first).to_contain_text("0.000")
    await expect(page.get_by_role("img", name="k = 3: precision 0.711")).to_be_visible()
    await expect(page.locator("figure g.deploy").first).to_contain_text("nightly-reindex")
    await assert_fits_a_phone_in_both_themes(page)

    await page.keyboard.press("Tab")
    await expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    await page.keyboard.press("Enter")
    await page.keyboard.press("Tab")
    await expect(page.get_by_role("button", name="Run now")).to_be_focused()

    await page.get_by_role("link", name="Next").press("Enter")
    await expect(page.get_by_role("navigation", name="Pages")).to_contain_text("page 2 of 2")
    await page.get_by_role("columnheader", name="precision@3").get_by_role("link").press("Enter")
    await expect(rows.first).to_contain_text("1.000")
    await page.get_by_role("searchbox").fill("refund")
    await page.keyboard.press("Enter")
    await expect(rows).to_have_count(1)
    await page.get_by_role("link", name="30d").click()
    await expect(page.get_by_role("heading", name="The last 30d")).to_be_visible()
    await expect(rows).to_have_count(1)


async def test_markup_and_long_words_stay_text_on_pages_and_in_the_report(site, page):
    markup = "<img src=x onerror=alert(1)></style>"
    words = markup + "w" * 300
    judged = [
        {"id": f"{words}{n}", "query": words, "relevant": [words], words: words} for n in "12"
    ]
    (site.folder / "judgments.json").write_text(json.dumps(judged))
    site.search.ranker = bad
    rules = [{"expect": "mrr@10 >= 0.5", "name": words[:150]}]
    await site.start(site.monitor(rules=rules, fire_after=1))
    await site.ask("/api/deploys", "POST", json={"label": words[:200]})
    report = site.folder / "out" / "report.html"
    done = await asyncio.to_thread(command, "check", site.daemon.config.path, "--html", report)
    assert done.status == 1

    incident = (await site.incidents())["RetrievalSLOBreach"]
    await page.goto(f"{site.url}/monitors/help")
    query = await page.locator("#queries tbody a").first.get_attribute("href")
    served = [site.url + path for path in ("/", "/monitors/help", f"/incidents/{incident}", query)]
    for url in (*served, report.as_uri()):
        await page.goto(url)
        await expect(page.locator("main")).to_contain_text(markup)
        await expect(page.locator("img")).to_have_count(0)
        await assert_fits_a_phone_in_both_themes(page)
    await expect(page.locator(".badge").first).to_have_text("Breach")
    await expect(page.locator(".cause")).not_to_be_empty()
    await expect(page.locator('a[href]:not([href^="#"]), form')).to_have_count(0)
