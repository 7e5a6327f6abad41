"""Evaluates the shipped alert rules in Prometheus, and compares the alerts with the stalls."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tests.support.servers.prometheus import Prometheus

RULES_FILE = Path(__file__).parents[2] / "deploy/helm/mailtable/files/alerts.yaml"
SCRAPE_INTERVAL = "15s"  # That of the chart and of the Compose file.
MAX_UNREPORTED_STALL_SECONDS = 120


@dataclass(frozen=True)
class Stall:
    """Times are in seconds since the epoch."""

    subject: str
    started_at: float
    ended_at: float
    stage: str | None = None  # If set, only an alert for this stage reports the stall.

    @property
    def duration_seconds(self):
        return self.ended_at - self.started_at

    def __str__(self):
        start = datetime.fromtimestamp(self.started_at, UTC)
        return f"{self.subject}, for {self.duration_seconds:.0f} s from {start:%T}"


@dataclass(frozen=True)
class AlertSample:
    """An evaluation at which an alert was firing."""

    name: str
    stage: str | None
    time: float


class AlertingPrometheus(Prometheus):
    def initialize(self):
        job = {"job_name": "mailtable", "file_sd_configs": [{"files": ["targets.json"]}]}
        config = {
            "global": {"scrape_interval": SCRAPE_INTERVAL},
            "rule_files": [str(RULES_FILE)],
            "scrape_configs": [job],
        }
        (self.directory / "config").write_text(json.dumps(config))

    def set_targets(self, targets):
        if targets != self.targets:
            self.targets = targets
            (draft := self.directory / "draft").write_text(json.dumps([{"targets": targets}]))
            draft.replace(self.directory / "targets.json")

    def list_firing_alerts(self):
        return [series["metric"] for series in self.query('ALERTS{alertstate="firing"}')]

    def read_alert_samples(self):
        return [
            AlertSample(series["metric"]["alertname"], series["metric"].get("stage"), time)
            for series in self.query('ALERTS{alertstate="firing"}[1d]')
            for time, _ in series["values"]
        ]


def find_stalls(feed, visible_times):
    """Return each interval in which `feed` had mail outstanding and its table gained none.

    `visible_times` maps a mail's number to when a reader first saw its rows or a later mail's.
    """
    files = [file for file in feed.files if file.number in visible_times]
    files.sort(key=lambda file: visible_times[file.number])
    stalls, oldest_sent_at = [], float("inf")
    for index in reversed(range(len(files))):
        oldest_sent_at = min(oldest_sent_at, files[index].sent_at.timestamp())
        last_progress_at = visible_times[files[index - 1].number] if index else 0
        started_at = max(oldest_sent_at, last_progress_at)
        stalls.append(Stall(f"feed {feed.name}", started_at, visible_times[files[index].number]))
    return stalls[::-1]


def compute_alert_delays(stalls, alert_samples):
    """Map each long stall to the seconds until an alert fired during it, or None if none did."""
    return {
        stall: min(
            (
                sample.time - stall.started_at
                for sample in alert_samples
                if stall.started_at <= sample.time <= stall.ended_at
                and stall.stage in (None, sample.stage)
            ),
            default=None,
        )
        for stall in stalls
        if stall.duration_seconds > MAX_UNREPORTED_STALL_SECONDS
    }
