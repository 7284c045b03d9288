import asyncio
from contextlib import closing
from datetime import timedelta
from urllib.error import HTTPError

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from monitor.config.load import load_config
from monitor.demo import service
from monitor.demo.environment import open_environment
from monitor.demo.service import HelpCentre
from monitor.model.errors import InputError
from tests.support.processes import fetch_json


@pytest.fixture(scope="module")
def centre():
    with closing(HelpCentre()) as centre:
        yield centre


def ids(hits):
    return [hit["id"] for hit in hits]


@given(st.text())
@example('refund" OR title:* NEAR( -')
def test_any_text_is_a_query(centre, text):
    assert len(centre.search(text, 3)) <= 3


async def test_the_service_returns_titles_and_text_and_explains_a_bad_request(tmp_path):
    async with open_environment(tmp_path) as environment:
        reply = await asyncio.to_thread(
            fetch_json, f"{environment.search_url}?q=claim+mileage&limit=2"
        )
        with pytest.raises(HTTPError, match="400"):
            await asyncio.to_thread(fetch_json, f"{environment.search_url}?q=a&limit=many")
    best, _ = reply["results"]
    assert (best["id"], best["title"]) == ("expenses-4", "Claim mileage")
    assert "distance" in best["text"]


async def test_every_query_has_three_relevant_articles_that_exist(tmp_path):
    async with open_environment(tmp_path) as environment:
        [monitor] = load_config(environment.config).monitors
    articles = set(ids(environment.centre.articles))
    assert len(articles) == len(environment.centre.articles) >= 100
    assert len(monitor.judgments.queries) >= 30
    for grades in monitor.judgments.grades.values():
        assert grades.keys() <= articles
        assert sum(grade > 0 for grade in grades.values()) >= 3


async def test_the_timer_deletes_articles_and_brings_them_back(centre, monkeypatch):
    for period in ("WHOLE_FOR", "BROKEN_FOR"):
        monkeypatch.setattr(service, period, timedelta(0))
    whole, seen = ids(centre.search("refund", 3)), []

    def look(_message):
        seen.append(ids(centre.search("refund", 3)))
        if len(seen) == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        await service.break_and_restore(centre, look)
    assert whole
    assert seen == [[], whole]


async def test_a_folder_can_be_used_again_and_keeps_its_judgments(tmp_path):
    folder = tmp_path / "new" / "demo"
    async with open_environment(folder):
        (folder / "demo-judgments.yaml").write_text("edited")
    async with open_environment(folder) as environment:
        assert str(environment.search_url) in environment.config.read_text()
    assert (folder / "demo-judgments.yaml").read_text() == "edited"


async def test_neither_a_running_demos_config_nor_a_users_own_is_replaced(tmp_path):
    async with open_environment(tmp_path) as environment:
        with pytest.raises(InputError, match="another demo is using it"):
            await open_environment(tmp_path).__aenter__()
    environment.config.write_text("mine")
    with pytest.raises(InputError, match="would replace"):
        await open_environment(tmp_path).__aenter__()
    assert environment.config.read_text() == "mine"


async def test_only_beyond_loopback_do_the_pages_get_a_password(tmp_path, monkeypatch):
    async with open_environment(tmp_path) as environment:
        assert load_config(environment.config).password is None
    monkeypatch.setattr("ipaddress.IPv4Address.is_loopback", False)
    async with open_environment(tmp_path) as environment:
        assert environment.password
        assert load_config(environment.config).password == environment.password
