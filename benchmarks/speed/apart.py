"""Peers that cannot share our packages, each in an environment of its own under `.venv`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.bench import Bench, UnavailableError
from benchmarks.speed.running import Installed, installed
from tests.support.processes import PROJECT

RELEASES = {"0.1.0": "7a97244", "0.2.0": "916fd4a"}
RAGAS = ("ragas==0.4.3", "langchain-community<0.4", "rapidfuzz")


def release(bench: Bench, version: str) -> Installed:
    """The programs of an earlier release. A quick run installs nothing, and gives our own."""
    if bench.quick:
        return installed()
    commit = RELEASES[version]
    home = PROJECT / ".venv" / f"release-{commit}"
    if not _is_ready(home):
        with tempfile.TemporaryDirectory() as source:
            _run("git", "-C", PROJECT, "archive", commit, "--output", f"{source}/release.tar")
            _run("tar", "-xf", f"{source}/release.tar", "-C", source)
            _install(home, f"{source}[postgres]", "--constraint", f"{source}/requirements.lock")
    return installed()._replace(folder=home / "bin")


def ragas() -> Installed:
    home = PROJECT / ".venv" / RAGAS[0].replace("==", "-")
    if not _is_ready(home):
        _install(home, *RAGAS)
    return installed()._replace(folder=home / "bin")


def _is_ready(home: Path) -> bool:
    return (home / "ready").exists()


def _install(home: Path, *requirements: str) -> None:
    _run(sys.executable, "-m", "venv", "--clear", "--without-pip", home)
    _run(sys.executable, "-m", "pip", "--python", home, "install", "--quiet", *requirements)
    (home / "ready").touch()


def _run(*command: str | Path) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except OSError as error:
        raise UnavailableError(f"could not install the peer: {error}") from error
    except subprocess.CalledProcessError as error:
        raise UnavailableError(f"could not install the peer: {error.stderr.strip()}") from error
