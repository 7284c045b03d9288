"""The daemon as its own process."""

import json
import sys
from urllib.error import HTTPError

from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import Process, fetch


class DaemonProcess(Process):
    """`port` is the one that the config listens on."""

    def __init__(self, config, port, program=(sys.executable, "-m", "monitor"), **options):
        self.url = f"http://127.0.0.1:{port}"
        command = [*program, "run", config]
        super().__init__(command, ready=lambda: fetch(f"{self.url}/healthz"), **options)

    def metric(self, name, **labels):
        """The value of the first sample with these labels, or None."""
        for family in text_string_to_metric_families(fetch(f"{self.url}/metrics")):
            for sample in family.samples:
                if sample.name == name and labels.items() <= sample.labels.items():
                    return sample.value
        return None

    def stored_runs(self, monitor="help"):
        return self.metric("retrieval_runs_total", monitor=monitor, result="stored") or 0

    def wait_for_runs(self, count, monitor="help"):
        """Waits until this process has stored that many more runs."""
        target = self.stored_runs(monitor) + count
        self.wait_for(lambda: self.stored_runs(monitor) >= target, f"{count} more runs")

    def is_ready(self):
        try:
            return bool(fetch(f"{self.url}/readyz"))
        except HTTPError:
            return False

    @property
    def log(self):
        return [json.loads(line) for line in self.output.splitlines()]
