import asyncio
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

import mailtable
from mailtable.client.executor import run_operation
from mailtable_core.operations.audit_log import list_audit_entries
from mailtable_core.settings import Settings
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec

# A new interpreter, because this one has imported everything already.
PROCESS_STATE_SCRIPT = """
import gc, logging, os, signal, sys, threading

def get_process_state():
    return {
        "logging": (logging.root.level, logging.root.handlers[:], logging._srcfile),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "environment": dict(os.environ),
        "threads": threading.enumerate(),
    }

before = get_process_state()
import mailtable
client = mailtable.Client()
client.apply_definitions(sys.argv[1])
print(client.import_file(sys.argv[2], feed="orders").deliveries[0].status)
print([key for key, value in get_process_state().items() if value != before[key]])
"""


@pytest.fixture
def client(deployment, parser):
    client = mailtable.Client(settings=deployment.env)
    client.apply_definitions(deployment.write_definitions())
    return client


def write_csv(directory, name, rows):
    (directory / name).write_text(f"sku,price\n{rows}\n")
    return directory / name


async def test_client_loads_and_repairs_inside_a_running_event_loop(client, ctx, deployment):
    deployment.account.deliver(build_mail({"first.csv": "sku,price\nA,1\n"}))
    client.poll_inbox("reports")
    path = write_csv(deployment.directory, "second.csv", "B,twelve")
    [held] = client.import_file(path, feed="orders", received_at=date(2026, 3, 1)).deliveries

    assert (held.status, held.received_at.isoformat()) == ("held", "2026-03-01T00:00:00+00:00")
    assert client.list_deliveries(status="held") == [held]
    assert [row.value for row in client.list_rejected_rows(held.id[:8])] == ["twelve"]
    assert client.explain_message(held.message_id).feeds["orders"].matches
    assert client.get_scorecard("orders").loaded_row_count == 1
    assert len(client.list_events(topics=["delivery-loaded"]).events) == 1

    columns = ["sku", "price"]
    feeds = {"orders": build_feed_spec(table="corrected", columns=columns)}
    assert client.preview_impact("orders", feeds["orders"]).newly_loaded_file_count == 1
    client.apply_definitions(deployment.write_definitions(feeds))
    [retried] = client.retry_deliveries(feed="orders")

    assert (retried.id, retried.status) == (held.id, "loaded")
    assert client.undo_delivery(held.id).status == "withdrawn"
    assert {entry.actor for entry in await list_audit_entries(ctx)} == {"(python)"}


def test_calls_that_start_services_work_from_several_threads(client, tmp_path):
    paths = [write_csv(tmp_path, f"{index}.csv", f"A{index},1") for index in range(2)]

    with ThreadPoolExecutor(len(paths)) as executor:
        reports = list(executor.map(lambda path: client.import_file(path, feed="orders"), paths))

    assert [report.deliveries[0].status for report in reports] == ["loaded"] * len(paths)


def test_client_leaves_process_state_unchanged(deployment, tmp_path):
    arguments = [deployment.write_definitions(), write_csv(tmp_path, "orders.csv", "A,1")]
    result = subprocess.run(
        [sys.executable, "-c", PROCESS_STATE_SCRIPT, *arguments],
        env=deployment.env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.stdout, result.stderr) == ("loaded\n[]\n", "")


def test_keyboard_interrupt_cancels_the_operation(tmp_path):
    cancelled = threading.Event()

    async def send_interrupt(ctx):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        try:
            await asyncio.Future()
        finally:
            cancelled.set()

    with pytest.raises(KeyboardInterrupt):
        run_operation(Settings(home=tmp_path), send_interrupt)
    assert cancelled.is_set()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda client: client.get_feed("orders"), "There is no feed named orders"),
        (lambda client: client.list_deliveries(status="failed"), "status must be one of waiting"),
        (lambda client: client.list_definitions("feed"), "kind must be one of destinations"),
        (lambda client: client.dismiss_deliveries(), "Name at least one delivery"),
        (lambda client: client.apply_definitions("a.yaml", prune_from="/a"), "must be a list"),
        (
            lambda _: mailtable.Client(settings={"MAILTABLE_HOM": "a"}),
            "did you mean MAILTABLE_HOME",
        ),
    ],
)
def test_invalid_argument_raises_a_public_error(tmp_path, parser, call, message):
    with pytest.raises(mailtable.PermanentError, match=message):
        call(mailtable.Client(tmp_path))
