"""The image, the systemd unit, and the config that each deployment ships."""

import re
import shutil
import sys
import zipfile

import pytest

from tests.support.deploy import COMMAND, DEPLOY, PASSWORDS, attempt, read_yaml, succeed
from tests.support.processes import PROJECT, find_program

DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
UNIT = DEPLOY / "systemd" / "retrieval-monitor.service"


@pytest.mark.parametrize("deployment", ["compose", "kubernetes", "systemd"])
def test_each_shipped_config_is_valid_and_has_a_password_but_no_default(deployment, tmp_path):
    config = DEPLOY / deployment / "monitor.yaml"
    assert read_yaml(config)["password"] == "${MONITOR_PASSWORD}"
    assert read_yaml(config)["external_url"]
    if deployment != "compose":
        shutil.copy(DEPLOY / "judgments.yaml", tmp_path)
        config = shutil.copy(config, tmp_path)
    succeed(COMMAND, "validate", config, env=PASSWORDS)


def test_what_the_image_copies_is_in_its_context_and_builds_the_package(tmp_path):
    lines = re.findall(r"^COPY (?!--from)(.*) \S+$", DOCKERFILE, re.M)
    copied = {name for line in lines for name in line.split()}
    assert copied == set(re.findall(r"^!(.*)$", (PROJECT / ".dockerignore").read_text(), re.M))
    for name in copied:
        copy = shutil.copytree if (PROJECT / name).is_dir() else shutil.copy
        copy(PROJECT / name, tmp_path / name)
    succeed(sys.executable, "-m", "hatchling", "build", "--target=wheel", cwd=tmp_path)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "monitor/_migrations/env.py" in archive.namelist()


def test_the_image_runs_as_a_numbered_user_other_than_root():
    last_stage = DOCKERFILE.rpartition("\nFROM ")[2]
    assert int(re.findall(r"^USER (\d+)", last_stage, re.M)[-1]) > 0


def test_systemd_accepts_the_unit_without_a_warning(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/retrieval-monitor/bin", str(COMMAND.parent)))
    done = attempt(find_program("systemd-analyze"), "verify", unit)
    assert done.returncode == 0, done.stderr
    assert UNIT.name not in done.stderr


def test_systemd_rates_the_units_exposure_at_most_2_of_10():
    succeed(find_program("systemd-analyze"), "security", "--offline=true", "--threshold=20", UNIT)
