"""Query in, reply out: one file for each kind of retriever."""
