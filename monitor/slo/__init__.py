"""Rules: their language, verdicts and error budgets."""
