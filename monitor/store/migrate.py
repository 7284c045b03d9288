"""Bringing a database up to this release's schema."""

from sqlalchemy import Connection, inspect

from monitor.files.shipped import shipped_folder
from monitor.store.errors import NoDatabaseError, UnusableDatabaseError
from monitor.store.schema import REVISION

_MIGRATION_LOCK = 0x7265_7472_6965_76


def is_current(connection: Connection, *, must_be: bool = False) -> bool:
    """Whether the schema is this release's. One that this release does not know is refused."""
    found = None
    if inspect(connection).has_table("alembic_version"):
        found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if found == REVISION:
        return True
    scripts = (shipped_folder("migrations") / "versions").glob("*.py")
    if found is not None and found not in {script.name.partition("_")[0] for script in scripts}:
        raise UnusableDatabaseError(
            f"the database has schema {found}, from a newer release or another program; this "
            f"release reads up to {REVISION}. It was left untouched: upgrade retrieval-monitor"
        )
    if must_be and found is None:
        raise NoDatabaseError("no run is stored in this database yet")
    if must_be:
        raise UnusableDatabaseError(
            "the database is from an older release, and this command only reads. Start this "
            "release's `run` or `check --record` once, which upgrades it"
        )
    return False


def upgrade(connection: Connection) -> None:
    """Migrate within the caller's transaction, so that a crash leaves the old schema whole."""
    from alembic import command
    from alembic.config import Config

    on_sqlite = connection.dialect.name == "sqlite"
    if not on_sqlite:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
    if is_current(connection):  # another process was first
        return
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(shipped_folder("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
    if on_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise UnusableDatabaseError("migrating would break references; nothing was changed")
