import shutil

import pytest
import yaml

from tests.support.deploy import (
    DEPLOY,
    PASSWORDS,
    assert_regenerates,
    attempt,
    read_yaml,
    succeed,
    write_env_file,
)
from tests.support.needs import need_module
from tests.support.processes import find_program

OLDEST_KUBERNETES = "1.31"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copy = tmp_path_factory.mktemp("kubernetes") / "deploy"
    return shutil.copytree(DEPLOY, copy, ignore=shutil.ignore_patterns(".env"))


@pytest.fixture(scope="module")
def objects(folder):
    env_file = write_env_file(folder / ".env", PASSWORDS)
    built = succeed(find_program("kustomize"), "build", folder)
    env_file.unlink()
    return list(yaml.safe_load_all(built))


def of_kind(objects, *kinds):
    return {item["metadata"]["name"]: item for item in objects if item["kind"] in kinds}


def pods(objects):
    workloads = of_kind(objects, "Deployment", "StatefulSet")
    return {name: item["spec"]["template"] for name, item in workloads.items()}


def test_nothing_is_built_until_passwords_are_given(folder):
    done = attempt(find_program("kustomize"), "build", folder)
    assert done.returncode != 0
    assert ".env" in done.stderr


def test_the_built_in_kinds_fit_the_strict_schemas(objects):
    schemas = need_module("kubernetes_validate")
    built_in = [item for item in objects if "coreos.com" not in item["apiVersion"]]
    assert len(built_in) == len(objects) - 3
    for item in built_in:
        schemas.validate(item, OLDEST_KUBERNETES, strict=True)


def test_the_prometheus_rules_are_the_tested_ones(objects, tmp_path):
    source = DEPLOY / "kubernetes"
    assert_regenerates(source / "generate.py", source, "rules-*.yaml", tmp_path)
    assert {name: item["spec"] for name, item in of_kind(objects, "PrometheusRule").items()} == {
        f"retrieval-monitor-{name}": read_yaml(f"prometheus/{name}.yaml")
        for name in ("health", "verdicts")
    }


def test_every_secret_and_config_map_that_a_pod_names_exists(objects):
    secrets, config_maps = of_kind(objects, "Secret"), of_kind(objects, "ConfigMap")
    for pod in pods(objects).values():
        for variable in pod["spec"]["containers"][0]["env"]:
            reference = variable["valueFrom"]["secretKeyRef"]
            assert reference["key"] in secrets[reference["name"]]["data"]
        mounted = {v["configMap"]["name"] for v in pod["spec"]["volumes"] if "configMap" in v}
        assert mounted
        assert mounted <= config_maps.keys()


def test_prometheus_scrapes_with_the_secret_that_the_daemon_has_as_its_password(objects):
    [container] = pods(objects)["retrieval-monitor"]["spec"]["containers"]
    [password] = [each for each in container["env"] if each["name"] == "MONITOR_PASSWORD"]
    [scrape] = of_kind(objects, "ServiceMonitor").values()
    [endpoint] = scrape["spec"]["endpoints"]
    assert endpoint["authorization"] == {"credentials": password["valueFrom"]["secretKeyRef"]}


def test_pods_meet_the_restricted_standard(objects):
    for pod in pods(objects).values():
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert pod["spec"]["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        assert pod["spec"]["containers"][0]["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }


def test_a_lost_database_restarts_no_pod_and_hides_none_from_prometheus(objects):
    pod = pods(objects)["retrieval-monitor"]
    [container] = pod["spec"]["containers"]
    assert container["livenessProbe"]["httpGet"]["path"] == "/healthz"
    assert container["readinessProbe"]["httpGet"]["path"] == "/readyz"
    [scrape] = [item["spec"] for item in of_kind(objects, "ServiceMonitor").values()]
    [service] = [
        item["spec"]
        for item in of_kind(objects, "Service").values()
        if scrape["selector"]["matchLabels"].items() <= item["metadata"]["labels"].items()
    ]
    assert service["publishNotReadyAddresses"]
    assert service["selector"].items() <= pod["metadata"]["labels"].items()
    assert scrape["endpoints"][0]["port"] == service["ports"][0]["name"]
    port = container["ports"][0]["containerPort"]
    assert read_yaml("kubernetes/monitor.yaml")["listen"] == f"0.0.0.0:{port}"


def test_the_database_keeps_its_files_on_a_claim(objects):
    [database] = [item["spec"] for item in of_kind(objects, "StatefulSet").values()]
    claim = database["volumeClaimTemplates"][0]["metadata"]["name"]
    mounts = database["template"]["spec"]["containers"][0]["volumeMounts"]
    assert {"name": claim, "mountPath": "/var/lib/postgresql"} in mounts
