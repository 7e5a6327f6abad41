"""DMARC passes are learned by domain, and can be reset."""

import pytest

from mailtable_core.errors import NotFoundError
from mailtable_core.operations.audit_log import list_audit_entries
from mailtable_core.operations.mail.authentication import (
    get_feed_authentication,
    reset_authentication,
)
from mailtable_core.operations.repair.delivery_actions import retry_deliveries
from tests.support.factories.mail import build_mail
from tests.support.harnesses.loader import build_csv, get_outcome_codes


async def test_pass_covers_organizational_domain(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_message(
        build_csv("a,1"), sender="reports@mail.acme.co.uk", authentication="pass"
    )
    senders = ["reports2@mail.acme.co.uk", "x@acme.co.uk", "x@other.acme.co.uk", "x@notacme.co.uk"]

    deliveries = [
        await loader_harness.load_message(build_csv(f"{sender},1"), sender=sender)
        for sender in senders
    ]

    assert get_outcome_codes(deliveries) == ["authentication_missing"] * 3 + ["loaded"]


async def test_reset_survives_redelivered_events(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"), authentication="pass")
    held = await loader_harness.load_message(build_csv("b,1"))
    assert held.status == "held"
    with pytest.raises(NotFoundError, match=r"Learned domains: acme\.example"):
        await reset_authentication(loader_harness.ctx, "orders", "other.example")

    await reset_authentication(loader_harness.ctx, "orders", "acme.example")
    await loader_harness.route_messages()

    [entry] = await list_audit_entries(loader_harness.ctx, limit=1)
    assert (entry.action, entry.detail) == ("reset authentication", {"domains": ["acme.example"]})
    assert (await get_feed_authentication(loader_harness.ctx, "orders")).status == "unauthenticated"
    assert get_outcome_codes(await retry_deliveries(loader_harness.ctx, [held.id])) == ["loaded"]


def test_commands_show_and_reset_learned_domains(deployment):
    header = b"Authentication-Results: mx; dmarc=pass header.from=acme.example\r\n"
    deployment.account.deliver(header + build_mail({"orders.csv": build_csv("a,1")}))
    deployment.apply()
    deployment.run_json("collect")

    assert [feed["status"] for feed in deployment.run_json("authentication")] == ["learned"]
    assert deployment.run_json("reset-authentication", "orders")["deleted_domains"] == [
        "acme.example"
    ]
