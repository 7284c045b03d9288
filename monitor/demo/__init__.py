"""A small search service that breaks and heals while the real daemon watches it."""
