"""A real Prometheus on loopback."""

import json
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

from tests.support.processes import (
    Process,
    fetch,
    fetch_json,
    find_program,
    free_port,
    scratch_folder,
)


class Prometheus(Process):
    def __init__(self, folder):
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        command = [
            find_program("prometheus"),
            f"--config.file={folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={folder / 'data'}",
            f"--web.listen-address={address}",
            f"--web.external-url={self.url}",
            "--rules.alert.resend-delay=1s",
        ]
        super().__init__(command, ready=lambda: fetch(f"{self.url}/-/ready"))

    def api(self, path, **parameters):
        """The `data` of a reply from `/api/v1/PATH`."""
        return fetch_json(f"{self.url}/api/v1/{path}?{urlencode(parameters, doseq=True)}")["data"]

    def query(self, expression):
        """An instant query's series, each with `metric` and `value`."""
        return self.api("query", query=expression)["result"]


@contextmanager
def run_prometheus(
    targets=(), *, rule_files=(), alertmanagers=(), job="retrieval-monitor", more_jobs=()
):
    """Scrapes and evaluates every second. Targets and Alertmanagers are URLs or `host:port`.

    Prometheus takes about five seconds to notice its targets.
    """
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(path) for path in rule_files],
        "scrape_configs": [{"job_name": job, **_static(targets)}, *more_jobs],
        "alerting": {"alertmanagers": [_static(alertmanagers)]},
    }
    with scratch_folder() as folder:
        (folder / "prometheus.yml").write_text(json.dumps(config))
        with Prometheus(folder) as server:
            yield server


def _static(targets):
    return {"static_configs": [{"targets": [urlsplit(t).netloc or t for t in targets]}]}
