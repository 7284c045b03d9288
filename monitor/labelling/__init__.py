"""Keeping judgments fresh: which results to grade, and a model that grades them."""
