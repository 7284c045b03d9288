import asyncio
import gzip
import ssl
import tracemalloc
from datetime import UTC, datetime

import pytest
import trustme
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from pydantic import TypeAdapter, ValidationError

from monitor.net.client import HttpClient
from monitor.net.errors import RequestError, parse_retry_after
from monitor.net.routes import proxy_for
from monitor.net.settings import HttpSettings, Url
from tests.support.processes import free_port
from tests.support.retrieving import serving, status


async def call(url, settings=None, method="GET", **request):
    async with HttpClient(HttpSettings(**{"retries": 0, **(settings or {})})) as client:
        return await client.request(method, url, **request)


async def failure(*arguments, **request):
    with pytest.raises(RequestError) as caught:
        await call(*arguments, **request)
    return caught.value


async def test_a_request_carries_json_parameters_and_our_name():
    async with serving(b"fine") as service:
        reply = await call(f"{service.url}/a?x=1", None, "POST", params={"y": "a&b"}, json={"n": 1})
    (seen,) = service.seen
    assert (reply, dict(seen.query), seen.json) == (b"fine", {"x": "1", "y": "a&b"}, {"n": 1})
    assert seen.content_type == "application/json"
    assert seen.headers["User-Agent"].startswith("retrieval-monitor/")


async def test_the_users_header_replaces_ours_in_any_letter_case():
    async with serving(b"") as service:
        await call(service.url, {"headers": {"user-agent": "probe\n"}})
    assert service.seen[0].headers.getall("User-Agent") == ["probe"]


@pytest.mark.parametrize(("code", "attempts"), [(400, 1), (404, 1), (408, 2), (429, 2), (503, 2)])
async def test_only_a_passing_fault_is_retried(code, attempts):
    async with serving(status(code)) as service:
        error = await failure(service.url, {"retries": 1})
    assert (error.status, len(service.seen)) == (code, attempts)


async def test_a_retry_can_succeed():
    async with serving(status(500), status(502), b"fine") as service:
        assert await call(service.url, {"retries": 2}) == b"fine"


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("7", 7),
        ("0.5", 0.5),
        ("Fri, 01 Jan 2027 00:01:00 GMT", 60),
        ("Thu, 31 Dec 2026 00:00:00 GMT", 0),
        *((junk, None) for junk in ("", "soon", "-1", "nan", "inf")),
    ],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert parse_retry_after(header, datetime(2027, 1, 1, tzinfo=UTC)) == seconds


async def test_a_refused_connection_names_the_server_but_not_the_path():
    port = free_port()
    error = await failure(f"http://127.0.0.1:{port}/hooks/private?key=private")
    assert str(error) == f"cannot connect to 127.0.0.1:{port}: connection refused"
    assert error.retryable


async def test_the_timeout_covers_a_reply_that_trickles():
    async def trickle(seen):
        response = web.StreamResponse()
        await response.prepare(seen.request)
        while True:
            await response.write(b" ")
            await asyncio.sleep(0.01)

    async with serving(trickle) as service:
        error = await failure(service.url, {"timeout": "200ms"})
    assert str(error) == "no answer within 200ms"


async def test_a_reply_that_is_cut_short_is_a_failure():
    async def cut(seen):
        response = web.StreamResponse(headers={"Content-Length": "100"})
        await response.prepare(seen.request)
        await response.write(b"[1]")
        seen.transport.close()
        return response

    async with serving(cut) as service:
        assert "cut short" in str(await failure(service.url))


async def test_the_reply_cap_is_exact():
    async with serving(b"x" * 1024, b"x" * 1025) as service:
        assert len(await call(service.url, {"max_reply": "1KiB"})) == 1024
        assert "max_reply" in str(await failure(service.url, {"max_reply": "1KiB"}))


async def test_the_reply_cap_holds_after_decompression_without_filling_memory():
    packed = gzip.compress(bytes(64 * 2**20), 1)
    async with serving(web.Response(body=packed, headers={"Content-Encoding": "gzip"})) as service:
        tracemalloc.start()
        error = await failure(service.url, {"max_reply": "1MiB"})
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert "max_reply" in str(error)
    assert peak < 16 * 2**20


@pytest.mark.parametrize("code", [301, 302, 303, 307, 308])
async def test_nothing_follows_a_redirect_to_another_origin(code):
    async with serving(b"") as other, serving(status(code, Location=f"{other.url}/x?k=v")) as first:
        error = await failure(first.url, {"headers": {"X-Key": "private"}}, "POST", json={})
    assert other.seen == []
    assert f"another origin, {other.url};" in str(error)


@pytest.mark.parametrize("code", [301, 302, 307, 308])
async def test_a_redirect_within_the_origin_keeps_method_body_and_credentials(code):
    async with serving(status(code, Location="/moved"), b"fine") as service:
        url = service.url.replace("//", "//user:password@")
        assert await call(url, None, "POST", json={"q": 1}) == b"fine"
    first, moved = service.seen
    assert (moved.path, moved.method, moved.json) == ("/moved", "POST", {"q": 1})
    assert moved.headers["Authorization"] == first.headers["Authorization"]


