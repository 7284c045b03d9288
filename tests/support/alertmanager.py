"""A real Alertmanager on loopback, alone unless it is given a cluster's flags."""

import json
from contextlib import contextmanager

from tests.support.processes import (
    Process,
    fetch,
    fetch_json,
    find_program,
    free_port,
    scratch_folder,
)


class Alertmanager(Process):
    def __init__(self, folder, cluster):
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        command = [
            find_program("prometheus-alertmanager", "alertmanager"),
            f"--config.file={folder / 'alertmanager.yml'}",
            f"--storage.path={folder / 'data'}",
            f"--web.listen-address={address}",
            f"--web.external-url={self.url}",
            *cluster,
        ]
        super().__init__(command, ready=lambda: fetch(f"{self.url}/-/ready"))

    def alerts(self):
        """The alerts that it holds as firing."""
        return fetch_json(f"{self.url}/api/v2/alerts")


@contextmanager
def run_alertmanager(webhook_url=None, cluster=("--cluster.listen-address=",), **route):
    """Passes each alert on to the webhook, alone and at once. Keywords override the route."""
    prompt = {"group_by": ["..."], "group_wait": "0s", "group_interval": "1s"}
    webhooks = [{"url": webhook_url}] if webhook_url else []
    config = {
        "route": {"receiver": "on-call", **prompt, **route},
        "receivers": [{"name": "on-call", "webhook_configs": webhooks}],
    }
    with scratch_folder() as folder:
        (folder / "alertmanager.yml").write_text(json.dumps(config))
        with Alertmanager(folder, cluster) as server:
            yield server
