"""Frozen values that every layer shares. Nothing here imports the rest of the package."""
