# For a results page of ten that people read from the top.
#
#   rule_files: [search]
#
# A perfect ranking scores 1 on every measure here, even where a query has one relevant document.
# The thresholds are starting points: copy the file and set them a little under what
# `retrieval-monitor check` shows on a healthy day.

# Most searches find something on the first page.
- name: search-finds-something
  expect: hit_rate@10 >= 80%

# The best results come first.
- name: search-ranking
  expect: ndcg@10 >= 0.5
  severity: warning

# A good mean can hide queries that are very bad.
- name: search-few-bad-queries
  expect: share(ndcg@10 < 0.2) <= 25%
  severity: warning

# Catches losses too small for the thresholds, such as part of the index. It learns from stored
# runs; until there are enough, `check` without `--record` exits 3.
- name: search-regression
  expect: no_regression(ndcg@10)
