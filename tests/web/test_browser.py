"""Every page in Chromium, through the demo's incident."""

import asyncio
import json
import re
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.async_api import expect

from tests.support.commands import command
from tests.support.pages import DESKTOP, PHONE, chromium, run_demo
from tests.support.watched import bad, good

_TOO_WIDE = "document.documentElement.scrollWidth > document.documentElement.clientWidth"
_BACKGROUND = "getComputedStyle(document.body).backgroundColor"


on_a_phone = pytest.mark.parametrize(
    "page",
    [{"viewport": PHONE, "has_touch": True, "is_mobile": True}],
    ids=["phone"],
    indirect=True,
)


@pytest.fixture
async def page(request):
    """Fails the test if a page logs anything, as a blocked style does, or asks for anything."""
    async with chromium() as browser:
        options = {"viewport": DESKTOP, **getattr(request, "param", {})}
        page, stray = await browser.new_page(**options), []
        page.on("pageerror", lambda error: stray.append(error.message))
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
    await expect(page.locator(".facts")).to_contain_text("nightly-reindex 3m earlier")
    last_document = page.locator(".points details li").last
    await expect(last_document).to_be_hidden()
    await page.locator(".points summary").first.click()
    await expect(last_document.locator("bdi + code")).to_be_visible()  # its title, then its id
    before, after = await page.locator("details.query").first.locator("section").all()
    await expect(before.get_by_role("img", name="relevant, grade 3")).to_be_visible()
    await expect(before.get_by_role("listitem").first).to_contain_text("gone")
    await expect(after.get_by_role("img", name="unjudged").first).to_be_visible()
    await expect(page.get_by_role("img", name="irrelevant, grade 0").first).to_be_visible()
    assert (await before.bounding_box())["y"] == (await after.bounding_box())["y"]
    await assert_fits_a_phone_in_both_themes(page)

    closed = page.locator("details.query").nth(3)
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
    await expect(page.get_by_role("link", name="team: ")).to_be_focused()
    await page.keyboard.press("Tab")
    await expect(page.get_by_role("link", name="Rate results")).to_be_focused()
    await page.keyboard.press("Tab")
    await expect(page.get_by_role("button", name="Run now")).to_be_focused()

    await page.get_by_role("link", name="Next", exact=True).press("Enter")
    await expect(page.get_by_role("navigation", name="Query pages")).to_contain_text("page 2 of 2")
    await page.locator("#queries thead").get_by_role("link", name="precision@3").press("Enter")
    await expect(rows.first).to_contain_text("1.000")
    await page.get_by_role("searchbox").fill("refund")
    await page.keyboard.press("Enter")
    await expect(rows).to_have_count(1)
    await page.get_by_role("link", name="30d").click()
    await expect(page.get_by_role("heading", name="The last 30d")).to_be_visible()
    await expect(rows).to_have_count(1)


async def open_a_chart(site, page):
    """Of five runs, of which the third breached."""
    await site.start()
    await site.run(good, bad, good, good)
    await page.goto(f"{site.url}/monitors/help")
    chart = page.locator("figure").first
    return chart.locator(".plot"), chart.locator(".readout")


@on_a_phone
async def test_a_past_run_is_read_and_opened_by_touch(site, page):
    plot, readout = await open_a_chart(site, page)
    await expect(readout).to_contain_text("Run 5")
    await plot.scroll_into_view_if_needed()
    breach = await plot.locator("rect.breach").bounding_box()
    await page.touchscreen.tap(breach["x"] + breach["width"] / 2, breach["y"] - 40)
    await expect(readout).to_contain_text("0.333 · breach · threshold 0.9")
    await expect(readout).to_contain_text("Run 3, 2030-01-07 12:00:10 UTC")
    await readout.get_by_role("link", name="Open this run").tap()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Run 3")
    assert not await page.evaluate(_TOO_WIDE)


async def test_a_clicked_run_stays_chosen_on_the_way_to_its_link_and_keeps_the_filters(site, page):
    plot, readout = await open_a_chart(site, page)
    filters = "measure=recall%403&by=template&group=odd&q=about&sort=query"
    await page.goto(f"{page.url}?{filters}")
    await plot.scroll_into_view_if_needed()
    breach = await plot.locator("rect.breach").bounding_box()
    link = await readout.get_by_role("link").bounding_box()
    await page.mouse.move(breach["x"] + breach["width"] / 2, breach["y"] - 60, steps=5)
    await expect(readout).to_contain_text(re.compile("Run 3.*Click to select"))
    await page.mouse.down()
    await page.mouse.up()
    await page.mouse.move(link["x"], breach["y"] - 10, steps=20)
    await expect(readout).to_contain_text(re.compile("Run [45]"))
    await page.mouse.move(link["x"] + link["width"] / 2, link["y"] + link["height"] / 2, steps=10)
    await page.mouse.down()
    await page.mouse.up()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Run 3")
    assert parse_qs(urlsplit(page.url).query) == parse_qs(filters)


