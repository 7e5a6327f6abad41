"""Sign-in, folders and the hosts that a Graph inbox may reach."""

from urllib.parse import parse_qsl

import pytest

from mailtable_core.errors import PermanentError
from mailtable_core.operations.collection.inbox_authorization import (
    finish_authorization,
    start_authorization,
)
from mailtable_core.operations.collection.inbox_check import run_test_poll
from tests.support.factories.mail import build_mail
from tests.support.servers.graph import (
    CLIENT_SECRET,
    FakeGraphServer,
    GraphReply,
    build_error_reply,
)


@pytest.fixture
def mailbox(graph_server):
    mailbox = graph_server.create_account()
    mailbox.deliver(build_mail(subject="hello"))
    return mailbox


async def test_application_requests_the_scope_of_its_cloud(
    collector_harness, graph_server, mailbox
):
    await collector_harness.apply_definitions(mailbox.build_inbox_spec(cloud="gcc_high"))

    assert await collector_harness.run_once() == ""
    assert graph_server.token_forms == [
        {
            "client_id": "application",
            "client_secret": CLIENT_SECRET,
            "grant_type": "client_credentials",
            "scope": "https://graph.microsoft.us/.default",
        }
    ]


async def test_delegated_sign_in_reads_shared_mailbox_and_rotates_refresh_token(
    collector_harness, graph_server, mailbox
):
    ctx = collector_harness.ctx
    await collector_harness.apply_definitions(mailbox.build_inbox_spec(client_secret=None))
    assert "Run `mailtable authorize reports`" in await collector_harness.run_once()

    authorization = await start_authorization(ctx, "reports")
    endpoint, _, query_string = authorization.url.partition("?")
    query = dict(parse_qsl(query_string))
    async with collector_harness.handle_requests():
        address = f"http://localhost/?code=c0de&state={query['state']}"
        await finish_authorization(ctx, "reports", authorization.ticket, address)
    for _ in range(2):
        assert await collector_harness.run_once() == ""

    assert endpoint == "https://login.microsoftonline.com/tenant/oauth2/v2.0/authorize"
    assert query["scope"].endswith("graph.microsoft.com/Mail.Read.Shared offline_access")
    sent_tokens = [form.get("refresh_token") for form in graph_server.token_forms]
    assert sent_tokens == [None, "refresh-1", "refresh-2"]
    assert await collector_harness.list_subjects() == ["hello"]


async def test_revoked_access_token_is_renewed_within_the_poll(
    collector_harness, graph_server, mailbox
):
    await collector_harness.apply_definitions(mailbox.build_inbox_spec())
    graph_server.intercept = lambda request: (
        graph_server.access_tokens.clear() if len(graph_server.exchanges) == 1 else None
    )

    assert await collector_harness.run_once() == ""
    assert len(graph_server.token_forms) == 2


@pytest.mark.parametrize(
    ("changes", "reply", "expected_text"),
    [
        ({"client_secret": "wrong"}, None, "(invalid_client). Check the client_id"),
        ({"username": "nobody@lab.example"}, None, "(ErrorInvalidUser). Check that username"),
        ({}, build_error_reply(401, "InvalidAuthenticationToken"), "Check the tenant, the cloud"),
        ({}, build_error_reply(403, "ErrorAccessDenied"), "Grant the application Mail.Read"),
        ({"folder": "Reports"}, None, "no folder Reports. Set folder to one of: Posteingang."),
        ({"folder": "INBOX/Acme"}, None, "no folder INBOX/Acme. Set folder to one of: INBOX."),
    ],
)
async def test_configuration_error_names_a_fix(
    collector_harness, graph_server, mailbox, changes, reply, expected_text
):
    await collector_harness.apply_definitions(mailbox.build_inbox_spec(**changes))
    graph_server.intercept = lambda request: reply

    assert expected_text in await collector_harness.run_once()


@pytest.mark.parametrize("folder", ["INBOX/Eingänge/A/B", "posteingang/EINGÄNGE/a/b"])
async def test_folder_path_is_resolved_across_pages(collector_harness, mailbox, folder):
    for number in range(12):
        mailbox.create_folder(f"Other {number}", "inbox-id")
    parent_id = mailbox.create_folder("Eingänge", "inbox-id")
    mailbox.create_folder("A", parent_id)
    mailbox.deliver(build_mail(subject="nested"), folder=mailbox.create_folder("A/B", parent_id))
    await collector_harness.apply_definitions(mailbox.build_inbox_spec(folder=folder))

    assert await collector_harness.run_once() == ""
    assert await collector_harness.list_subjects() == ["nested"]


async def test_replaced_folder_is_listed_from_the_start(collector_harness, mailbox):
    old_id = mailbox.create_folder("Reports")
    await collector_harness.apply_definitions(mailbox.build_inbox_spec(folder="Reports"))
    await collector_harness.run_once()
    mailbox.folders[old_id] = (None, "Old reports")
    mailbox.deliver(build_mail(subject="new"), folder=mailbox.create_folder("Reports"))

    assert await collector_harness.run_once() == ""
    assert await collector_harness.list_subjects() == ["new"]


async def test_link_to_another_server_is_not_followed(
    collector_harness, dovecot, graph_server, mailbox
):
    await collector_harness.apply_definitions(mailbox.build_inbox_spec())
    with FakeGraphServer(dovecot.ca) as other_server:
        reply = GraphReply({"value": [], "@odata.nextLink": f"{other_server.url}/v1.0/next"})
        graph_server.intercept = lambda request: request.path.endswith("/delta") and reply

        assert "a link that is not on 127.0.0.1" in await collector_harness.run_once()
    assert other_server.connection_count == 0


async def test_address_policy_applies_to_the_api_host(collector_harness, graph_server, mailbox):
    await collector_harness.apply_definitions(mailbox.build_inbox_spec())
    collector_harness.update_settings(test_poll_seconds=0)

    async with collector_harness.handle_requests():
        await run_test_poll(collector_harness.ctx, "reports")  # Caches the access token.
        connection_count = graph_server.connection_count
        collector_harness.update_settings(allow_loopback=False)
        with pytest.raises(PermanentError, match=r"The request to .* a loopback address"):
            await run_test_poll(collector_harness.ctx, "reports")

    assert graph_server.connection_count == connection_count
