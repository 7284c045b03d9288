"""One sender for each kind of receiver. A sender makes one attempt."""