async def test_the_overview_keeps_the_focus_and_a_half_typed_search_when_it_reloads(site, page):
    await site.start(site.monitor(), site.monitor(name="shop"))
    await page.clock.install()
    await page.goto(site.url)
    await page.get_by_role("searchbox").fill("sh")
    for control in (page.get_by_role("searchbox"), page.get_by_role("link", name="shop")):
        await control.focus()
        async with page.expect_navigation():
            await page.clock.fast_forward("01:01")
        await expect(control).to_be_focused()
        await expect(page.get_by_role("searchbox")).to_have_value("sh")


async def test_in_print_folded_lists_are_open_and_a_chart_stays_with_its_heading(site, page):
    await site.start(site.monitor(fire_after=1))
    await site.run(bad)
    await page.goto(site.url + await site.breach())
    last_document = page.locator(".points details li").last
    assert not await last_document.evaluate("one => one.checkVisibility()")
    await page.emulate_media(media="print")
    assert await last_document.evaluate("one => one.checkVisibility()")
    await expect(page.locator("figure:has(h3)").first).to_have_css("break-inside", "avoid")


async def test_a_past_run_is_read_by_keyboard_after_zooming_in_on_it(site, page):
    plot, readout = await open_a_chart(site, page)
    await page.get_by_role("link", name="24h").click()
    await page.get_by_text("From and to").focus()
    await page.keyboard.press("Tab")
    await expect(plot).to_be_focused()
    await expect(readout).to_contain_text("0.333 to 1.000 · at worst breach")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", name="from 2030-01-07 11:59:49")).to_be_visible()

    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        await plot.press(key)
    await expect(readout).to_contain_text("0.333 · breach · threshold 0.9")
    await page.get_by_label("From", exact=True).fill("2030-01-07T12:00:09")
    await page.get_by_role("button", name="Show").click()
    await expect(page.locator("#runs tbody tr")).to_have_count(3)
    await plot.press("Home")
    await plot.press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Run 3")


@pytest.mark.parametrize("page", [{"java_script_enabled": False}], ids=["no script"], indirect=True)
async def test_without_the_script_a_past_run_is_read_from_the_list(site, page):
    _, readout = await open_a_chart(site, page)
    await expect(readout).to_be_hidden()
    await page.get_by_text("Runs in this period").click()
    row = page.locator("#runs tr", has_text="breach 0.333")
    await row.get_by_role("link").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Run 3")


@on_a_phone
async def test_on_call_silences_and_accepts_from_a_phone(site, page):
    await site.start(site.monitor(rules=["no_regression(ndcg@10)"], fire_after=1))
    await site.run(*[good] * 10, bad, bad)
    await page.goto(site.url + await site.breach())
    steps = page.get_by_role("region", name="What to do")
    await expect(steps.get_by_role("heading")).to_be_in_viewport()

    for action, reason in (("Silence", "rolling back"), ("Accept", "the articles were retired")):
        await steps.get_by_text(f"{action}…").tap()
        await steps.get_by_role("textbox", name="Reason").fill(reason)
        assert not await page.evaluate(_TOO_WIDE)
        await steps.get_by_role("button", name=action, exact=True).tap()
        await expect(page.locator("main .notice")).to_contain_text(reason)
    await expect(page.locator(".head .badge")).to_have_text("Resolved")


@on_a_phone
async def test_a_page_left_open_on_a_phone_shows_its_age(site, page):
    await site.start()
    await page.clock.install()
    await page.goto(f"{site.url}/monitors/help")
    await expect(page.get_by_text("As of 2030-01-07 12:00:00 UTC")).to_be_in_viewport()
    await expect(page.get_by_role("status")).to_be_hidden()
    await page.locator("#queries").scroll_into_view_if_needed()
    await page.clock.fast_forward("07:10")
    await expect(page.get_by_role("status")).to_contain_text("7 min old")
    await expect(page.get_by_role("status")).to_be_in_viewport()
    site.clock.now += timedelta(seconds=7)
    await page.get_by_role("button", name="Reload").tap()
    await expect(page.locator(".as-of")).to_contain_text("12:00:07")


async def test_links_look_like_links_and_every_style_is_understood(site, page):
    await site.start(site.monitor(fire_after=1))
    await site.run(bad)
    plain = """[...document.querySelectorAll("main a[href]:not(.button, .tabs a)")]
        .filter((link) => getComputedStyle(link).textDecorationLine != "underline").length"""
    for path in ("/", "/monitors/help", await site.breach(), "/runs/1"):
        await page.goto(site.url + path)
        assert await page.evaluate(plain) == 0, path
    blocks = re.findall(r"\{([^{}]*)\}", await page.locator("style").text_content())
    parts = [part for block in blocks for part in block.split(";") if part.strip()]
    refused = "parts => parts.filter((part) => !CSS.supports(part) && !part.includes('-webkit-'))"
    assert await page.evaluate(refused, parts) == []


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
