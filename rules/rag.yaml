# For a retriever that hands its top five results to a language model.
#
#   rule_files: [rag]
#
# A perfect ranking scores 1 on every measure that has a threshold here, even where a question has
# one relevant document or passage. The thresholds are starting points: copy the file and set them
# a little under what `retrieval-monitor check` shows on a healthy day.

# With nothing relevant in its context, the model can only refuse or invent.
- name: rag-answerable
  expect: hit_rate@5 >= 80%

# How much of the evidence that would fit in five slots is there.
- name: rag-evidence
  expect: capped_precision@5 >= 0.6
  severity: warning
  only_with: ids

# How much of the expected passages is in the context, however the documents were chunked.
- name: rag-coverage
  expect: coverage@5 >= 0.6
  severity: warning
  only_with: passages

# The first relevant result should come early. First place earns 1, second place 0.5.
- name: rag-first-result
  expect: mrr@5 >= 0.6
  severity: warning

# Catches losses too small for the thresholds, such as part of the index. It learns from stored
# runs; until there are enough, `check` without `--record` exits 3.
- name: rag-regression
  expect: no_regression(recall@5)
  only_with: ids

- name: rag-coverage-regression
  expect: no_regression(coverage@5)
  only_with: passages
