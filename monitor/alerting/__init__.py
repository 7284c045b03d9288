"""When alerts fire and resolve, and what they say. Pure: time is an argument."""
