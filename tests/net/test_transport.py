"""What goes over the wire, and what becomes of connections and of broken replies."""

import asyncio
import gzip
import os
import random
import re
import shutil
import socket
import subprocess
import threading
import zlib
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import pytest
import trustme
from aiohttp import web

from monitor.net import routes
from monitor.net.client import HttpClient, Request
from monitor.net.errors import RequestError
from monitor.net.settings import HttpSettings
from tests.net.test_client import call, failure, server_context
from tests.support.processes import free_port
from tests.support.retrieving import serving, status

FINE = b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nfine"


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    routes._load_tls.cache_clear()  # it has read SSL_CERT_FILE
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@asynccontextmanager
async def listening(handle, context=None):
    """Gives the address of a plain server. It drops each connection when `handle` returns."""

    async def serve(reader, writer):
        try:
            await handle(reader, writer)
            await writer.drain()
        finally:
            writer.transport.abort()

    async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=context) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"


def sending(reply, seen=None):
    async def handle(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        if seen is not None:
            seen.append(head.decode())
        writer.write(reply)

    return handle


def client_ports(service):
    return {seen.request.transport.get_extra_info("peername")[1] for seen in service.seen}


async def test_a_shared_connection_carries_nothing_over_to_the_next_request():
    cookie = status(200, Set_Cookie="session=private")
    secret = HttpSettings(headers={"X-Key": "private"})
    async with serving(cookie) as service, HttpClient(secret) as first:
        await first.request("POST", service.url.replace("//", "//user:private@"), json="private")
        for method in ("GET", "DELETE", "POST", "GET"):
            await call(service.url, None, method)
        assert len(client_ports(service)) == 1
    later = service.seen[1:]
    assert [seen.method for seen in later] == ["GET", "DELETE", "POST", "GET"]
    assert not any(seen.body for seen in later)
    usual = {"Host", "User-Agent", "Accept", "Accept-Encoding", "Content-Length", "Content-Type"}
    assert all(set(seen.headers) <= usual for seen in later)


@pytest.mark.parametrize("method", ["GET", "POST", "PUT"])
async def test_a_large_body_is_sent_whole_and_at_once(method):
    body = b"\x00\xff" * 500_000
    async with serving(b"") as service, HttpClient(HttpSettings()) as client:
        await client.request(method, service.url, body=body)
        await client.request("GET", service.url)
    assert [(seen.method, seen.body) for seen in service.seen] == [(method, body), ("GET", b"")]
    assert "Expect" not in service.seen[0].headers


async def test_a_header_may_be_empty_or_in_any_script():
    async with serving(b"") as service:
        await call(service.url, headers={"X-Empty": "", "X-Query": "検索; a: b"})
    assert [service.seen[0].headers[name] for name in ("X-Empty", "X-Query")] == ["", "検索; a: b"]


@pytest.mark.parametrize("text", ["a\r\nX-Admin: 1", "a\nb", "a\x00b", "\r\n"])
async def test_a_header_with_a_line_break_is_not_sent(text):
    async with serving(b"") as service:
        error = await failure(service.url, headers={"X-Query": text})
    assert ("invalid URL or header" in str(error), service.seen) == (True, [])


async def test_two_sets_of_credentials_are_refused():
    async with serving(b"") as service:
        url = service.url.replace("//", "//user:password@")
        error = await failure(url, {"headers": {"authorization": "Bearer token"}})
    assert "two sets of credentials" in str(error)


async def test_only_http_is_spoken(tmp_path):
    (tmp_path / "file").write_text("private")
    assert "priv" not in str(await failure((tmp_path / "file").as_uri()))
    async with serving(status(302, Location=(tmp_path / "file").as_uri())) as service:
        assert "another origin" in str(await failure(service.url))


PACKERS = [
    ("gzip", gzip.compress),
    ("GZIP", lambda body: gzip.compress(body[:2]) + gzip.compress(body[2:])),
    ("deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-zlib.MAX_WBITS)),
]


def encoded(name, body):
    return web.Response(body=body, headers={"Content-Encoding": name})


@pytest.mark.parametrize(("name", "pack"), PACKERS)
async def test_a_compressed_reply_is_unpacked_if_it_is_within_the_limit(name, pack):
    body = b"fine" * 256
    replies = pack(body), pack(body + b"!")
    async with serving(*(encoded(name, reply) for reply in replies)) as one:
        assert await call(one.url, {"max_reply": "1KiB"}) == body
        assert "max_reply" in str(await failure(one.url, {"max_reply": "1KiB"}))
    assert name.lower() in one.seen[0].headers["Accept-Encoding"]


@pytest.mark.parametrize("name", ["UTF-8", "aws-chunked", "identity"])
async def test_an_encoding_that_is_no_compression_is_ignored(name):
    async with serving(encoded(name, b"fine")) as service:
        assert await call(service.url) == b"fine"


async def test_the_host_header_leaves_out_a_names_final_dot(names):
    names.known.add("search.test.")
    async with serving(b"fine") as service:
        url = service.url.replace("127.0.0.1", "search.test.")
        await call(url)
        await call(url, {"headers": {"host": "own.test"}})
    assert re.fullmatch(r"search\.test:\d+", service.seen[0].headers["Host"])
    assert service.seen[1].headers["Host"] == "own.test"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "SERVER closed the connection"),
        (b"private words\r\n\r\n", "SERVER did not answer in valid HTTP"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: private\r\n\r\n", "SERVER did not answer in valid"),
        (b"HTTP/1.1 200 OK\r\nServer: a\r\nContent-Le", "SERVER closed the connection"),
        (b"HTTP/1.1 200 OK\r\nServer: a\r\n", "SERVER closed the connection"),
        (
            b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 99\r\n\r\n"
            + gzip.compress(b"fine", mtime=0)[:-3],
            "the reply was cut short",
        ),
        (FINE[:-1], "the reply was cut short"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n", "the reply was cut"),
        (b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nplain", "the reply was cut short or"),
    ],
)
@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_broken_reply_is_a_passing_fault_in_our_words(scheme, reply, message):
    context = server_context(trustme.CA()) if scheme == "https" else None
    async with listening(sending(reply), context) as server:
        error = await failure(f"{scheme}://{server}/private", {"tls": {"verify": False}})
    assert str(error).startswith(message.replace("SERVER", server))
    assert error.retryable


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_reply_may_end_with_its_connection(scheme):
    context = server_context(trustme.CA()) if scheme == "https" else None
    async with listening(sending(b"HTTP/1.0 200 OK\r\n\r\nfine"), context) as server:
        assert await call(f"{scheme}://{server}", {"tls": {"verify": False}}) == b"fine"


async def test_a_get_is_sent_again_if_its_connection_closes_as_it_is_reused():
    async def answer_once(reader, writer):
        await sending(FINE)(reader, writer)
        await reader.read(1)

    async with listening(answer_once) as server, HttpClient(HttpSettings(retries=0)) as client:
        for _ in range(3):
            assert await client.request("GET", f"http://{server}") == b"fine"


async def test_a_post_is_sent_once_without_retries_however_many_connections_are_idle():
    everyone, posts = asyncio.Barrier(5), []

    async def answer_then_drop(reader, writer):
        await everyone.wait()
        await sending(FINE)(reader, writer)
        if head := await reader.read(1000):
            posts.append(head)

    async with listening(answer_then_drop) as server, HttpClient(HttpSettings(retries=0)) as client:
        url = f"http://{server}"
        await asyncio.gather(*(client.request("GET", url) for _ in range(everyone.parties)))
        with pytest.raises(RequestError, match="closed the connection"):
            await client.request("POST", url)
    assert len(posts) == 1


async def test_cancelling_a_request_closes_its_connection_and_no_other():
    asked, closed = asyncio.Event(), asyncio.Event()

    async def hang(reader, _):
        asked.set()
        await reader.read()
        closed.set()

    async with listening(hang) as server, serving(b"fine") as service:
        async with HttpClient(HttpSettings()) as client:
            await client.request("GET", service.url)
            request = asyncio.create_task(client.request("GET", f"http://{server}"))
            await asked.wait()
            request.cancel()
            await closed.wait()
            assert await client.request("GET", service.url) == b"fine"
            assert len(client_ports(service)) == 1
        assert request.cancelled()


async def test_a_stream_can_be_left_before_its_end_and_its_connection_closes():
    closed = asyncio.Event()

    async def endless(reader, writer):
        await sending(b"HTTP/1.1 200 OK\r\n\r\nsources\n")(reader, writer)
        await reader.read()
        closed.set()

    async with listening(endless) as server, HttpClient(HttpSettings()) as client:
        request = Request("GET", f"http://{server}", client.headers({}))
        response = await client.send(request, until=lambda piece: piece.endswith(b"\n"))
        await closed.wait()
    assert response.body == b"sources\n"


async def test_many_requests_are_under_way_at_once():
    everyone = asyncio.Barrier(120)

    async def together(_):
        await everyone.wait()
        return b"fine"

    async with serving(together) as service:
        replies = await asyncio.gather(*(call(service.url) for _ in range(everyone.parties)))
    assert set(replies) == {b"fine"}


@pytest.fixture
def names(monkeypatch):
    """The names that were looked up. Those in `known` are loopback's, and `hung` hangs."""
    real, the_end = socket.getaddrinfo, threading.Event()

    def look_up(host, *arguments, **options):
        found.asked.append(host)
        if host == "hung.test":
            the_end.wait()
        if host not in found.known:
            raise socket.gaierror
        return [entry for one in ("::1", "127.0.0.1") for entry in real(one, *arguments, **options)]

    found = SimpleNamespace(asked=[], known={"search.test"}, release=the_end.set)
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    yield found
    the_end.set()


async def test_a_name_is_looked_up_once_for_many_connections(names):
    async with listening(sending(FINE)) as server, HttpClient(HttpSettings(retries=0)) as client:
        url = f"http://{server}".replace("127.0.0.1", "search.test")
        for _ in range(2):
            replies = await asyncio.gather(*(client.request("GET", url) for _ in range(4)))
            assert set(replies) == {b"fine"}
        await client.request("GET", f"http://{server}")
    assert names.asked == ["search.test"]


async def test_a_name_that_is_not_found_is_looked_up_again(names):
    async with serving(b"fine") as service, HttpClient(HttpSettings(retries=0)) as client:
        url = service.url.replace("127.0.0.1", "new.test")
        with pytest.raises(RequestError, match=r"to new\.test:\d+: the name was not found$"):
            await client.request("POST", url, json=1)
        names.known.add("new.test")
        assert await client.request("POST", url, json=2) == b"fine"
    assert [seen.json for seen in service.seen] == [2]


async def test_a_name_that_hangs_holds_up_no_other(names):
    async with serving(b"fine") as service, HttpClient(HttpSettings()):
        hung = (failure("http://hung.test", {"timeout": "50ms"}) for _ in range(40))
        assert set(map(str, await asyncio.gather(*hung))) == {"no answer within 50ms"}
        assert await call(service.url.replace("127.0.0.1", "search.test")) == b"fine"
    names.release()


async def test_tls_to_a_plain_port_says_so():
    async def plain(reader, writer):
        await reader.read(1)
        writer.write(FINE)

    async with listening(plain) as server:
        error = await failure(f"https://{server}")
    assert str(error) == f"cannot connect to {server}: TLS failed (WRONG_VERSION_NUMBER)"


async def test_a_certificate_is_checked_for_its_authority_and_its_host(tmp_path, monkeypatch):
    authority, ca, other = trustme.CA(), tmp_path / "ca.pem", tmp_path / "other.pem"
    authority.cert_pem.write_to_path(ca)
    trustme.CA().cert_pem.write_to_path(other)
    monkeypatch.setenv("SSL_CERT_FILE", str(ca))
    context = server_context(authority)
    async with serving(b"fine", ssl_context=context) as service, HttpClient(HttpSettings()) as one:
        assert await one.request("GET", service.url) == b"fine"
        error = await failure(service.url, {"tls": {"ca": other}})
        assert "is not trusted (unable to get local issuer certificate)" in str(error)
        error = await failure(service.url.replace("127.0.0.1", "localhost"))
        assert "is not trusted (Hostname mismatch" in str(error)
        assert not error.retryable


async def test_an_unchecked_connection_is_not_shared_with_a_client_that_checks():
    context, careless = server_context(trustme.CA()), HttpSettings(tls={"verify": False})
    async with serving(b"", ssl_context=context) as service, HttpClient(careless) as client:
        await client.request("GET", service.url)
        assert "is not trusted" in str(await failure(service.url))


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
async def test_the_systems_folder_of_certificates_counts_unless_a_ca_is_set(tmp_path, monkeypatch):
    authority, folder = trustme.CA(), tmp_path / "certs"
    folder.mkdir()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    await asyncio.to_thread(subprocess.run, ["openssl", "rehash", folder], check=True)
    monkeypatch.setenv("SSL_CERT_DIR", str(folder))
    async with serving(b"fine", ssl_context=server_context(authority)) as service:
        assert await call(service.url) == b"fine"
        error = await failure(service.url, {"tls": {"ca": tmp_path / "other.pem"}})
    assert "is not trusted" in str(error)


async def test_a_renewed_authority_is_used_without_a_restart(tmp_path):
    authority, ca = trustme.CA(), tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(ca)
    settings, context = HttpSettings(tls={"ca": ca}), server_context(authority)
    async with serving(b"", ssl_context=context) as service, HttpClient(settings) as client:
        await client.request("GET", service.url)
        trustme.CA().cert_pem.write_to_path(ca)
        with pytest.raises(RequestError, match="is not trusted"):
            await client.request("GET", service.url)


@pytest.mark.parametrize("broken", ["ca", "cert", "key"])
async def test_a_tls_file_that_will_not_do_is_named_as_the_cause(tmp_path, broken):
    authority = trustme.CA()
    ours, files = authority.issue_cert("me"), {k: tmp_path / k for k in ("ca", "cert", "key")}
    authority.cert_pem.write_to_path(files["ca"])
    ours.cert_chain_pems[0].write_to_path(files["cert"])
    ours.private_key_pem.write_to_path(files["key"])
    context = server_context(authority, clients=authority)
    async with serving(b"fine", ssl_context=context) as service:
        assert await call(service.url, {"tls": files}) == b"fine"
        wrong = authority.issue_cert("other").private_key_pem.bytes()
        files[broken].write_bytes(wrong)
        error = await failure(service.url, {"tls": files})
    assert str(error) == "the `tls` files must be PEM, with a matching, plain key"


@pytest.mark.parametrize("form", ["http://user:p%40ss@{}", "user:p@ss@{}", "user:p%40ss@{}/ "])
async def test_a_proxy_gets_its_own_credentials_and_the_whole_url(monkeypatch, names, form):
    seen = []
    async with listening(sending(FINE, seen)) as proxy:
        monkeypatch.setenv("HTTP_PROXY", form.format(proxy.replace("127.0.0.1", "proxy.test")))
        names.known.add("proxy.test")
        assert await call("http://search.test/find?q=1") == b"fine"
    assert seen[0].startswith("GET http://search.test/find?q=1 HTTP/1.1")
    assert "Proxy-Authorization: Basic dXNlcjpwQHNz" in seen[0]


async def test_loopback_is_reached_directly_whatever_the_variables_say(monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    async with serving(b"fine") as service:
        assert await call(service.url) == b"fine"
    error = await failure("http://search.test")
    assert str(error) == "cannot connect to the proxy: connection refused"


async def test_a_tunnel_hides_the_request_from_the_proxy(monkeypatch):
    seen, context = [], server_context(trustme.CA())

    async def tunnel(reader, writer):
        await sending(b"HTTP/1.1 200 OK\r\nRetry-After: 9\r\n\r\n", seen)(reader, writer)
        await writer.start_tls(context)
        await sending(b"HTTP/1.1 429 Slow\r\nContent-Length: 0\r\n\r\n", seen)(reader, writer)

    async with listening(tunnel) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://user:password@{proxy}")
        settings = {"headers": {"X-Key": "private"}, "tls": {"verify": False}}
        error = await failure("https://search.test/private", settings)
    assert (error.status, error.retry_after) == (429, None)
    assert re.match("CONNECT search.test:443 .*Proxy-Authorization", seen[0], re.S)
    assert ("private" in seen[0], "Proxy" in seen[1]) == (False, False)


async def test_a_proxys_refusal_is_told_from_the_servers(monkeypatch):
    async with listening(sending(b"HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n")) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy)
        error = await failure("https://search.test")
    assert str(error) == "proxy: HTTP 407 Proxy Authentication Required"


@pytest.mark.parametrize("seed", range(3))
async def test_each_request_gets_its_own_reply_as_connections_come_and_go(seed):
    chance = random.Random(seed)

    async def echo(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            for left in reversed(range(chance.randint(1, 4))):
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1]
                last = b"" if left or chance.random() < 0.5 else b"Connection: close\r\n"
                head = b"HTTP/1.1 200 OK\r\n%sContent-Length: %d\r\n\r\n" % (last, len(path))
                writer.write(head + path)

    async def ask(number):
        request = asyncio.create_task(client.request("GET", f"http://{server}/{number}"))
        if chance.random() < 0.2:
            for _ in range(chance.randrange(6)):
                await asyncio.sleep(0)
            request.cancel()
            await asyncio.wait([request])
        else:
            assert await request == b"/%d" % number

    async def work():
        for number in numbers:
            await ask(number)

    numbers = iter(range(400))
    async with listening(echo) as server, HttpClient(HttpSettings(retries=0)) as client:
        await asyncio.gather(*(work() for _ in range(4)))
