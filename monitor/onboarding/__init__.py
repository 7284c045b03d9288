"""A first config, worked out from a URL and a file of judgments."""
