"""Loading and validating the config file."""
