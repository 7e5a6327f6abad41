"""Metrics stay correct across replicas and restarts, and the dashboard's queries work."""

import asyncio
import json
import re
import subprocess
from pathlib import Path

from mailtable.runtime.runner import PIPELINE_SERVICES, run_once
from mailtable_core.metrics.registry import METRICS
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.harnesses.replica import run_replica
from tests.support.servers.prometheus import Prometheus
from tests.support.wait import wait_until_in_thread

ROOT = Path(__file__).parents[2]
FILES = ROOT / "deploy/helm/mailtable/files"
VALID_CSV, INVALID_CSV = "sku,price\nA1,1\nA2,2\n", "sku,price\nA1,twelve\n"


async def test_single_exporter_reports_counts_and_fails_over(deployment, ctx):
    overdue_feed = build_feed_spec(
        sender={"domain": "quiet.example"}, table="quiet", expected_interval="0.1s"
    )
    deployment.apply({"orders": build_feed_spec(expected_interval="1d"), "quiet": overdue_feed})
    deployment.account.deliver(build_mail({"a.csv": VALID_CSV}), build_mail({"b.csv": INVALID_CSV}))
    await run_once(ctx, PIPELINE_SERVICES)
    deployment.account.deliver(build_mail({"c.csv": VALID_CSV}))
    await run_once(ctx, ["collector"])
    expected = {
        ("messages_total", "reports"): 3,
        ("polls_total", "reports", "success"): 2,
        ("deliveries_total", "orders", "loaded"): 1,
        ("deliveries_total", "orders", "held"): 1,
        ("deliveries_total", "quiet", "loaded"): 0,
        ("rows_total", "orders"): 2,
        ("arrival_to_load_seconds_bucket", "+Inf"): 1,
        ("deliveries_held", "orders"): 1,
        ("deliveries_waiting", "warehouse"): 0,
        ("feed_overdue", "orders"): 0,
        ("feed_overdue", "quiet"): 1,
        ("feed_healthy", "orders"): 0,
        ("feeds_with_problem", "held_files"): 1,
        ("feeds_with_problem", "table_changed"): 0,
        ("consumer_lag", "router", "message-fetched"): 1,
        ("outbox_unsent_events",): 1,
    }

    async with run_replica(deployment, "sla") as second:
        async with run_replica(deployment, "console") as first:
            await wait_until_in_thread(
                lambda: first.get_status_code("/readyz") == second.get_status_code("/readyz") == 200
            )
            exporter_metrics, standby_metrics = (
                await wait_until_in_thread(first.scrape_metrics),
                await wait_until_in_thread(second.scrape_metrics),
            )
            proxied = await asyncio.to_thread(first.get, "/metrics", headers={"Forwarded": "for=x"})
        failover_metrics = await wait_until_in_thread(second.scrape_metrics)
        text = (await asyncio.to_thread(second.get, "/metrics")).content

    for metrics in (exporter_metrics, failover_metrics):
        assert {key: metrics[key] for key in expected} == expected
    assert standby_metrics.keys().isdisjoint(expected)
    received = exporter_metrics["feed_last_received_timestamp_seconds", "orders"]
    assert exporter_metrics["feed_deadline_timestamp_seconds", "orders"] == received + 86400
    assert proxied.status_code == 404
    lint = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True)
    assert lint.returncode == 0, lint.stdout + lint.stderr


async def test_dashboard_queries_return_data(cluster):
    cluster.apply({"orders": build_feed_spec(expected_interval="1d")})
    cluster.account.deliver(build_mail({"a.csv": VALID_CSV}))
    dashboard = json.loads((FILES / "dashboard.json").read_text())
    queries = [
        target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", ())
    ]
    queries = [re.sub(r"\$(namespace|feed)", ".*", query) for query in queries]
    queries = [query.replace("$__rate_interval", "1m") for query in queries]

    async with (
        run_replica(cluster, *PIPELINE_SERVICES) as first_replica,
        run_replica(cluster, "loader") as second_replica,
    ):
        with Prometheus([first_replica.listen, second_replica.listen]) as prometheus:

            def query_values(query):
                return [float(series["value"][1]) for series in prometheus.query(query)]

            await wait_until_in_thread(lambda: query_values("sum(mailtable_ready)") == [2], 60)
            await wait_until_in_thread(lambda: query_values("sum(mailtable_rows_total)") == [2], 60)
            await wait_until_in_thread(lambda: query_values("sum(mailtable_consumer_lag)") == [0])
            for query in queries:
                await wait_until_in_thread(lambda query=query: prometheus.query(query))
            for variable in dashboard["templating"]["list"][1:]:
                name, label = re.fullmatch(
                    r"label_values\((.*), (.*)\)", variable["query"]
                ).groups()
                assert label in prometheus.query(name)[0]["metric"]
            for name in set(re.findall(r"mailtable_\w+", (FILES / "alerts.yaml").read_text())):
                assert prometheus.query(name), name


def test_monitoring_page_lists_every_metric():
    page = (ROOT / "docs/reference/monitoring.md").read_text()
    assert re.findall(r"^\| `mailtable_.*", page, re.MULTILINE) == [
        f"| `mailtable_{name}` | {metric.kind} | {', '.join(metric.labels)} | {metric.help} |"
        for name, metric in METRICS.items()
    ]
