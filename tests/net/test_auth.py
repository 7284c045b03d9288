import asyncio
from urllib.parse import parse_qs

import pytest
from aiohttp import web
from pydantic import ValidationError

from monitor.net.client import HttpClient
from monitor.net.errors import RequestError
from monitor.net.settings import HttpSettings
from tests.support.retrieving import serving, status


def client_with(headers=None, **auth):
    return HttpClient(HttpSettings(auth=auth, retries=0, headers=headers or {}))


def oauth(issuer, **more):
    return client_with(token_url=issuer.url, client_id="me", client_secret="private-secret", **more)


def grant(token, lifetime=3600):
    return {"access_token": token, "token_type": "Bearer", "expires_in": lifetime}


def sent(service, header="Authorization"):
    return [seen.headers[header] for seen in service.seen]


async def test_basic_authentication_follows_the_example_in_its_standard():
    async with serving(b"") as service, client_with(username="test", password="123£") as client:
        await client.request("GET", service.url)
    assert sent(service) == ["Basic dGVzdDoxMjPCow=="]


async def test_a_token_file_may_rotate(tmp_path):
    file = tmp_path / "token"
    async with serving(b"") as service, client_with(token_file=file) as client:
        with pytest.raises(RequestError, match="cannot read"):
            await client.request("GET", service.url)
        for token in ("one\n", "\ufefftwo\r\n"):
            file.write_text(token)
            await client.request("GET", service.url)
    assert sent(service) == ["Bearer one", "Bearer two"]


async def test_a_token_file_may_fill_another_header_and_is_not_echoed(tmp_path):
    (file := tmp_path / "token").write_text("private-token")
    refusal = status(403, "bad key private-token")
    async with (
        serving(refusal) as service,
        client_with(token_file=file, header="api-key") as client,
    ):
        with pytest.raises(RequestError, match=r"bad key \*\*\*$"):
            await client.request("GET", service.url)
    assert sent(service, "api-key") == ["private-token"]


async def test_one_oauth_token_serves_concurrent_requests():
    async with (
        serving(grant("one")) as issuer,
        serving(b"") as service,
        oauth(issuer, scope="read", params={"audience": "a"}, headers={"X-Key": "k"}) as client,
    ):
        await asyncio.gather(*(client.request("GET", service.url) for _ in range(5)))
    (asked,) = issuer.seen
    form = {"grant_type": ["client_credentials"], "scope": ["read"], "audience": ["a"]}
    assert parse_qs(asked.body.decode()) == form
    assert asked.headers["Authorization"] == "Basic bWU6cHJpdmF0ZS1zZWNyZXQ="
    assert "X-Key" not in asked.headers
    assert sent(service) == ["Bearer one"] * 5


async def test_an_expired_token_is_renewed():
    async with (
        serving(grant("one", "1e-9"), grant("two")) as issuer,
        serving(b"") as service,
        oauth(issuer, client_auth="body") as client,
    ):
        for _ in range(3):
            await client.request("GET", service.url)
    assert sent(service) == ["Bearer one", "Bearer two", "Bearer two"]
    assert b"client_secret=private-secret" in issuer.seen[0].body


async def test_a_revoked_token_is_replaced_once_for_all_requests():
    def only_two(seen):
        return web.Response(status=200 if seen.headers["Authorization"] == "Bearer two" else 401)

    async with (
        serving(grant("one"), grant("two")) as issuer,
        serving(only_two) as service,
        oauth(issuer) as client,
    ):
        await asyncio.gather(*(client.request("GET", service.url) for _ in range(5)))
    assert len(issuer.seen) == 2


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (status(401, '{"error_description": "bad private-secret"}'), r"HTTP 401 .*: bad \*\*\*"),
        ({"token": "x"}, "the reply holds no `access_token`"),
    ],
)
async def test_a_refusing_issuer_is_named_and_not_asked_for_each_request(reply, message):
    async with serving(reply) as issuer, serving(b"") as service, oauth(issuer) as client:
        for _ in range(3):
            with pytest.raises(RequestError, match=f"OAuth2 token: {message}"):
                await client.request("GET", service.url)
    assert (len(issuer.seen), service.seen) == (1, [])


@pytest.mark.parametrize(
    "auth", [{}, {"username": "a"}, {"username": "a", "password": "b", "token_file": "c"}]
)
def test_half_or_mixed_ways_to_authenticate_are_refused(auth):
    with pytest.raises(ValidationError, match="give either"):
        HttpSettings(auth=auth)
