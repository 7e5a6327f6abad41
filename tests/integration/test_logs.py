"""Logs are JSON, trace a message by its id, and omit third-party exception text."""

import asyncio
import gc
import io
import json
import logging
import re
import sys

from mailtable_console.service import ConsoleService
from mailtable_core.runtime.log_config import BatchingHandler, JsonFormatter
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import SERVICES


def test_every_service_logs_message_id(deployment):
    deployment.account.deliver(build_mail({"orders.csv": "sku,price\nA1,1\n"}))
    deployment.apply()

    lines = [json.loads(line) for line in deployment.run("run", "--once").stderr.splitlines()]

    [message] = deployment.run_json("messages")
    loggers = {line["logger"] for line in lines if line.get("message_id") == message["id"]}
    assert {logger.partition(".")[0] for logger in loggers} == {
        f"mailtable_{name}" for name in SERVICES
    }


async def test_unhandled_exception_is_logged_without_text(caplog):
    async def raise_error():
        raise ValueError("a cell's value")

    caplog.handler.setFormatter(JsonFormatter())
    with caplog.at_level(logging.ERROR):
        await asyncio.wait([asyncio.create_task(raise_error())])
        await asyncio.sleep(0)
        gc.collect()

    assert "ValueError" in [json.loads(line).get("error") for line in caplog.text.splitlines()]
    assert "a cell" not in caplog.text


async def test_info_lines_are_written_in_order_by_the_next_loop_iteration():
    handler = BatchingHandler()
    handler.setStream(stream := io.StringIO())
    logger = logging.Logger("batched")
    logger.addHandler(handler)

    logger.info("first")
    assert stream.getvalue() == ""
    logger.warning("second")
    assert stream.getvalue() == "first\nsecond\n"
    logger.info("third")
    await asyncio.sleep(0)
    assert stream.getvalue().endswith("second\nthird\n")
    await asyncio.to_thread(logger.info, "fourth")
    assert stream.getvalue().endswith("third\nfourth\n")


async def test_first_admin_link_is_json_unless_output_is_a_terminal(ctx, capsys, monkeypatch):
    await ConsoleService(ctx).start()
    piped = capsys.readouterr()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    await ConsoleService(ctx).start()

    line = json.loads(piped.out)
    assert (line["event"], line["level"], piped.err) == ("first_admin_link", "info", "")
    for text in (line["instruction"], capsys.readouterr().out):
        assert re.match(r"Create the first admin at http://\S+/setup/\S+ within 24 hours", text)
