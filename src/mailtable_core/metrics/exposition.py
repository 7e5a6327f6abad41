"""Renders metric samples in the Prometheus text format."""

from collections.abc import Iterable
from dataclasses import dataclass

from prometheus_client import PROCESS_COLLECTOR, Metric, generate_latest

from mailtable_core.metrics.registry import METRIC_PREFIX, METRICS, MetricSample

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@dataclass
class _StaticCollector:
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


def render_metrics(samples: Iterable[MetricSample]) -> bytes:
    families = {
        name: Metric(METRIC_PREFIX + name.removesuffix("_total"), metric.help, metric.kind)
        for name, metric in METRICS.items()
    }
    for name, value, *label_values in samples:
        family = name if name in METRICS else name.rpartition("_")[0]  # A part of a histogram.
        labels = ("le",) if name.endswith("_bucket") else METRICS[family].labels
        families[family].add_sample(
            METRIC_PREFIX + name, dict(zip(labels, label_values, strict=True)), value
        )
    non_empty_families = [family for family in families.values() if family.samples]
    return generate_latest(_StaticCollector([*non_empty_families, *PROCESS_COLLECTOR.collect()]))
