"""A linked report and a table in the body, from the mailbox to the table."""

from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.harnesses.deployment import build_feed_spec
from tests.support.servers.reports import ReportServer
from tests.support.wait import wait_until

MESSAGES = Path(__file__).with_name("messages")
CAMPAIGNS = b"Campaign,Clicks\nBrand,120\nGeneric,45\n"


@pytest.fixture
def server(dovecot):
    with ReportServer(dovecot.ca) as server:
        server.responses = [(200, {}, CAMPAIGNS)]
        yield server


def read_link_mail(server):
    content = (MESSAGES / "gads_link.eml").read_bytes()
    return content.replace(b"ads.gadslink.example", b"localhost:%d" % server.port)


@pytest.mark.parametrize(
    "deployment", ["embedded", pytest.param("kafka", marks=pytest.mark.extended)], indirect=True
)
def test_link_and_body_load(deployment, warehouse, server):
    server.responses.insert(0, (202, {}, b""))
    deployment.account.deliver(read_link_mail(server), (MESSAGES / "sfdc_body.eml").read_bytes())
    campaigns = build_feed_spec(
        sender="gadslink.example",
        table="campaigns",
        payload="link",
        link={"hosts": ["localhost"], "text": {"contains": "View report"}},
        columns=[{"name": "campaign"}, {"name": "clicks", "type": "integer"}],
    )
    pipeline = build_feed_spec(
        sender="sfdcbody.example",
        table="pipeline",
        payload="body",
        format="html",
        columns=[{"name": "account_name"}, {"name": "amount", "type": "decimal"}],
    )
    deployment.apply({"campaigns": campaigns, "pipeline": pipeline})

    deployment.start()
    wait_until(lambda: warehouse.fetch_rows("campaigns") and warehouse.fetch_rows("pipeline"), 90)
    wait_until(lambda: len(deployment.read_events("delivery-loaded")) == 2)
    deployment.stop()

    assert warehouse.fetch_rows("campaigns", "campaign, clicks") == [
        ("Brand", 120),
        ("Generic", 45),
    ]
    assert warehouse.fetch_rows("pipeline", "account_name, amount") == [
        ("Globex", Decimal("12000.00")),
        ("Initech", Decimal("4500.00")),
    ]
    assert [request.path for request in server.requests] == ["/report?id=1"] * 2
    assert "link_downloaded" in deployment.read_log()
    assert "/report" not in deployment.read_log() + str(deployment.read_events("delivery-loaded"))


def test_inferred_feeds_preview_and_load_their_messages(deployment, warehouse, server, tmp_path):
    link_path, body_path = tmp_path / "campaigns.eml", MESSAGES / "sfdc_body.eml"
    link_path.write_bytes(read_link_mail(server))
    deployment.apply({})
    for name, path, arguments in (
        ("campaigns", link_path, ["--sender=gadslink.example", "--link-host=localhost"]),
        ("pipeline", body_path, ["--sender=sfdcbody.example", "--payload=body"]),
    ):
        feed_path = tmp_path / f"{name}.yaml"
        feed_path.write_text(deployment.run("infer", path, "--name", name, *arguments).stdout)
        deployment.run("apply", feed_path)
        assert len(deployment.run_json("preview", path, "--feed", name)["rows"]) == 2
        deployment.account.deliver(path.read_bytes())

    deployment.run("run", "--once")

    assert [len(warehouse.fetch_rows(table)) for table in ("campaigns", "pipeline")] == [2, 2]
    [delivery] = deployment.run_json("deliveries", "--feed", "campaigns")
    assert deployment.run("delivery", delivery["id"], "--original").stdout == CAMPAIGNS.decode()
