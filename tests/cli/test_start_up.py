"""What a command leaves out to start sooner, and that nothing depends on it."""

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
from tests.support.search_apis import serve_api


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


def test_a_python_retriever_gets_the_users_environment(tmp_path):
    (tmp_path / "engine.py").write_text(
        "import os\n"
        "def search(query, k):\n"
        "    found = os.getenv('OPENBLAS_NUM_THREADS'), os.getenv('SSL_CERT_FILE')\n"
        "    return ['a' if found == ('3', None) else 'b']\n"
    )
    env = {name: value for name, value in os.environ.items() if name != "SSL_CERT_FILE"}
    config = write_config(tmp_path, {"type": "python", "object": "engine:search"})
    done = process("check", config, env=env | {"OPENBLAS_NUM_THREADS": "3"})
    assert done.status == 0, done


def test_an_installed_pydantic_plugin_is_left_to_a_python_retriever(tmp_path):
    (tmp_path / "spy-1.dist-info").mkdir()
    (tmp_path / "spy-1.dist-info" / "METADATA").write_text("Name: spy\n")
    (tmp_path / "spy-1.dist-info" / "entry_points.txt").write_text("[pydantic]\nspy = spy\n")
    (tmp_path / "spy.py").write_text(
        "import os, sys\n"
        "open(os.environ['LOADED'], 'a').write(f\"{'engine' in sys.modules} \")\n"
        "def new_schema_validator(*_):\n"
        "    return None, None, None\n"
    )
    (tmp_path / "engine.py").write_text(
        "import pydantic\n"
        "def search(query, k):\n"
        "    return pydantic.TypeAdapter(list).validate_python(['a'])\n"
    )
    config = write_config(tmp_path, {"type": "python", "object": "engine:search"})
    env = os.environ | {"PYTHONPATH": str(tmp_path), "LOADED": str(tmp_path / "loaded")}
    assert process("check", config, env=env).status == 0
    assert (tmp_path / "loaded").read_text() == "True "


def test_a_tracers_exit_handler_runs_once_and_the_status_is_kept(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import atexit; atexit.register(print, 'flushed')")
    env = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONUNBUFFERED": ""}
    assert process("score", "gone", "gone", cwd=tmp_path, env=env)[:2] == (2, "flushed\n")


def test_a_recorded_check_imports_only_what_it_uses(tmp_path):
    with serve_api(lambda _: ["a"]) as api:
        config = write_config(tmp_path, http(api.url))
        assert process("check", "--record", config).status == 0
        done = process("check", "--record", config, env=os.environ | {"PYTHONVERBOSE": "1"})
    imported = {line.split("'")[1] for line in done.err.splitlines() if line.startswith("import '")}
    assert "sqlalchemy.dialects.sqlite" in imported
    assert not imported & {"alembic", "jinja2", "rich", "sqlalchemy.dialects.postgresql"}
    unused = ["diagnosis", "scoring.text", "retrievers.presets", "delivery.senders.slack"]
    assert not imported & {"aiohttp", "numpy.ma", "xml", *(f"monitor.{name}" for name in unused)}


def test_the_daemon_imports_what_a_page_needs_before_an_upgrade_can_replace_it():
    done = process("run", "--help", env=os.environ | {"PYTHONVERBOSE": "1"})
    for name in ("cycle.faults", "diagnosis.advice", "diagnosis.describe", "scoring.passages"):
        assert f"import 'monitor.{name}'" in done.err


def test_a_piped_table_lines_up_wide_characters(capsys):
    print_table(["query", "score"], [["検索", 1], [Styled("a\nb", "red"), 0.25], ["short"]])
    assert capsys.readouterr().out.splitlines() == [
        "query  score",
        "検索       1",
        "a b     0.25",
        "short",
    ]
