import json
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import pytest

from monitor.config.load import load_config
from tests.support.deploy import (
    COMMAND,
    DEPLOY,
    PASSWORDS,
    attempt,
    read_yaml,
    succeed,
    write_env_file,
)
from tests.support.processes import Process, fetch, find_program, free_port

CONFIG = DEPLOY / "compose" / "monitor.yaml"


def compose_config(folder, passwords):
    env_file = write_env_file(folder / "env", passwords)
    files = ["--file", DEPLOY / "compose.yaml", "--env-file", env_file]
    # Reading the file needs no engine, so it is given none.
    no_engine = {"DOCKER_HOST": f"unix://{folder / 'none.sock'}"}
    return attempt(find_program("docker-compose"), *files, "config", "--format=json", env=no_engine)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    done = compose_config(tmp_path_factory.mktemp("compose"), PASSWORDS)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.fixture
def services(project):
    return project["services"]


def mounts(service):
    bound = (volume for volume in service.get("volumes", ()) if volume["type"] == "bind")
    return {PurePosixPath(volume["target"]): Path(volume["source"]) for volume in bound}


def on_host(service, path):
    """The file that a container sees at this path."""
    [(target, source)] = [m for m in mounts(service).items() if m[0] in PurePosixPath(path).parents]
    return source / PurePosixPath(path).relative_to(target)


@pytest.mark.parametrize("name", PASSWORDS)
def test_no_password_has_a_default(name, tmp_path):
    done = compose_config(tmp_path, PASSWORDS | {name: ""})
    assert done.returncode != 0
    assert name in done.stderr


def test_every_port_is_on_loopback(services):
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_every_mounted_folder_exists(services):
    sources = [source for service in services.values() for source in mounts(service).values()]
    assert [source for source in sources if not source.is_dir()] == []


def test_each_server_is_given_its_shipped_config(services):
    assert on_host(services["monitor"], services["monitor"]["command"][-1]) == CONFIG
    for name in ("prometheus", "alertmanager"):
        path = services[name]["command"][0].removeprefix("--config.file=")
        assert on_host(services[name], path) == DEPLOY / "compose" / f"{name}.yaml"
    provider = read_yaml("grafana/provisioning/dashboards/retrieval-monitor.yaml")["providers"][0]
    assert on_host(services["grafana"], provider["options"]["path"] + "/overview.json").is_file()


def test_the_daemon_finds_its_database_judgments_and_port(services, monkeypatch):
    monitor = services["monitor"]
    monkeypatch.setenv("MONITOR_PASSWORD", monitor["environment"]["MONITOR_PASSWORD"])
    plan = load_config(CONFIG)
    assert urlsplit(plan.database).hostname in services
    assert plan.listen == ("0.0.0.0", monitor["ports"][0]["target"])
    assert plan.external_url == "http://{host_ip}:{published}".format(**monitor["ports"][0])
    for file in plan.files:
        assert any(file.resolve().is_relative_to(folder) for folder in mounts(monitor).values())


def test_the_config_passes_on_the_demos_search_service(services, tmp_path):
    port = str(free_port())
    here = {"0.0.0.0": "127.0.0.1", "8080": port}
    command = [COMMAND, *(here.get(word, word) for word in services["search"]["command"])]
    text = CONFIG.read_text().replace("search:8080", f"127.0.0.1:{port}")
    text = text.replace("../../monitor", str(DEPLOY.parent / "monitor"))
    text = text.replace(read_yaml(CONFIG)["database"], "sqlite:///monitor.db")
    text = text.partition("\nalerts:")[0]
    (tmp_path / "monitor.yaml").write_text(text)
    with Process(command, ready=lambda: fetch(f"http://127.0.0.1:{port}/search?q=tax")):
        succeed(COMMAND, "check", tmp_path / "monitor.yaml", "--record", env=PASSWORDS)


def test_prometheus_is_given_the_daemons_password_where_its_config_looks(project):
    [mount] = project["services"]["prometheus"]["secrets"]
    [job] = read_yaml("compose/prometheus.yaml")["scrape_configs"]
    assert job["authorization"]["credentials_file"] == mount["target"]
    assert project["secrets"][mount["source"]]["environment"] == "MONITOR_PASSWORD"


def test_prometheus_loads_its_config_and_does_not_page_twice():
    config = DEPLOY / "compose" / "prometheus.yaml"
    # The password's file exists only in the container.
    succeed(find_program("promtool"), "check", "config", "--syntax-only", config)
    assert read_yaml("compose/prometheus.yaml")["rule_files"] == ["../prometheus/health.yaml"]


@pytest.mark.parametrize(("severity", "receiver"), [("critical", "on-call"), ("warning", "chat")])
def test_alertmanager_routes_by_severity(severity, receiver):
    amtool, config = find_program("amtool"), DEPLOY / "compose" / "alertmanager.yaml"
    succeed(amtool, "check-config", config)
    route = ["config", "routes", "test", f"--config.file={config}", f"severity={severity}"]
    assert succeed(amtool, *route).strip() == receiver
