"""Adding, listing and ending silences. A daemon reads them with each run that it stores."""

from contextlib import suppress
from datetime import datetime

from monitor.analysis.archive import NoRunsError, reading
from monitor.analysis.lookup import no_such_rule, rules_named
from monitor.config.models import Config
from monitor.cycle.ownership import is_in_broken_file, refuse_if_foreign
from monitor.model.errors import InputError
from monitor.model.schedule import Window
from monitor.store.database import Database
from monitor.store.events import add_silence, end_silence, silences_of
from monitor.store.monitors import find_all


def matcher(config: Config, monitor: str | None, rule: str | None) -> dict[str, tuple[str, ...]]:
    """The labels to match. Ones that no alert could have are an error, as the pages would come."""
    known = _monitor_names(config)
    if monitor not in (None, *known):
        config.select(monitor)  # which says why there is none
    # Always by name, as other configs may share the database. A broken monitor may still run.
    match = {"monitor": known if monitor is None else (monitor,)}
    if rule is not None:
        monitors = config.select(monitor)
        names = {found.name for each in monitors for found in rules_named(each.rules, rule)}
        if not names:
            raise no_such_rule(monitors, rule)
        match["rule"] = tuple(sorted(names))
    return match


def _monitor_names(config: Config) -> tuple[str, ...]:
    """With those that a daemon may still run, though the config no longer shows them."""
    names = [*config.names, *(name for one in config.broken for name in one.previous_names)]
    if config.broken:
        with suppress(NoRunsError), reading(config) as connection:
            names += (m.name for m in find_all(connection).values() if is_in_broken_file(config, m))
    return tuple(dict.fromkeys(names))


def add(config: Config, window: Window) -> int:
    with Database(config.database) as database, database.write() as connection:
        refuse_if_foreign(connection, config, window.match["monitor"])
        return add_silence(connection, window)


def in_force(config: Config, now: datetime) -> dict[int, Window]:
    try:
        with reading(config) as connection:
            return silences_of(connection, _monitor_names(config), now)
    except NoRunsError:
        return {}


def end(config: Config, silence_id: int, now: datetime) -> None:
    if silence_id not in (known := in_force(config, now)):
        others = f"those in force are {', '.join(map(str, known))}" if known else "none is in force"
        raise InputError(f"there is no silence {silence_id} to end; {others}")
    with Database(config.database) as database, database.write() as connection:
        end_silence(connection, silence_id, now)
