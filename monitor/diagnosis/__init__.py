"""What changed between two runs, and the likely cause."""
