"""Database faults, importable without loading SQLAlchemy."""


class StoreError(Exception):
    """The database failed, perhaps only for now. The message holds no SQL and no secret."""


class UnusableDatabaseError(StoreError):
    """A fault that waiting will not fix, such as a database from a newer release."""


class NoDatabaseError(StoreError):
    """A reader found that nothing has been stored yet."""


class LeaseLostError(StoreError):
    """Another process took over the work."""
