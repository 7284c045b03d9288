"""A monitor of a loopback search service, run and questioned from the command line."""

import json
from contextlib import contextmanager

from tests.support.commands import command
from tests.support.receiver import run_receiver
from tests.support.watched import monitor_section, run_search, write_config


class Desk:
    """`search` serves the rankings, and `pager` receives the alerts."""

    def __init__(self, folder, search, pager):
        self.folder, self.search, self.pager = folder, search, pager
        self.configure()

    def configure(self, *more_monitors, top=None, **monitor_keys):
        alerts = [{"type": "webhook", "url": self.pager.url}]
        section = monitor_section(self.search.url, **monitor_keys)
        self.config = write_config(self.folder, section, *more_monitors, alerts=alerts, **top or {})

    def __call__(self, name, *options):
        return command(name, self.config, *options)

    def record(self, *rankers):
        """Stores a run for each ranker, and gives what the last one found."""
        for self.search.ranker in rankers:
            done = self("check", "--record", "--json")
        return done.json["monitors"][0]

    @property
    def pages(self):
        return [(alert["status"], alert["labels"].get("rule")) for alert in self.pager.alerts]

    def rewrite_judgments(self, queries):
        (self.folder / "judgments.json").write_text(json.dumps(queries))


@contextmanager
def open_desk(folder):
    with run_search() as search, run_receiver() as pager:
        yield Desk(folder, search, pager)


def ask(timeline, name, *options):
    """Runs a command on a timeline's config."""
    return command(name, timeline.config.path, *options)
