"""Every metric's name and meaning. Those that end in `_total` are counters, the others gauges."""

from typing import NamedTuple


class Family(NamedTuple):
    name: str
    help: str


MONITOR_INFO = Family("retrieval_monitor_info", "A configured monitor, with its labels.")
MONITOR_STATUS = Family("retrieval_monitor_status", "1 for the monitor's present status.")
JUDGMENTS_INFO = Family("retrieval_judgments_info", "The judgments that the last run used.")
LAST_RUN = Family("retrieval_last_run_timestamp_seconds", "When the last stored run started.")
LAST_SUCCESS = Family(
    "retrieval_last_success_timestamp_seconds", "When a run last found the retriever available."
)
STALE_AT = Family(
    "retrieval_stale_timestamp_seconds", "When the monitor goes stale if it stops running."
)
LAST_SPOT_CHECK = Family(
    "retrieval_last_spot_check_timestamp_seconds", "When the last spot check started."
)
REQUESTS = Family("retrieval_requests_total", "Requests sent to the retriever, by any process.")
JUDGE_AGREEMENT = Family("retrieval_judge_agreement_ratio", "How often a model agrees with people.")
RUN_DURATION = Family("retrieval_run_duration_seconds", "How long the last run took.")
QUERIES = Family("retrieval_queries", "Queries of the last run, by outcome.")
PARTIAL_QUERIES = Family("retrieval_partial_queries", "Failed queries that were answered in part.")

SCORE = Family("retrieval_score", "The mean over the scored queries of the last run.")
SCORE_PERCENTILE = Family("retrieval_score_percentile", "A percentile of the per-query scores.")
UNDER_FLOOR = Family("retrieval_score_under_floor_ratio", "The share of queries below a floor.")
LATENCY_MEAN = Family("retrieval_latency_mean_seconds", "A stage's mean latency in the last run.")
LATENCY = Family("retrieval_latency_seconds", "A percentile of a stage's latency in the last run.")

RULE_INFO = Family("retrieval_rule_info", "A configured rule, with its expression and labels.")
RULE_THRESHOLD = Family("retrieval_rule_threshold", "What the rule's value is compared with.")
RULE_VALUE = Family("retrieval_rule_value", "The rule's value in the last run: its worst group's.")
RULE_VERDICT = Family("retrieval_rule_verdict", "1 for the rule's verdict in the last run.")
RULE_BREACHED = Family("retrieval_rule_breached", "1 on a breach, 0 on a pass, otherwise absent.")
RULE_GROUPS = Family("retrieval_rule_groups", "All of a rule's groups, counted by verdict.")
GROUP_VALUE = Family("retrieval_group_value", "The value of one of a rule's worst groups.")
GROUP_BREACHED = Family("retrieval_group_breached", "1 on a breach, 0 on a pass, otherwise absent.")

BUDGET_OBJECTIVE = Family("retrieval_budget_objective_ratio", "The share of time that should pass.")
BUDGET_WINDOW = Family("retrieval_budget_window_seconds", "The period that the objective covers.")
BUDGET_COMPLIANCE = Family("retrieval_budget_compliance_ratio", "Measured time that passed.")
BUDGET_LEFT = Family("retrieval_budget_left_ratio", "1 when untouched, negative when overspent.")
BUDGET_COVERAGE = Family("retrieval_budget_coverage_ratio", "The share of the window measured.")
BUDGET_BURN_RATE = Family("retrieval_budget_burn_rate", "1 spends the budget in one window.")
BUDGET_AT_RISK = Family("retrieval_budget_at_risk", "1 when the error budget will not last.")

ALERT_FIRING = Family("retrieval_alert_firing", "1 while the rule's RetrievalSLOBreach fires.")
ALERT_INFO = Family("retrieval_alert_info", "A firing alert of any kind, with all of its labels.")
ALERT_HELD = Family("retrieval_alert_held", "1 while a window or silence covers a firing alert.")
INCIDENT_INFO = Family("retrieval_incident_info", "An open incident, with its id and its cause.")
DEPLOYED_AT = Family("retrieval_deploy_timestamp_seconds", "When a deploy of the last hour was.")

BUILD_INFO = Family("retrieval_build_info", "The daemon's version.")
PAGES_INFO = Family("retrieval_pages_info", "The address of the daemon's pages, for links to them.")
DATABASE_UP = Family("retrieval_database_up", "1 while this process can use its database.")
DATABASE_ERRORS = Family("retrieval_database_errors_total", "Database operations that failed.")
RELOAD_OK = Family("retrieval_config_last_reload_successful", "0 while an edit is being refused.")
RELOADED_AT = Family("retrieval_config_loaded_timestamp_seconds", "When the config was loaded.")
RUNS = Family("retrieval_runs_total", "This process's runs: stored, failed or missed.")
DELIVERIES_PENDING = Family("retrieval_deliveries_pending", "Messages that wait for a receiver.")
OLDEST_PENDING = Family(
    "retrieval_delivery_oldest_pending_timestamp_seconds", "When the oldest of them was queued."
)
DELIVERIES_SENT = Family("retrieval_deliveries_sent_total", "Messages that this process delivered.")
DELIVERY_FAILURES = Family("retrieval_delivery_failures_total", "Delivery attempts that failed.")
ORPHANED_RESOLVES = Family(
    "retrieval_orphaned_resolves", "Resolves that wait for a destination that the config lacks."
)
HEARTBEAT_FAILURES = Family("retrieval_heartbeat_failures_total", "Heartbeat pings that failed.")

FAMILIES = tuple(value for value in tuple(globals().values()) if isinstance(value, Family))
