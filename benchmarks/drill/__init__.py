"""Seeded histories of real BM25 rankings, replayed through the rule and alert code."""