async def test_a_redirect_loop_ends():
    async with serving(status(307, Location="/")) as service:
        assert str(await failure(service.url)) == "too many redirects"


@pytest.mark.parametrize(
    "echo",
    [
        lambda seen: seen.raw_path,
        lambda seen: seen.path,
        lambda seen: seen.query["api_key"],
        lambda seen: seen.headers["X-Custom"],
        lambda seen: seen.headers["Authorization"].split()[1],
        lambda seen: seen.json["routing_key"],
        lambda seen: "." * 185 + seen.headers["X-Custom"],
    ],
)
async def test_an_echoed_credential_stays_out_of_the_error(echo):
    headers = {"X-Custom": "private-header-value", "Authorization": "Bearer private-token"}
    async with serving(lambda seen: web.Response(status=400, text=f"bad {echo(seen)}")) as service:
        url = f"{service.url}/hooks/private-path?api_key=private/query"
        error = await failure(
            url, {"headers": headers}, "POST", json={"routing_key": "private-key"}
        )
    assert "***" in str(error)
    assert "priv" not in str(error)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('{"error": {"message": "no index"}, "request_id": "r-1"}', ": no index"),
        ('{"detail": [{"msg": "field required"}]}', ": field required"),
        ("<html>Ray ID 81</html>", ""),
        ("bad gateway", ""),
        ("a\x00b\r\n\x1b[31mc", ": a b [31mc"),
    ],
)
async def test_an_error_reply_is_cut_down_to_its_sentence(body, message):
    async with serving(status(502, body)) as service:
        assert str(await failure(service.url)) == f"HTTP 502 Bad Gateway{message}"


def server_context(authority, *, clients=None):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    if clients:
        clients.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


async def test_a_private_authority_is_trusted_only_when_named(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    async with serving(b"fine", ssl_context=server_context(authority)) as service:
        assert "is not trusted" in str(await failure(service.url))
        assert await call(service.url, {"tls": {"ca": tmp_path / "ca.pem"}}) == b"fine"
        assert await call(service.url, {"tls": {"verify": False}}) == b"fine"


def authority_without_key_usage():
    """As Elasticsearch 8.16 generates it."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "HTTP CA")])
    years = (datetime(2020, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *years)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    plain_key = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return trustme.CA.from_pem(certificate.public_bytes(Encoding.PEM), plain_key)


async def test_an_authority_without_key_usage_is_trusted(tmp_path):
    authority = authority_without_key_usage()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    async with serving(b"fine", ssl_context=server_context(authority)) as service:
        assert await call(service.url, {"tls": {"ca": tmp_path / "ca.pem"}}) == b"fine"


async def test_a_renewed_client_certificate_is_used_without_a_restart(tmp_path):
    authority, cert = trustme.CA(), tmp_path / "client.pem"
    settings = HttpSettings(retries=0, tls={"verify": False, "cert": cert})
    context = server_context(authority, clients=authority)
    async with serving(b"fine", ssl_context=context) as service, HttpClient(settings) as client:
        with pytest.raises(RequestError, match=r"cannot read .*client\.pem"):
            await client.request("GET", service.url)
        trustme.CA().issue_cert("me").private_key_and_cert_chain_pem.write_to_path(cert)
        with pytest.raises(RequestError):
            await client.request("GET", service.url)
        authority.issue_cert("me").private_key_and_cert_chain_pem.write_to_path(cert)
        assert await client.request("GET", service.url) == b"fine"


@pytest.mark.parametrize(
    ("host", "port", "is_direct"),
    [
        ("outside.test", 443, False),
        ("search.inside.test", 443, True),
        *((host, 443, True) for host in ("localhost", "127.0.0.2", "::1")),
        ("10.200.0.7", 9200, True),
        ("11.0.0.1", 9200, False),
        ("fd12::7", 443, True),
        ("2001:db8::1", 443, True),
        ("2001:db8::2", 443, False),
        ("2001:db8::2", 8983, True),
        ("solr.test", 8983, True),
        ("a.solr.test", 8983, True),
        ("solr.test", 443, False),
    ],
)
def test_a_proxy_is_used_except_for_loopback_and_no_proxy(monkeypatch, host, port, is_direct):
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    ranges = "10.0.0.0/8, fd00::/8,2001:db8::1,[2001:db8::2]:8983"
    monkeypatch.setenv("no_proxy", f".inside.test, {ranges}, solr.test:8983")
    assert proxy_for("https", host, port) == (None if is_direct else "http://proxy.test:3128")


@pytest.mark.parametrize("url", ["host:80", "ftp://host", "http://", "http://h:port", "http://a b"])
def test_a_bad_url_is_refused(url):
    with pytest.raises(ValidationError, match="write a URL"):
        TypeAdapter(Url).validate_python(url)


@pytest.mark.parametrize("headers", [{"X-A": "one\ntwo"}, {"X A": "one"}])
def test_a_header_that_cannot_be_sent_is_refused(headers):
    with pytest.raises(ValidationError, match="a header's"):
        HttpSettings(headers=headers)
