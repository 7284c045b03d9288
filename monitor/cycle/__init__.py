"""One run of a monitor. `run.py` shows the whole pass: claim, replay, evaluate, commit."""
