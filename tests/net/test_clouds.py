"""The real botocore and google-auth, with credentials and endpoints of our own on loopback."""

import asyncio
import base64
import hashlib
import hmac
import json
import logging
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, quote

import pytest
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from pydantic import ValidationError

from monitor.model.answer import Answer, Outcome
from monitor.net.client import HttpClient
from monitor.net.errors import RequestError
from monitor.net.settings import HttpSettings
from tests.support.clouds import refuse_other_hosts
from tests.support.processes import eventually
from tests.support.retrieving import answer, answers, plain, retriever, serving, status

AWS = {"aws": {"region": "eu-west-1", "service": "aoss"}}
SECRET = "private/SecretKey+0123456789abcdefghijkl"


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    refuse_other_hosts(monkeypatch)


def client_with(auth, **settings):
    return HttpClient(HttpSettings(auth=auth, retries=0, **settings))


def test_the_programs_that_tests_start_are_kept_from_metadata_servers():
    code = "import os; print(*map(os.getenv, ['AWS_EC2_METADATA_DISABLED', 'GCE_METADATA_IP']))"
    assert subprocess.check_output([sys.executable, "-c", code]).startswith(b"true 127.0.0.1:")


def signer(seen, secret=SECRET):
    """The key's id and scope, if the signature is right. Written from AWS's description of it."""
    pattern = r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
    key_id, scope, names, signature = re.fullmatch(pattern, seen.headers["Authorization"]).groups()
    must_sign = {name for name in map(str.lower, seen.headers) if name.startswith("x-amz-")}
    assert {"host", *must_sign} <= set(names.split(";"))
    payload = hashlib.sha256(seen.body).hexdigest()
    assert seen.headers["X-Amz-Content-Sha256"] == payload
    pairs = sorted((quote(name, ""), quote(value, "")) for name, value in seen.query.items())
    canonical = [
        *(seen.method, quote(seen.rel_url.raw_path), "&".join(map("=".join, pairs))),
        *(f"{name}:{seen.headers[name]}" for name in names.split(";")),
        *("", names, payload),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    to_sign = "\n".join(["AWS4-HMAC-SHA256", seen.headers["X-Amz-Date"], scope, digest])
    for part in (*scope.split("/"), to_sign):
        key = hmac.digest(key, part.encode(), "sha256")
    assert key.hex() == signature
    return key_id, scope.partition("/")[2]


@pytest.fixture
def aws_keys(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "KEYONE")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("AWS_SESSION_TOKEN", "private-session")


@pytest.mark.usefixtures("aws_keys")
@pytest.mark.parametrize("query", ["plain", "a b+c/d,e*~&f=ü%20"])
async def test_aws_signs_the_path_the_parameters_and_a_redirect(query):
    moved = status(307, Location="/new/a,b*?z=2&z=1&a=x,y")
    async with serving(moved, ["d"]) as service:
        settings = plain(service.url + "/{{query}}", auth=AWS, body={"q": "{{query}}"})
        assert await answer(settings, query) == Answer(("d",))
    assert list(map(signer, service.seen)) == [("KEYONE", "eu-west-1/aoss/aws4_request")] * 2
    assert service.seen[0].headers["X-Amz-Security-Token"] == "private-session"


def serverless(*ids):
    """With `filter_path`, an empty list of hits is left out."""
    hits = {"hits": {"hits": [{"_id": key} for key in ids]}} if ids else {}
    shards = {"total": 0, "successful": 0, "skipped": 0, "failed": 0}
    return {"took": 3, "timed_out": False, "_shards": shards, **hits}


@pytest.mark.usefixtures("aws_keys")
@pytest.mark.parametrize(("index", "auth"), [("docs", AWS), ("docs-*", AWS), ("docs", None)])
async def test_opensearch_serverless_counts_no_shards_yet_answers(index, auth):
    async with serving({"responses": [serverless("a"), serverless()]}) as service:
        body = {"query": {"match": {"text": "{{query}}"}}}
        settings = retriever("opensearch", url=service.url, index=index, body=body, auth=auth)
        assert await answers(settings, ["p", "q"]) == {"p": Answer(("a",)), "q": Answer()}
    assert auth is None or signer(service.seen[0])


async def test_a_service_in_front_of_serverless_is_scored_when_it_has_hits():
    async with serving(serverless("a"), serverless() | {"hits": {"hits": []}}) as service:
        settings = plain(service.url, hits="hits.hits", id="_id")
        assert await answer(settings) == Answer(("a",))
        assert (await answer(settings)).reason == "no index matches"


def role(key_id, minutes):
    expiry = (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()
    keys = {"AccessKeyId": key_id, "SecretAccessKey": SECRET, "Token": f"private-{key_id}"}
    return keys | {"Expiration": expiry}


async def test_a_containers_role_is_renewed_before_it_expires(monkeypatch):
    # The issuer runs on this loop, so a call that blocked the loop would never be answered.
    expiring = role("OLD", 2)
    async with serving(expiring, expiring, role("NEW", 60)) as issuer, serving(b"") as service:
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", issuer.url)
        async with client_with(AWS) as client:
            await client.request("GET", service.url)
            await asyncio.gather(*(client.request("GET", service.url) for _ in range(5)))
    assert [signer(seen)[0] for seen in service.seen] == ["OLD", *["NEW"] * 5]
    assert len(issuer.seen) == 3


async def test_a_rewritten_credentials_file_is_read_after_a_refusal(tmp_path, monkeypatch):
    def write(key_id):
        keys = f"aws_access_key_id = {key_id}\naws_secret_access_key = {SECRET}\n"
        (tmp_path / "credentials").write_text(f"[search]\n{keys}")

    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    auth = {"aws": AWS["aws"] | {"profile": "search"}}
    async with serving(b"", status(403), b"") as service, client_with(auth) as client:
        for key_id in ("OLD", "NEW"):
            write(key_id)
            await client.request("GET", service.url)
    assert [signer(seen)[0] for seen in service.seen] == ["OLD", "OLD", "NEW"]


@pytest.mark.usefixtures("aws_keys")
async def test_aws_keys_stay_out_of_reasons_and_logs(caplog):
    caplog.set_level(logging.DEBUG)
    async with serving(status(403, f"bad token private-session for {SECRET}")) as service:
        got = await answer(plain(service.url, auth=AWS))
    assert (got.reason, len(service.seen)) == ("HTTP 403 Forbidden: bad token *** for ***", 1)
    assert "private" not in caplog.text


@pytest.fixture
def credential_program(tmp_path, monkeypatch):
    def use(script):
        (tmp_path / "keys.sh").write_text(f"cd {tmp_path}\n{script}\n")
        (tmp_path / "config").write_text(f"[default]\ncredential_process = sh {tmp_path}/keys.sh\n")
        monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))

    return use


