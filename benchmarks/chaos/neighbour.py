"""Other configs on the storm's database, which must neither harm its monitors nor be harmed."""

from benchmarks.chaos.world import FLAPPING, NEIGHBOUR
from tests.support.commands import command
from tests.support.processes import free_port
from tests.support.watched import monitor_section, write_config


class Neighbour:
    """A config that has the storm's id by accident, a short retention and a lasting breach."""

    def __init__(self, folder, database_url, world):
        self.path = self._write(folder / "neighbour", NEIGHBOUR, database_url, world)
        self._rival = self._write(folder / "rival", FLAPPING[0], database_url, world, id="rival")

    def check(self):
        """Make a run as cron would, and try to claim one of the storm's monitors. Gives faults."""
        own, rival = (command("check", path, "--record") for path in (self.path, self._rival))
        faults = [] if own.status == 1 else [f"the neighbour's check ended with {own.err}"]
        if rival.status != 2 or "`rival`" not in rival.err:
            faults.append(f"another id was not refused {FLAPPING[0]}: {rival.err}")
        return faults

    @staticmethod
    def _write(folder, name, database_url, world, **top):
        folder.mkdir()
        return write_config(
            folder,
            monitor_section(world.neighbour_search.url, name=name, fire_after=1),
            database=database_url,
            listen=f"127.0.0.1:{free_port()}",
            retention="5s",
            alerts=[{"type": "webhook", "url": world.neighbour_receiver.url}],
            **top,
        )
