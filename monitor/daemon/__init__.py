"""The long-running process: schedule, run, deliver, serve, reload."""
