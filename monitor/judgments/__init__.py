"""Judged queries and run files, read from the formats that teams already have."""
