"""A Python function or framework retriever, called in a process of its own."""
