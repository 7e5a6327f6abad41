"""The checks of `python -m benchmarks.chaos` can fail. The run itself is not part of the suite."""

from datetime import UTC, datetime

import pytest

from benchmarks.chaos.alerts import AlertSample, Stall, compute_alert_delays, find_stalls
from benchmarks.chaos.audit import DeliveryRow, compare_deliveries, compare_rows
from benchmarks.chaos.faults import FAULT_TYPES, OUTAGE_GROUPS, plan_faults
from benchmarks.chaos.table_monitor import TableMonitor
from benchmarks.chaos.traffic import FeedScenario, GeneratedFile

# Sent at seconds 1000, 1010 and 1500.
FILES = [
    GeneratedFile(number, size, datetime.fromtimestamp(sent_at, UTC))
    for number, size, sent_at in ((1, 5, 1000), (2, 2, 1010), (3, 3, 1500))
]
FEED = FeedScenario("orders", "append", "postgres", files=FILES)
DELIVERIES = [DeliveryRow(f"d{file.number}", file.name, "loaded", file.size, 0) for file in FILES]


def count_problems(problems):
    return {name: len(cases) for name, cases in problems.items() if cases}


def test_audit_detects_lost_and_doubled_rows():
    rows = [(*f.build_row(line), f"d{f.number}") for f in FILES for line in range(f.size)]

    assert count_problems(compare_rows([FEED], DELIVERIES, {"orders": rows})) == {}
    assert count_problems(compare_rows([FEED], DELIVERIES, {"orders": [*rows[2:], rows[-1]]})) == {
        "rows lost": 2,
        "rows doubled or unexpected": 1,
    }


def test_audit_expects_one_ledger_entry_and_one_event_id_for_each_load():
    ledger = [(each.id, each.rows) for each in DELIVERIES]
    events = [{"id": each.id, "delivery_id": each.id, "rows": each.rows} for each in DELIVERIES]
    with_new_id = [*events, events[0] | {"id": "new"}]
    reloaded = [DELIVERIES[0]._replace(reload_count=1), *DELIVERIES[1:]]

    assert count_problems(compare_deliveries([FEED], DELIVERIES, ledger, events * 2)) == {}
    assert count_problems(compare_deliveries([FEED], reloaded, ledger, with_new_id)) == {}
    assert count_problems(compare_deliveries([FEED], DELIVERIES, ledger[1:], with_new_id)) == {
        "mails without exactly one ledger entry": 1,
        "mails without one delivery-loaded id for each load": 1,
    }


@pytest.mark.parametrize(
    ("mode", "payload", "snapshots", "problems"),
    [
        ("append", "attachment", [{}, {1: 5}, {1: 5, 2: 2, 3: 3}], set()),
        ("append", "attachment", [{1: 5, 2: 1}], {"partial"}),
        ("append", "attachment", [{1: 5, 3: 3}], {"out of order"}),
        ("append", "link", [{1: 5, 3: 3}], set()),
        ("append", "link", [{1: 5, 3: 3}, {3: 3}], {"out of order"}),
        ("upsert", "attachment", [{1: 3, 2: 2}, {1: 2, 3: 3}], set()),
        ("upsert", "attachment", [{1: 4, 2: 1}], {"partial"}),
        ("replace", "attachment", [{1: 5}, {3: 3}], set()),
        ("replace", "attachment", [{1: 5}, {}], {"partial"}),
        ("replace", "attachment", [{3: 3}, {2: 2}], {"out of order"}),
    ],
)
def test_table_monitor_detects_partial_and_misordered_loads(mode, payload, snapshots, problems):
    feed = FeedScenario("orders", mode, "postgres", payload=payload, files=FILES)
    monitor = TableMonitor()
    for counts in snapshots:
        monitor.check_snapshot(feed, counts)
    assert set(monitor.problems) == problems


@pytest.mark.parametrize(
    ("visible_times", "expected_intervals"),
    [
        ({1: 1200, 2: 1230, 3: 1501}, [(1000, 1200), (1200, 1230), (1500, 1501)]),
        ({1: 1600, 2: 1011, 3: 1501}, [(1000, 1011), (1011, 1501), (1501, 1600)]),
    ],
)
def test_stall_lasts_while_mail_is_outstanding_without_a_load(visible_times, expected_intervals):
    stalls = find_stalls(FEED, visible_times)
    assert [(stall.started_at, stall.ended_at) for stall in stalls] == expected_intervals


def test_long_stall_needs_an_alert_for_its_stage_while_it_lasts():
    short, reported = Stall("short", 0, 120), Stall("reported", 200, 330)
    other_stage, later = Stall("other stage", 200, 330, "collect"), Stall("later", 400, 530)
    samples = [AlertSample("MailtablePipelineStalled", "load", time) for time in (300, 315, 540)]

    delays = compute_alert_delays([short, reported, other_stage, later], samples)

    assert delays == {reported: 100, other_stage: None, later: None}


def test_shortest_complete_plan_has_every_fault_type_once():
    outages = [fault for group in OUTAGE_GROUPS for fault in group]
    phases = plan_faults(1, len(FAULT_TYPES) + len(outages), 10, OUTAGE_GROUPS)
    faults = [fault for phase in phases for fault in phase]

    assert sorted((f.kind, f.target) for f in faults if not f.stage) == sorted(FAULT_TYPES)
    assert [fault for fault in faults if fault.stage] == outages
