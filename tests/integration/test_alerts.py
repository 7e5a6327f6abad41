"""Tests with promtool that each alert fires on its own condition and on no other."""

import json
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
RULES = ROOT / "deploy/helm/mailtable/files/alerts.yaml"

# One value a minute, for five hours.
ZERO, ONE, NOW, ABSENT = "0x300", "1x300", "0+60x300", "_x301"
HEALTHY = {
    **{
        f'component_info{{component="{component}"}}': ONE
        for component in ("collector", "router", "loader", "sla")
    },
    "ready": ONE,
    'loops_failing{loop="relay"}': "0 1 1 1 0x296",
    "sla_last_check_timestamp_seconds": NOW,
    'feed_overdue{feed="f"}': ZERO,
    'feed_snoozed{feed="f"}': ZERO,
    'feeds_with_problem{problem="table_changed"}': ZERO,
    'feeds_with_problem{problem="deliveries_stuck"}': "0 1 1 0x297",
    "notifications_failing": "0 1 1 0x297",
    'inbox_last_success_timestamp_seconds{inbox="i"}': NOW,
    'inbox_poll_interval_seconds{inbox="i"}': "60x300",
    "ingestion_paused": ZERO,
    'deliveries_held{feed="f"}': ZERO,
    'tables_unwritable{destination="d"}': ZERO,
    'deliveries_waiting{destination="d"}': "0 500 300 100 0x296",
    "outbox_unsent_events": ZERO,
    "outbox_oldest_age_seconds": "2x300",
    'consumer_lag{consumer="router"}': "0 900 50 0x297",
    "dead_letters": ZERO,
    'stage_progress_timestamp_seconds{stage="load"}': NOW,
}
SILENT_INBOX = {'inbox_last_success_timestamp_seconds{inbox="i"}': ZERO}
LOAD_PROGRESS = 'stage_progress_timestamp_seconds{stage="load"}'
WAITING = {'deliveries_waiting{destination="d"}': ONE}
# The series that differ from HEALTHY, the evaluation minute, and the expected alert.
CASES = [
    *[({}, minute, None) for minute in (4, 20, 300)],
    ({"outbox_unsent_events": ABSENT}, 6, "MetricsAbsent"),
    ({'component_info{component="sla"}': ABSENT}, 6, "ServiceDown"),
    ({LOAD_PROGRESS: "0 60 60x9"}, 4, "PipelineStalled"),
    ({LOAD_PROGRESS: "0 60 stale"}, 4, "PipelineStalled"),  # State is down, so nothing is exported.
    # Another process takes over the metrics, and the last value of the first is ignored.
    (
        {LOAD_PROGRESS: "0 60 stale", LOAD_PROGRESS.replace("}", ', pod="b"}'): "_ _ 120+60x9"},
        5,
        None,
    ),
    ({"ready": ZERO}, 6, "NotReady"),
    ({'loops_failing{loop="relay"}': ONE}, 16, "LoopFailing"),
    ({"sla_last_check_timestamp_seconds": ZERO}, 12, "SlaSilent"),
    ({'feed_overdue{feed="f"}': ONE}, 6, "FeedOverdue"),
    ({'feed_overdue{feed="f"}': ONE, 'feed_snoozed{feed="f"}': ONE}, 6, None),
    (
        # Another process takes over the metrics, and the alert does not begin again.
        {'feed_overdue{feed="f"}': "1x5 stale", 'feed_overdue{feed="f", pod="b"}': "_x7 1x9"},
        8,
        "FeedOverdue",
    ),
    ({'feeds_with_problem{problem="table_changed"}': ONE}, 16, "FeedsUnhealthy"),
    ({'feeds_with_problem{problem="overdue"}': ONE}, 16, None),
    ({"notifications_failing": ONE}, 16, "RemindersFailing"),
    (SILENT_INBOX, 20, "InboxSilent"),
    (SILENT_INBOX | {'inbox_poll_interval_seconds{inbox="i"}': "3600x300"}, 60, None),
    (SILENT_INBOX | {"ingestion_paused": ONE}, 20, None),
    ({"ingestion_paused": ONE}, 241, "IngestionPaused"),
    ({'deliveries_held{feed="f"}': ONE}, 31, "DeliveriesHeld"),
    (WAITING | {'tables_unwritable{destination="d"}': ONE}, 11, "DestinationDown"),
    (WAITING, 61, "LoadingBehind"),
    ({"outbox_oldest_age_seconds": NOW}, 12, "OutboxStuck"),
    ({'consumer_lag{consumer="router"}': ONE}, 16, "ConsumerBehind"),
    ({"dead_letters": ONE}, 2, "DeadLetters"),
]


def build_promtool_case(changes, minute, alert):
    firing = [{"labels": f'{{alertname="Mailtable{alert}"}}', "value": 1}] if alert else []
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    return {
        "name": f"{changes} at minute {minute}",
        "interval": "1m",
        "input_series": [
            {"series": f"mailtable_{name}", "values": values}
            for name, values in (HEALTHY | changes).items()
        ],
        "promql_expr_test": [{"expr": query, "eval_time": f"{minute}m", "exp_samples": firing}],
    }


def test_alert_fires_only_on_its_condition(tmp_path):
    tests = {"rule_files": [str(RULES)], "tests": [build_promtool_case(*case) for case in CASES]}
    (file := tmp_path / "tests.yaml").write_text(json.dumps(tests))
    for arguments in (("check", "rules", RULES), ("test", "rules", file)):
        result = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr


def test_every_alert_has_test_case_and_runbook_section():
    alerts = {rule["alert"] for rule in YAML().load(RULES)["groups"][0]["rules"]}
    assert alerts == {f"Mailtable{alert}" for *_, alert in CASES if alert}
    runbook = (ROOT / "docs/how-to/runbook.md").read_text()
    assert [alert for alert in alerts if f"### {alert}\n" not in runbook] == []
