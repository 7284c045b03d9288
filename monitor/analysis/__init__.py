"""Questions asked of runs. Each module returns data for a command or a page to show."""
