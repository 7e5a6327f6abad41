"""The subscriber examples in docs/how-to/subscribe-to-events.md run unchanged."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from mailtable.runtime.runner import PIPELINE_SERVICES, run_once
from tests.support.factories.mail import build_mail

ROOT = Path(__file__).parents[2]


def read_snippet(deployment, language):
    page = (ROOT / "docs/how-to/subscribe-to-events.md").read_text()
    section = page.partition("## Consume from Kafka")[2]
    code = re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1]
    code = code.replace("kafka:9092", deployment.kafka.address)
    return code.replace("delivery-loaded", f"{deployment.prefix}delivery-loaded")


@pytest.mark.parametrize("deployment", ["kafka"], indirect=True)
async def test_documented_subscribers_read_delivery_loaded_event(deployment, ctx):
    deployment.account.deliver(build_mail({"orders.csv": "sku,price\nA1,1\nA2,2\n"}))
    deployment.apply()
    await run_once(ctx, PIPELINE_SERVICES)

    code = read_snippet(deployment, "python")
    assert len([line for line in code.splitlines() if line]) <= 10
    with subprocess.Popen([sys.executable, "-uc", code], stdout=subprocess.PIPE) as subscriber:
        try:
            line = subscriber.stdout.readline().decode()
        finally:
            subscriber.kill()
    assert deployment.warehouse.fetch_rows(line.removeprefix("2 rows in "), "sku") == [
        ("A1",),
        ("A2",),
    ]

    record = json.loads(subprocess.check_output(shlex.split(read_snippet(deployment, "sh"))))
    headers = dict(zip(record["headers"][::2], record["headers"][1::2], strict=True))
    body = json.loads(record["payload"])
    document = json.loads((ROOT / "contracts/asyncapi.json").read_text())
    message = document["components"]["messages"]["DeliveryLoaded"]
    jsonschema.validate(headers, message["headers"])
    jsonschema.validate(body, document | message["payload"])
    assert (record["key"], headers["ce_id"]) == ("orders", body["id"])
    assert headers["content-type"] == "application/json"
