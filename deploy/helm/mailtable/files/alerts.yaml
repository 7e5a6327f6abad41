# Prometheus alert rules for mailtable. docs/how-to/runbook.md has a section on each.
#
# One process at a time exports the state metrics. `max by` and `last_over_time`
# keep an alert active during a failover to another process.
groups:
  - name: mailtable
    interval: 15s
    rules:
      - alert: MailtableMetricsAbsent
        expr: absent(mailtable_outbox_unsent_events)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No mailtable process exports state metrics: all are down, not scraped or unable to reach the state database."
      - alert: MailtableServiceDown
        expr: |
          absent(mailtable_component_info{component="collector"})
            or absent(mailtable_component_info{component="router"})
            or absent(mailtable_component_info{component="loader"})
            or absent(mailtable_component_info{component="sla"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.component }} is running."
      # With a scrape every 15 seconds, this fires within two minutes of the start of a stall.
      # The last timestamp continues to age while no process can export it.
      - alert: MailtablePipelineStalled
        expr: |
          time() - last_over_time(
            (max by (namespace, stage) (mailtable_stage_progress_timestamp_seconds))[10m:5s]
          ) > 60
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.stage }} stage has made no progress for {{ $value | humanizeDuration }}."
      - alert: MailtableNotReady
        expr: mailtable_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not ready."
      - alert: MailtableLoopFailing
        expr: mailtable_loops_failing > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.loop }} loop of {{ $labels.instance }} keeps failing."
      - alert: MailtableSlaSilent
        expr: |
          time() - max by (namespace) (last_over_time(mailtable_sla_last_check_timestamp_seconds[2m])) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Deadlines are not being checked, so no reminder will be sent."
      - alert: MailtableFeedOverdue
        expr: |
          max by (namespace, feed) (last_over_time(mailtable_feed_overdue[2m])) == 1
            unless max by (namespace, feed) (last_over_time(mailtable_feed_snoozed[2m])) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Feed {{ $labels.feed }} is overdue."
      # The other health problems have alerts of their own.
      - alert: MailtableFeedsUnhealthy
        expr: |
          max by (namespace, problem) (last_over_time(mailtable_feeds_with_problem{
            problem=~"table_changed|messages_stuck|deliveries_stuck|unreadable_mail|inbox_disabled"
          }[2m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Feeds with the health problem {{ $labels.problem }}: {{ $value }}."
      - alert: MailtableRemindersFailing
        expr: max by (namespace) (last_over_time(mailtable_notifications_failing[2m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Reminders that cannot be sent: {{ $value }}."
      - alert: MailtableInboxSilent
        expr: |
          time() - max by (namespace, inbox) (last_over_time(mailtable_inbox_last_success_timestamp_seconds[2m]))
            > 600 + 2 * max by (namespace, inbox) (last_over_time(mailtable_inbox_poll_interval_seconds[2m]))
            unless on (namespace) last_over_time(mailtable_ingestion_paused[2m]) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Inbox {{ $labels.inbox }} is not being polled."
      - alert: MailtableIngestionPaused
        expr: max by (namespace) (last_over_time(mailtable_ingestion_paused[2m])) == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: "Ingestion has been paused for four hours."
      - alert: MailtableDeliveriesHeld
        expr: max by (namespace, feed) (last_over_time(mailtable_deliveries_held[2m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Held deliveries of feed {{ $labels.feed }}: {{ $value }}."
      - alert: MailtableDestinationDown
        expr: |
          max by (namespace, destination) (last_over_time(mailtable_tables_unwritable[2m])) > 0
            and max by (namespace, destination) (last_over_time(mailtable_deliveries_waiting[2m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Tables in {{ $labels.destination }} cannot be written."
      - alert: MailtableLoadingBehind
        expr: |
          max by (namespace, destination) (last_over_time(mailtable_deliveries_waiting[2m])) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Deliveries to {{ $labels.destination }} have not caught up for an hour."
      - alert: MailtableOutboxStuck
        expr: max by (namespace) (last_over_time(mailtable_outbox_oldest_age_seconds[2m])) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Events are not leaving the outbox."
      - alert: MailtableConsumerBehind
        expr: |
          max by (namespace, consumer, topic) (last_over_time(mailtable_consumer_lag[2m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.consumer }} has not caught up with {{ $labels.topic }}."
      - alert: MailtableDeadLetters
        expr: max by (namespace) (last_over_time(mailtable_dead_letters[2m])) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Events in the dead-letter queue: {{ $value }}."
