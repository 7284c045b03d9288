"""Getting alerts to people: the outbox loop, and one file per kind of receiver."""
