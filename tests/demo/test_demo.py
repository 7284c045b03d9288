"""The command, as a process."""

import re
import shlex
import signal
import socket
import subprocess
import sys

import pytest

from tests.support.processes import Process, fetch, fetch_json, free_port

DEMO = [sys.executable, "-m", "monitor", "demo"]


def test_the_demo_passes_pages_recovers_and_keeps_running(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    with Process([*DEMO, "--listen", address, "--dir", tmp_path]) as demo:
        demo.wait_for(
            lambda: re.search(r" check \S+yaml\n", demo.output), "the recovery", timeout=180
        )
        healthy, broken, rebuilt, ending = re.split(r"\n(?:[23]\. |Recovered)", demo.output)
        metrics = fetch(f"http://{address}/metrics")
        suggested = [shlex.split(line) for line in ending.splitlines() if line.startswith("   ")]
        results = [subprocess.run(command, capture_output=True, text=True) for command in suggested]
        assert demo.stop(signal.SIGINT) == 0
        assert "Traceback" not in demo.output

    assert "rules: 4 pass" in healthy
    assert "breach" not in healthy
    assert broken.count("PAGE") == 1
    assert re.search(r"PAGE .*precision@3 is 0\.711", broken)
    assert broken.count("SAME INCIDENT") == 3
    assert rebuilt.count("RESOLVED") == 4
    assert re.search(r'retrieval_score\{.*"precision@3".*\} 0\.938', metrics)
    assert '"delivered"' in (tmp_path / "demo.log").read_text()
    assert f"| http://{address}/" in broken
    assert results
    assert [(result.args, result.stderr) for result in results if result.returncode] == []


def test_the_service_alone_answers_and_stops_cleanly():
    port = free_port()
    url = f"http://127.0.0.1:{port}/search?q=refund"
    with Process([*DEMO, "--service-only", "--port", port], ready=lambda: fetch(url)) as service:
        assert len(fetch_json(url)["results"]) == 3
        assert service.stop() == 0


@pytest.mark.parametrize("options", ["--listen 127.0.0.1:{}", "--service-only --port {}"])
def test_a_busy_port_is_named_with_the_option_that_changes_it(options):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        arguments = options.format(port).split()
        result = subprocess.run([*DEMO, *arguments], capture_output=True, text=True, timeout=60)
    assert result.returncode == 2
    assert f"cannot listen on 127.0.0.1:{port}: address already in use" in result.stderr
    assert arguments[-2] in result.stderr
