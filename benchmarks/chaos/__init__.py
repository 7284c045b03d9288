"""Kills, database restarts and failing receivers, and a check that nothing was lost."""
