"""What a command takes from its environment."""

import asyncio
import json
import os
import ssl

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from monitor.cli.output import Styled, print_table
from tests.support.commands import process


def write_config(folder, retriever):
    (folder / "j.json").write_text(json.dumps([{"query": "refund", "relevant": ["a"]}]))
    monitor = {"name": "m", "judgments": "j.json", "rules": ["mrr > 0.5"], "retriever": retriever}
    (folder / "m.yaml").write_text(json.dumps({"monitors": [monitor]}))
    return folder / "m.yaml"


def http(url, **keys):
    return {"type": "http", "url": url, "params": {"q": "{{query}}"}, "retries": 0, **keys}


@pytest.mark.parametrize("is_proxy", [False, True])
@pytest.mark.parametrize("is_trusted", [False, True])
async def test_the_systems_certificates_decide_whom_to_trust(tmp_path, is_proxy, is_trusted):
    async def answer(_):
        return web.json_response(["a"])

    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    (authority if is_trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    env["SSL_CERT_FILE"] = str(tmp_path / "ca.pem")
    server = RawTestServer(answer)
    await server.start_server(ssl=context)
    async with server:
        url = f"https://127.0.0.1:{server.port}"
        if is_proxy:
            url, env["http_proxy"] = "http://search.test", url
        done = await asyncio.to_thread(process, "check", write_config(tmp_path, http(url)), env=env)
    assert done.status == (0 if is_trusted else 3), done
    assert ("is not trusted" in done.out) != is_trusted


def test_a_piped_table_lines_up_wide_characters(capsys):
    print_table(["query", "score"], [["検索", 1], [Styled("a\nb", "red"), 0.25], ["short"]])
    assert capsys.readouterr().out.splitlines() == [
        "query  score",
        "検索       1",
        "a b     0.25",
        "short",
    ]
