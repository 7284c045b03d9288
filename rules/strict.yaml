# For a curated set in which nearly every query has three or more relevant documents.
#
#   rule_files: [strict]
#
# Each value of the queries' `template` field must pass by itself, so a broken template cannot hide
# behind the others. Queries without one form the group `(none)`.
#
# A query with one relevant document can score at most 0.333. If too many are like that, `validate`
# refuses the rule and gives the ceiling; use capped_precision@3 instead.

- name: strict-precision
  expect: precision@3 >= 0.9
  by: template
