"""Reading the config file into a plan."""
