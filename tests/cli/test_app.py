import json
import os
import pty
import subprocess
from contextlib import suppress
from importlib.metadata import version

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.cli.app import COMMANDS
from monitor.cli.output import printable
from tests.support.commands import COMMAND, command, process
from tests.support.search_apis import serve_api

ODD_QUERY = "[bold]x[/oops] \x1b]0;title\x07\x9b2J :smile: 検索"


@pytest.fixture
def breaching(tmp_path):
    (tmp_path / "j.json").write_text(json.dumps([{"query": ODD_QUERY, "relevant": ["a"]}]))
    with serve_api() as api:
        (tmp_path / "m.yaml").write_text(
            "monitors: [{name: '[/help]', judgments: j.json, rules: [mrr > 0.5], retriever: "
            f"{{type: http, url: '{api.url}', params: {{q: '{{{{query}}}}'}}, hits: results}}}}]"
        )
        yield tmp_path / "m.yaml"


def test_version_is_the_installed_one():
    assert command("--version")[:2] == (0, f"retrieval-monitor {version('retrieval-monitor')}\n")


@pytest.mark.parametrize("name", COMMANDS)
def test_the_list_of_commands_agrees_with_each_commands_own_help(name):
    done = command(name, "-h")
    assert done.status == 0
    assert COMMANDS[name] in " ".join(done.out.split())


def test_a_misspelt_command_gets_a_suggestion():
    done = command("explian")
    assert done.status == 2
    assert "Did you mean 'explain'?" in done.err


@pytest.mark.parametrize("name", ["check", "validate", "run"])
def test_a_missing_config_exits_2_with_one_line(name, tmp_path):
    done = process(name, "gone.yaml", cwd=tmp_path)
    assert done == (2, "", "error: gone.yaml: no such file; check the path\n")


def test_a_crash_is_never_read_as_a_pass_or_a_breach(monkeypatch):
    def crash():
        raise KeyError("ours")

    monkeypatch.setattr("monitor.cli.schema.config_schema", crash)
    done = command("schema")
    assert done.status == 3
    assert "KeyError: 'ours'" in done.err


def test_an_interrupt_is_never_read_as_a_pass_or_a_breach(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr("monitor.cli.schema.config_schema", interrupt)
    assert command("schema").status == 130


@pytest.mark.parametrize(
    ("arguments", "closed", "status"),
    [
        ("validate m.yaml", "stdout", 0),
        ("check m.yaml", "stdout", 1),
        ("check --help", "stdout", 0),
        ("--version", "stdout", 0),
        ("validate missing.yaml", "stderr", 2),
        ("no-such-command", "stderr", 2),
    ],
)
def test_a_closed_pipe_is_quiet_and_keeps_the_exit_status(breaching, arguments, closed, status):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, closed: writer}
    done = subprocess.run([*COMMAND, *arguments.split()], cwd=breaching.parent, **streams)
    os.close(writer)
    assert (done.returncode, done.stdout or done.stderr or b"") == (status, b"")


@pytest.mark.parametrize("arguments", ["check m.yaml --json", "validate m.yaml", "--help"])
@pytest.mark.parametrize(
    ("redirect", "reason"),
    [(">/dev/full", "No space left on device"), (">&-", "Bad file descriptor")],
)
def test_output_that_is_lost_is_an_error_of_one_line(breaching, arguments, redirect, reason):
    shell = ["sh", "-c", f'"$@" {redirect}', "sh", *COMMAND, *arguments.split()]
    done = subprocess.run(shell, cwd=breaching.parent, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, f"error: stdout cannot be written: {reason}\n")


@pytest.mark.parametrize("redirect", ["2>/dev/full", "2>&-"])
def test_a_complaint_that_is_lost_keeps_the_exit_status(tmp_path, redirect):
    shell = ["sh", "-c", f'"$@" {redirect}', "sh", *COMMAND, "validate", "gone.yaml"]
    done = subprocess.run(shell, cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout) == (2, b"")


def test_json_keeps_odd_text_exactly_in_plain_ascii(breaching):
    done = command("check", breaching, "--json")
    assert done.out.isascii()
    assert list(done.json["monitors"][0]["per_query"]) == [ODD_QUERY]


def test_a_narrow_encoding_does_not_end_the_command(breaching):
    done = process("check", breaching, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.status, done.err) == (1, "")


def test_a_terminal_gets_a_progress_bar_and_users_text_as_text(breaching):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "150"}
    shown = b""
    with subprocess.Popen(
        [*COMMAND, "check", breaching], stdout=theirs, stderr=theirs, env=environment
    ):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert "1/1" in shown.decode()
    assert r"[bold]x[/oops] \x1b]0;title\x07\x9b2J :smile: 検索" in shown.decode()


@given(st.text(st.characters(max_codepoint=0x2FF) | st.just("\ud800")))
def test_printable_text_holds_no_control_character(text):
    assert not any(ord(c) < 32 or 127 <= ord(c) < 160 or c == "\ud800" for c in printable(text))
