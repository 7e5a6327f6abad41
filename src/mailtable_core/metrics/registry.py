"""The metric definitions. Label values are definition names or constants, never ids."""

from typing import Literal, NamedTuple


class MetricSpec(NamedTuple):
    kind: Literal["counter", "gauge", "histogram"]
    help: str
    labels: tuple[str, ...] = ()


def _define_counter(help: str, *labels: str) -> MetricSpec:
    return MetricSpec("counter", help, labels)


def _define_gauge(help: str, *labels: str) -> MetricSpec:
    return MetricSpec("gauge", help, labels)


METRIC_PREFIX = "mailtable_"

# Exported by every process.
PROCESS_METRICS = {
    "component_info": _define_gauge(
        "1 for each service that this process runs.", "component", "version"
    ),
    "ready": _define_gauge("1 while /readyz passes."),
    "loops_failing": _define_gauge("Loops whose last iteration failed.", "loop"),
    "exporter": _define_gauge("1 in the one process that exports the installation's metrics."),
}

# Read from the state database, and exported by one process at a time.
INSTALLATION_METRICS = {
    "polls_total": _define_counter("Polls, by success or failure.", "inbox", "outcome"),
    "messages_total": _define_counter("Messages collected.", "inbox"),
    "inbox_last_success_timestamp_seconds": _define_gauge(
        "The last good poll; 0 if none.", "inbox"
    ),
    "inbox_poll_interval_seconds": _define_gauge("The inbox's poll interval.", "inbox"),
    "inbox_failing": _define_gauge("1 if its last poll failed, or it waits for a rescan.", "inbox"),
    "inbox_backlog_messages": _define_gauge("Messages seen and not yet collected.", "inbox"),
    "ingestion_paused": _define_gauge("1 while a person has paused all collecting."),
    "deliveries_total": _define_counter("Deliveries finished, by outcome.", "feed", "outcome"),
    "rows_total": _define_counter("Rows loaded.", "feed"),
    "arrival_to_load_seconds": MetricSpec(
        "histogram", "From the mail server's receipt to the rows."
    ),
    "deliveries_waiting": _define_gauge("Deliveries that wait for a loader.", "destination"),
    "deliveries_held": _define_gauge("Deliveries that wait for a person.", "feed"),
    "tables_unwritable": _define_gauge("Tables that cannot be written just now.", "destination"),
    "feed_last_received_timestamp_seconds": _define_gauge(
        "Arrival of its last good delivery.", "feed"
    ),
    "feed_deadline_timestamp_seconds": _define_gauge("When the feed becomes overdue.", "feed"),
    "feed_overdue": _define_gauge("1 while it is past its deadline.", "feed"),
    "feed_snoozed": _define_gauge("1 while its reminders are snoozed.", "feed"),
    "feed_healthy": _define_gauge("1 while an active feed has no health problem.", "feed"),
    "feeds_with_problem": _define_gauge("Active feeds that have this health problem.", "problem"),
    "sla_last_check_timestamp_seconds": _define_gauge("The last check of deadlines; 0 if none."),
    "notifications_unsent": _define_gauge("Reminders that are yet to be sent."),
    "notifications_failing": _define_gauge("Unsent reminders whose last attempt failed."),
    "outbox_unsent_events": _define_gauge("Events that have not left the outbox."),
    "outbox_oldest_age_seconds": _define_gauge("The age of the oldest unsent event; 0 if none."),
    "consumer_lag": _define_gauge("Events that a service has yet to handle.", "consumer", "topic"),
    "stage_progress_timestamp_seconds": _define_gauge(
        "Since when its most delayed work has not advanced; now if it has none.", "stage"
    ),
    "dead_letters": _define_gauge("Events in the dead-letter queue."),
}

METRICS = PROCESS_METRICS | INSTALLATION_METRICS

# A metric's name without the prefix, its value, and the values of its labels.
MetricSample = tuple[str, float, *tuple[str, ...]]
