"""Reading and checking what is in deploy/."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.processes import PROJECT, find_program

DEPLOY = PROJECT / "deploy"
COMMAND = Path(sys.executable).with_name("retrieval-monitor")
DASHBOARDS = {
    path.stem: json.loads(path.read_text())
    for path in sorted((DEPLOY / "grafana" / "dashboards").glob("*.json"))
}
PASSWORDS = {
    line.removesuffix("="): f"secret-{number}"
    for number, line in enumerate((DEPLOY / ".env.example").read_text().splitlines())
    if not line.startswith("#")
}


def attempt(*command, env=None, **options):
    command = [str(part) for part in command]
    environment = os.environ | (env or {})
    return subprocess.run(command, capture_output=True, text=True, env=environment, **options)


def succeed(*command, **options):
    """The output of a command that must work."""
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def read_yaml(path):
    return yaml.safe_load((DEPLOY / path).read_text())


def write_env_file(path, values):
    path.write_text("".join(f"{name}={value}\n" for name, value in values.items()))
    return path


def assert_regenerates(script, committed, pattern, folder):
    succeed(sys.executable, "-B", script, folder)
    fresh, old = ({p.name: p.read_text() for p in f.glob(pattern)} for f in (folder, committed))
    assert fresh
    assert fresh == old, f"run {script.relative_to(PROJECT)}"


def prometheus_alerts():
    """Each alerting rule's name, and the name of its file."""
    return {
        rule["alert"]: path.stem
        for path in (DEPLOY / "prometheus").glob("*.yaml")
        for group in read_yaml(path)["groups"]
        for rule in group["rules"]
        if "alert" in rule
    }


def create_roles(postgres):
    """Runs roles.sql, and gives the URLs of the daemon's role and of Grafana's."""
    roles = DEPLOY / "postgres" / "roles.sql"
    succeed(find_program("psql"), "--no-psqlrc", "--file", roles, postgres.url(), env=PASSWORDS)
    url = postgres.url("monitor")
    return url.replace("postgres@", "monitor@"), url.replace("postgres@", "monitor_reader@")
