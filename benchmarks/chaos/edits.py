"""The daemons' config and judgments, and the random edits that people make during an incident."""

import json
from contextlib import contextmanager

from benchmarks.chaos.world import ACCEPTED, EDITED, FLAPPING, PERMANENT, TEAMS
from tests.support.notifications import ROUTING_KEY
from tests.support.processes import free_port
from tests.support.watched import good, monitor_section, write_judgments

FLAPPING_QUERIES = 6
# The edited monitors' queries that an incident breaks. Without them, every rule would pass.
BROKEN = frozenset(f"q{n}" for n in range(8))
_QUERIES, _EXTRA_QUERIES = 20, 3
# An incident takes precision@3 from 1 to between 0.7 and 0.8.
_THRESHOLDS = (0.85, 0.9, 0.95)
# Each edited monitor has this rule too, so that an incident has two alerts and one page.
MILD_RULE = {"expect": "recall@3 >= 0.9", "severity": "info"}


class Configs:
    """One config, in a folder for each replica. `save` writes the edits made so far."""

    def __init__(self, folders, database_url, world):
        self.paths = {folder / "monitor.yaml": free_port() for folder in folders}
        self.rules = {
            "threshold": {"expect": "precision@3 >= 0.9", "severity": "critical"},
            "regression": {"expect": "no_regression(ndcg@10)", "severity": "warning"},
        }
        self.teams = {TEAMS[0]}
        self.lacks_broken_queries = False
        self._has_extra_queries = False
        self._database_url, self._world = database_url, world
        for folder in folders:
            (folder / "teams").mkdir(parents=True)
            write_judgments(folder, FLAPPING_QUERIES)
        self.save()

    @property
    def receivers(self):
        return [*PERMANENT, *sorted(self.teams)]

    def edit(self, dice):
        """Change a rule, the receivers and the judgments, each with even chances."""
        edits = [self._edit_rule, self._edit_receivers, self._edit_judgments]
        chosen = [edit for edit in edits if dice.random() < 0.5] or [dice.choice(edits)]
        for edit in chosen:
            edit(dice)
        self.save()
        return len(chosen)

    def save(self):
        count = _QUERIES + _EXTRA_QUERIES * self._has_extra_queries
        queries = [
            {"id": f"q{n}", "query": f"about q{n}", "relevant": good(f"q{n}"), "half": str(n % 2)}
            for n in range(count)
            if not (self.lacks_broken_queries and f"q{n}" in BROKEN)
        ]
        for path, port in self.paths.items():
            _replace(path.with_name("edited.json"), queries)
            _replace(path.with_name("teams") / "team.yaml", self._included_file())
            _replace(path, self._config(port))

    @contextmanager
    def without_included_folder(self):
        """As after a mount has failed."""
        for path in self.paths:
            path.with_name("teams").rename(path.with_name("unmounted"))
        yield
        for path in self.paths:
            path.with_name("unmounted").rename(path.with_name("teams"))

    def _edit_rule(self, dice):
        changes = {
            "severity": ("critical", "error", "warning"),
            "name": (None, "quality", "relevance"),
            "by": (None, "half"),
            "expect": [f"precision@3 >= {threshold}" for threshold in _THRESHOLDS],
        }
        for monitor, rule in self.rules.items():
            key = dice.choice([k for k in changes if k != "expect" or monitor == "threshold"])
            rule[key] = dice.choice([value for value in changes[key] if value != rule.get(key)])

    def _edit_receivers(self, dice):
        """Add, remove or replace a team."""
        self.teams ^= set(dice.sample(TEAMS, dice.choice([1, 2])))

    def _edit_judgments(self, dice):
        if dice.random() < 0.7:
            self.lacks_broken_queries ^= True
        else:
            self._has_extra_queries ^= True

    def _config(self, port):
        searches = self._world.searches
        # So often that most kills land inside a run or a delivery.
        monitors = [monitor_section(searches[n].url, name=n, every="200ms") for n in FLAPPING]
        monitors += [self._edited(name, "edited.json") for name in EDITED if name != ACCEPTED]
        return {
            "database": self._database_url,
            "listen": f"127.0.0.1:{port}",
            "include": "teams/*.yaml",
            "monitors": monitors,
            "alerts": [self._receiver(name) for name in self.receivers],
        }

    def _included_file(self):
        return {"monitors": [self._edited(ACCEPTED, "../edited.json")]}

    def _edited(self, name, judgments):
        rule = {key: value for key, value in self.rules[name].items() if value}
        keys = {"name": name, "every": "500ms", "judgments": judgments, "rules": [rule, MILD_RULE]}
        return monitor_section(self._world.searches[name].url, **keys)

    def _receiver(self, name):
        receiver = {"name": name, "url": self._world.receivers[name].url, "timeout": "2s"}
        if name == "pagerduty":
            return receiver | {"type": "pagerduty", "routing_key": ROUTING_KEY}
        return receiver | {"type": "webhook"}


def _replace(path, content):
    """In one step, since a daemon that started on half a file would rightly stop."""
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(content, indent=1))
    draft.replace(path)
