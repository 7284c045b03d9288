"""Kills, database outages, config edits and failing receivers, and a check that no page is lost."""
