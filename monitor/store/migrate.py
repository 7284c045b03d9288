"""Bringing a database up to this release's schema."""

from sqlalchemy import Connection, func, inspect, select

from monitor.files.shipped import shipped_folder
from monitor.store.errors import NoDatabaseError, UnusableDatabaseError
from monitor.store.schema import REVISION, Moment

_VERSION = "SELECT version_num FROM alembic_version"
# How the name of a daemon's lease starts, in schema 0001 and in later ones.
_DAEMONS = ("daemon/", "replica/")


def is_current(connection: Connection, *, must_exist: bool = False) -> bool:
    """Whether the schema is this release's. One that this release does not know is refused."""
    found = None
    if inspect(connection).has_table("alembic_version"):
        found = connection.exec_driver_sql(_VERSION).scalar()
    if found == REVISION:
        return True
    scripts = (shipped_folder("migrations") / "versions").glob("*.py")
    if found is not None and found not in {script.name.partition("_")[0] for script in scripts}:
        raise UnusableDatabaseError(
            f"the database has schema {found}, from a newer release or another program; this "
            f"release reads up to {REVISION}. It was left untouched: upgrade retrieval-monitor"
        )
    if must_exist and found is None:
        raise NoDatabaseError("no run is stored in this database yet")
    return False


def check_unchanged(connection: Connection) -> None:
    """Refuse a database that a newer replica has migrated since this process opened it."""
    if (found := connection.exec_driver_sql(_VERSION).scalar()) != REVISION:
        raise UnusableDatabaseError(
            f"the database's schema changed from {REVISION} to {found} while in use; "
            "restart with the newest release"
        )


def check_no_older_daemon(connection: Connection) -> None:
    """Refuse a database that is still to be migrated if a daemon holds a lease in it."""
    if not inspect(connection).has_table("leases"):
        return
    now = connection.execute(select(func.current_timestamp(type_=Moment()))).scalar_one()
    # By position, since the column's name differs between releases.
    leases = connection.exec_driver_sql("SELECT * FROM leases").all()
    if any(name.startswith(_DAEMONS) and ends > now.timestamp() for name, _, ends, *_ in leases):
        raise UnusableDatabaseError(
            "a daemon of an older release is using this database, and migrating it would stop "
            "that daemon. Upgrade the daemon first, or run this command with its release"
        )


def upgrade(connection: Connection) -> None:
    """Migrate within the caller's transaction, so that a crash leaves the old schema whole."""
    # Alembic is slow to import, and is needed once for each release.
    from alembic import command
    from alembic.config import Config

    if is_current(connection):  # another process was first
        return
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(shipped_folder("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
