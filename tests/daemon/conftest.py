import pytest

from tests.support.daemon import DaemonProcess
from tests.support.processes import free_port
from tests.support.watched import monitor_section, run_search, write_config


@pytest.fixture
def search():
    with run_search() as service:
        yield service


class Setup:
    """A config that watches `search` four times a second and tells `receiver`."""

    def __init__(self, folder, search, receiver):
        self.folder, self.search, self.port = folder, search, free_port()
        self.top = {"alerts": [{"type": "webhook", "url": receiver.url}]}
        self.write()

    def monitor(self, **keys):
        return monitor_section(self.search.url, **{"every": "250ms"} | keys)

    def write(self, *monitors):
        listen = f"127.0.0.1:{self.port}"
        self.config = write_config(
            self.folder, *monitors or [self.monitor()], listen=listen, **self.top
        )

    def daemon(self, **options):
        return DaemonProcess(self.config, self.port, **options)


@pytest.fixture
def setup(tmp_path, search, receiver, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    return Setup(tmp_path, search, receiver)
