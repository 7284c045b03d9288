"""A small search service that breaks and recovers while the real daemon watches it."""
