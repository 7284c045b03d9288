"""The product works when installed away from the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support.needs import missing
from tests.support.processes import PROJECT, Process, fetch, find_program, free_port


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def from_wheel(tmp_path):
    """Built from the sdist, as an index would get it."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", PROJECT)
    return next((tmp_path / "dist").glob("*.whl"))


def from_git(_tmp_path):
    find_program("git")
    if not (PROJECT / ".git").exists():
        missing("a git checkout")
    return f"git+{PROJECT.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_the_installed_demo_stores_runs_and_serves_pages(source, tmp_path):
    prefix = tmp_path / "venv"
    venv.create(prefix)
    site = sysconfig.get_path("purelib", vars={"base": prefix})
    # Lends our dependencies, but not the checkout: .pth files inside a .pth folder are not read.
    (prefix / site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = [prefix / "bin" / "python", "-m", "pip", "install", "--no-index", "--no-deps"]
    run(*pip, "--no-build-isolation", "--ignore-installed", source(tmp_path))

    address = f"127.0.0.1:{free_port()}"
    command = [prefix / "bin" / "retrieval-monitor", "demo", "--listen", address]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with Process(command, cwd=tmp_path, env=environment) as demo:
        demo.wait_for(lambda: "retrieval_score{" in fetch(f"http://{address}/metrics"), timeout=90)
        assert "/monitors/" in fetch(f"http://{address}/")
    assert (prefix / site / "monitor" / "_rules" / "rag.yaml").exists()