async def test_a_key_in_a_librarys_error_is_hidden(credential_program):
    credential_program(f"echo vault is sealed, last key {SECRET} >&2; exit 1")
    async with serving([]) as service:
        got = await answer(plain(service.url, auth=AWS, retries=0))
    assert re.fullmatch(r"AWS credentials: .*vault is sealed, last key \*\*\*", got.reason)


async def test_credentials_that_hang_time_out_and_are_asked_for_once(credential_program, tmp_path):
    credential_program("echo >> calls; while [ ! -e done ]; do sleep 0.1; done")
    try:
        async with serving(b"") as service, client_with(AWS, timeout="50ms") as client:
            for _ in range(3):
                with pytest.raises(RequestError, match="AWS credentials: none came within 50ms"):
                    await client.request("GET", service.url)
                assert await eventually((tmp_path / "calls").read_text) == "\n"
    finally:
        (tmp_path / "done").touch()


@pytest.mark.parametrize(
    ("auth", "reason"),
    [
        (AWS, "AWS credentials: none were found; set AWS_PROFILE"),
        ({"google": {}}, "Google credentials: Your default credentials were not found"),
    ],
)
async def test_without_credentials_nothing_is_sent(auth, reason):
    async with serving([]) as service:
        got = await answer(plain(service.url, auth=auth, retries=0))
    assert (got.outcome, service.seen) == (Outcome.FAILED, [])
    assert got.reason.startswith(reason)


