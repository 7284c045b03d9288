"""Speed and size, each figure beside its peer or its limit."""