@pytest.mark.parametrize(("auth", "extra"), [(AWS, "aws"), ({"google": {}}, "google")])
def test_a_missing_extra_is_named_when_the_config_is_read(auth, extra, monkeypatch):
    for module in ("botocore", "google"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValidationError, match=rf"with the extra \[{extra}\]"):
        HttpSettings(auth=auth)


@pytest.fixture
def service_account(tmp_path, monkeypatch):
    def use(issuer):
        key = rsa.generate_private_key(65537, 2048)
        pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        account = {
            "type": "service_account",
            "project_id": "shop",
            "client_email": "monitor@shop.test",
            "private_key": pem.decode(),
            "token_uri": issuer.url,
        }
        (tmp_path / "account.json").write_text(json.dumps(account))
        monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "billing")
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))

    return use


def claims(seen):
    (assertion,) = parse_qs(seen.body.decode())["assertion"]
    return json.loads(base64.urlsafe_b64decode(assertion.split(".")[1] + "=="))


def grant(token, lifetime=3600):
    return {"access_token": token, "expires_in": lifetime}


async def test_a_google_token_is_shared_and_renewed_when_it_expires_or_is_refused(service_account):
    def all_but_two(seen):
        return web.Response(status=401 if seen.headers["Authorization"] == "Bearer two" else 200)

    async with (
        serving(grant("one", 0), grant("two"), grant("three")) as issuer,
        serving(all_but_two) as service,
        client_with({"google": {}}) as client,
    ):
        service_account(issuer)
        await client.request("GET", service.url)
        await client.request("GET", service.url)
        await asyncio.gather(*(client.request("GET", service.url) for _ in range(3)))
    tokens = [seen.headers["Authorization"].removeprefix("Bearer ") for seen in service.seen]
    assert (tokens, len(issuer.seen)) == (["one", "two", *["three"] * 4], 3)
    assert claims(issuer.seen[0])["scope"] == "https://www.googleapis.com/auth/cloud-platform"
    assert service.seen[0].headers["X-Goog-User-Project"] == "billing"


async def test_an_audience_gets_an_id_token(service_account):
    parts = (b'{"alg":"RS256"}', b'{"exp":4102444800}', b"signature")
    token = b".".join(map(base64.urlsafe_b64encode, parts)).decode()
    async with serving({"id_token": token}) as issuer, serving(["a"]) as service:
        service_account(issuer)
        auth = {"google": {"audience": "https://search.test"}}
        assert await answer(plain(service.url, auth=auth)) == Answer(("a",))
    assert claims(issuer.seen[0])["target_audience"] == "https://search.test"
    assert service.seen[0].headers["Authorization"] == f"Bearer {token}"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (grant("private-token"), "the reply reports an error: bad ***"),
        ({"id_token": "private-token"}, "Google credentials: No access token in response."),
        (
            status(400, '{"error": "invalid_grant", "error_description": "account not found"}'),
            "Google credentials: invalid_grant: account not found",
        ),
    ],
)
async def test_google_tokens_stay_out_of_reasons_and_logs(service_account, caplog, reply, reason):
    caplog.set_level(logging.DEBUG)
    async with serving(reply) as issuer, serving({"error": "bad private-token"}) as service:
        service_account(issuer)
        assert (await answer(plain(service.url, auth={"google": {}}, retries=0))).reason == reason
    assert "private" not in caplog.text
