"""`payload: link`, against an HTTPS server on loopback."""

import logging
import threading
import time
from datetime import timedelta

import pytest
from sqlalchemy import insert, select

from mailtable_core.errors import TransientError
from mailtable_core.maintenance.retention import prune_expired_mail
from mailtable_core.net.address_policy import AddressPolicy
from mailtable_core.operations.deliveries import get_delivery, list_deliveries
from mailtable_core.operations.destinations import run_audit
from mailtable_core.operations.monitoring.feeds import list_feeds
from mailtable_core.operations.repair.delivery_actions import release_delivery, retry_deliveries
from mailtable_core.operations.repair.reloads import reload
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.loader_requests import MatchedParts, SimulateLoadsRequest
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.state.tables.router import routings
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.links import download
from mailtable_loader.payloads import link
from mailtable_loader.workers import link_downloader
from tests.support.factories.bodies import build_body_mail
from tests.support.harnesses.loader import get_outcome_codes
from tests.support.servers.reports import SECRET_TOKEN, ReportServer

CSV_RESPONSE = (200, {}, b"sku,price\na,1\n")
LOGIN_PAGE = b"<!DOCTYPE html><form><input type='password'></form>"


@pytest.fixture
def server(dovecot):
    with ReportServer(dovecot.ca) as server:
        yield server


async def apply_link_feed(loader_harness, name="orders", feed_keys=None, **link):
    link = {"hosts": ["localhost"], **link}
    await loader_harness.apply_feed(name, payload="link", link=link, **feed_keys or {})


async def load_link(loader_harness, url, **message):
    mail = build_body_mail(html=f'<a href="{url}">Download</a>')
    return await loader_harness.load_message(mail, **message)


async def resume_downloads(loader_harness):
    await loader_harness.loader._scheduler.scan_waiting_tables(ignore_backoff=True)
    await loader_harness.loader.wait_until_idle()


async def retry_delivery(loader_harness, delivery):
    await retry_deliveries(loader_harness.ctx, [delivery.id])
    return (await get_delivery(loader_harness.ctx, delivery.id)).delivery


async def read_payload_keys(ctx):
    return [row.payload_key for row in await ctx.state.fetch_rows(select(deliveries))]


@pytest.mark.parametrize("max_buffered_bytes", [0, link.MAX_BUFFERED_BYTES])
async def test_link_is_downloaded_once_and_reloaded_from_the_store(
    loader_harness, server, monkeypatch, max_buffered_bytes
):
    monkeypatch.setattr(link, "MAX_BUFFERED_BYTES", max_buffered_bytes)
    await apply_link_feed(loader_harness)

    delivery = await load_link(loader_harness, server.build_url())
    server.responses = [(200, {}, b"sku,price\nchanged,2\n")]
    await loader_harness.route_messages()
    await loader_harness.apply_feed(metadata={"subject": "subject"})
    await reload(loader_harness.ctx, feed="orders")

    assert (delivery.status, delivery.filename) == ("loaded", "download.csv")
    assert loader_harness.fetch_rows("sku, subject") == [("a", "Daily orders")]
    assert len(server.requests) == 1


async def test_same_file_from_another_message_is_a_duplicate(loader_harness, server):
    await apply_link_feed(loader_harness)

    results = [await load_link(loader_harness, server.build_url(f"/{n}")) for n in (1, 2)]

    assert get_outcome_codes(results) == ["loaded", "repeated_file"]


async def test_two_links_of_one_message_load_into_one_table(loader_harness, server):
    server.respond = lambda request: (200, {}, f"sku,price\n{request.path[1:]},1\n".encode())
    html = "".join(f'<a href="{server.build_url(f"/{name}")}">{name}</a>' for name in ("uk", "de"))
    message_id = await loader_harness.store_message(build_body_mail(html=html))

    for name in ("uk", "de"):
        await apply_link_feed(loader_harness, name, text={"exact": name})
        await loader_harness.route_messages(message_id, to=name)

    assert sorted(loader_harness.fetch_skus()) == ["de", "uk"]


async def test_concurrent_downloads_load_in_order_of_arrival(loader_harness, server):
    is_second_requested = threading.Event()

    def respond(request):
        if request.path == "/first.csv":
            assert is_second_requested.wait(30)
            time.sleep(0.3)
        is_second_requested.set()
        return 200, {}, f"sku,price\n{request.path},1\n".encode()

    server.respond = respond
    await apply_link_feed(loader_harness, feed_keys={"mode": "replace"})
    for path in ("/first.csv", "/second.csv"):
        await loader_harness.store_message(build_body_mail(text=server.build_url(path)))

    assert get_outcome_codes(await loader_harness.route_messages()) == ["loaded", "loaded"]
    assert loader_harness.fetch_skus() == ["/second.csv"]


async def test_links_of_a_backlog_share_connections(loader_harness, dovecot):
    connected_hosts = []

    async def resolve(host):
        connected_hosts.append(host)
        return ["127.0.0.1"]

    loader_harness.ctx.address_policy = AddressPolicy(loader_harness.ctx.settings, resolve)
    await apply_link_feed(loader_harness)
    with ReportServer(dovecot.ca, keep_alive=True) as server:
        server.respond = lambda request: (200, {}, f"sku,price\n{request.path},1\n".encode())
        for number in range(8):
            mail = build_body_mail(text=server.build_url(f"/{number}.csv"))
            await loader_harness.store_message(mail)

        assert get_outcome_codes(await loader_harness.route_messages()) == ["loaded"] * 8

    assert 0 < len(connected_hosts) <= link_downloader.MAX_CONCURRENT_DOWNLOADS


async def test_link_is_downloaded_while_destination_is_down(loader_harness, server, monkeypatch):
    def fail_to_connect(*_):
        raise TransientError("Cannot connect to Postgres.")

    await apply_link_feed(loader_harness)
    server.responses = [CSV_RESPONSE, (410, {}, b"")]
    with monkeypatch.context() as patch:
        patch.setattr(ConnectionPool, "acquire", fail_to_connect)
        delivery = await load_link(loader_harness, server.build_url())
    assert (delivery.status, len(server.requests)) == ("waiting", 1)

    await resume_downloads(loader_harness)

    assert loader_harness.fetch_skus() == ["a"]


async def test_outages_are_retried_and_do_not_block_later_links(loader_harness, server, caplog):
    caplog.set_level(logging.DEBUG)
    ctx = loader_harness.ctx
    await apply_link_feed(loader_harness)
    server.responses = [(503, {"Retry-After": "600"}, b""), (200, {}, b"sku,price\nb,1\n")]
    delivery = await load_link(loader_harness, server.build_url(), received_at=ctx.now())
    waiting_for = (await get_delivery(ctx, delivery.id)).waiting_for
    assert "503" in waiting_for
    assert (await load_link(loader_harness, server.build_url("/b"))).status == "loaded"

    truncated = (200, {"Content-Length": 99}, b"sku,price\ncut,1\n")
    for response in [(202, {}, b"Soon"), (404, {}, b""), (200, {}, b""), truncated, CSV_RESPONSE]:
        assert loader_harness.fetch_skus() == ["b"]
        server.responses = [response]
        await resume_downloads(loader_harness)

    assert sorted(loader_harness.fetch_skus()) == ["a", "b"]
    logged_fields = str([vars(record) for record in caplog.records])
    assert "table_waiting" in logged_fields
    assert SECRET_TOKEN not in logged_fields + waiting_for


async def test_unavailable_link_is_not_reported_as_a_destination_outage(loader_harness, server):
    async def list_problem_codes():
        [status] = await list_feeds(ctx)
        return {problem.code for problem in status.problems}

    ctx = loader_harness.ctx
    await apply_link_feed(loader_harness)
    server.responses = [(202, {}, b"")]
    await load_link(loader_harness, server.build_url())
    assert not await list_problem_codes() & {"destination_down", "deliveries_stuck"}

    later = ctx.now() + timedelta(minutes=11)
    ctx.now = lambda: later
    assert "deliveries_stuck" in await list_problem_codes()


async def test_download_that_keeps_failing_is_held(loader_harness, server, monkeypatch):
    monkeypatch.setattr(link_downloader, "MAX_RETRY_DAYS", 0)
    await apply_link_feed(loader_harness)
    server.responses = [(500, {}, b"")]
    await load_link(loader_harness, server.build_url())

    await resume_downloads(loader_harness)

    assert get_outcome_codes(await list_deliveries(loader_harness.ctx)) == ["link_failed"]


async def test_permanent_failures_are_held_without_the_link(loader_harness, server, monkeypatch):
    monkeypatch.setattr(download, "MAX_DOWNLOAD_BYTES", 100)
    await apply_link_feed(loader_harness)
    other_host_url = server.build_url(host="127.0.0.1")
    cases = [
        ((403, {}, b""), "link_expired"),
        ((404, {}, b""), "link_expired"),
        ((401, {}, b""), "link_login"),
        ((200, {}, LOGIN_PAGE), "link_login"),
        ((200, {}, b"\n<html><p>This link has expired."), "link_login"),
        ((302, {"Location": other_host_url}, b""), "link_denied"),
        ((302, {"Location": f"/{SECRET_TOKEN}"}, b""), "link_failed"),
        ((200, {}, b"a,1\n" * 26), "too_large"),
        ((206, {}, CSV_RESPONSE[2]), "link_failed"),
    ]
    for response, expected_code in cases:
        server.responses = [response]
        delivery = await load_link(loader_harness, server.build_url())
        assert (delivery.status, delivery.reason_code) == ("held", expected_code)
        assert SECRET_TOKEN not in str(await get_delivery(loader_harness.ctx, delivery.id))
    assert {request.headers["Host"] for request in server.requests} == {f"localhost:{server.port}"}
    assert SECRET_TOKEN not in str(loader_harness.deployment.read_events("delivery-held"))

    await reload(loader_harness.ctx, feed="orders")
    assert (await list_deliveries(loader_harness.ctx))[0].reason == delivery.reason
    server.responses = [CSV_RESPONSE]
    assert (await retry_delivery(loader_harness, delivery)).status == "loaded"


async def test_headers_go_only_to_the_origin_of_the_link(loader_harness, server, dovecot):
    hosts = ["localhost", "127.0.0.1"]
    await apply_link_feed(loader_harness, hosts=hosts, headers={"X-Api-Key": "key"})
    with ReportServer(dovecot.ca) as other_port_server:
        other_port_server.responses = [(302, {"Location": server.build_url(host=hosts[1])}, b"")]
        locations = ["/next", other_port_server.build_url()]
        server.responses = [*((307, {"Location": url}, b"") for url in locations), CSV_RESPONSE]

        assert (await load_link(loader_harness, server.build_url())).status == "loaded"

    assert [request.headers["X-Api-Key"] for request in server.requests] == ["key", "key", None]
    assert [request.headers["X-Api-Key"] for request in other_port_server.requests] == [None]


async def test_address_policy_applies_to_a_redirect(loader_harness, server):
    class LoopbackAliasPolicy(AddressPolicy):
        def get_denial_reason(self, address_text):
            return None if address_text == "127.0.0.1" else "a private address"

    async def resolve(host):
        return {"localhost": ["127.0.0.1"], "files.example": ["denied"]}[host]

    ctx = loader_harness.ctx
    ctx.address_policy = LoopbackAliasPolicy(ctx.settings, resolve)
    await apply_link_feed(loader_harness, hosts=["localhost", "files.example"])
    server.responses = [(302, {"Location": server.build_url(host="files.example")}, b"")]

    delivery = await load_link(loader_harness, server.build_url())

    assert delivery.reason_code == "link_denied"
    assert "files.example is not allowed. The host resolves to a private" in delivery.reason


async def test_link_of_forged_mail_is_requested_only_after_release(loader_harness, server):
    await apply_link_feed(loader_harness)

    delivery = await load_link(loader_harness, server.build_url(), authentication="fail")
    assert (delivery.reason_code, server.requests) == ("authentication_failed", [])

    await release_delivery(loader_harness.ctx, delivery.id)
    assert loader_harness.fetch_skus() == ["a"]


async def test_each_reason_leads_to_the_right_link(loader_harness, server):
    server.respond = lambda request: (
        CSV_RESPONSE if request.path == "/report" else (200, {}, b"term,text\nx,y\n")
    )
    html = "".join(f'<a href="{server.build_url(f"/{n}")}">{n}</a>' for n in ("terms", "report"))
    await loader_harness.apply_feed()
    delivery = await loader_harness.load_message(build_body_mail(html=html, logo=True))
    assert "has a link to localhost" in delivery.reason

    await apply_link_feed(loader_harness)
    assert "'terms', 'report'" in (await retry_delivery(loader_harness, delivery)).reason
    assert server.requests == []

    await apply_link_feed(loader_harness, text={"exact": "terms"})
    assert (await retry_delivery(loader_harness, delivery)).reason_code == "missing_column"
    [wrong_key] = await read_payload_keys(loader_harness.ctx)

    await apply_link_feed(loader_harness, url={"contains": "/report"})
    assert (await retry_delivery(loader_harness, delivery)).status == "loaded"
    assert [request.path for request in server.requests] == ["/terms", "/report"]
    assert not await loader_harness.ctx.originals.find_existing([wrong_key])


@pytest.mark.parametrize("error_body", [b'{"error": "not ready"}', b"Try again later\n"])
@pytest.mark.parametrize(
    ("feed_keys", "report"), [({}, CSV_RESPONSE[2]), ({"header_row": "none"}, b"a,1\n")]
)
async def test_error_response_is_downloaded_again_on_retry(
    loader_harness, server, error_body, feed_keys, report
):
    await apply_link_feed(loader_harness, feed_keys=feed_keys)
    server.responses = [(200, {}, error_body)]
    delivery = await load_link(loader_harness, server.build_url())
    assert delivery.status == "held"
    assert "A retry downloads the link again." in delivery.reason
    error_keys = await read_payload_keys(loader_harness.ctx)

    server.responses = [(200, {}, report)]
    assert (await retry_delivery(loader_harness, delivery)).status == "loaded"

    assert loader_harness.fetch_skus() == ["a"]
    assert not await loader_harness.ctx.originals.find_existing(error_keys)


async def test_report_with_renamed_columns_survives_retries_after_expiry(loader_harness, server):
    await apply_link_feed(loader_harness)
    server.responses = [(200, {}, b"artikel,preis\na,1\n")]
    delivery = await load_link(loader_harness, server.build_url())
    for response in [(410, {}, b""), (503, {}, b""), (200, {}, b"Expired")]:
        server.responses = [response]
        assert (await retry_delivery(loader_harness, delivery)).reason_code == "missing_column"

    columns = [{"name": "sku", "source": "artikel"}, {"name": "price", "source": "preis"}]
    await apply_link_feed(loader_harness, feed_keys={"columns": columns})

    assert (await retry_delivery(loader_harness, delivery)).status == "loaded"
    assert (loader_harness.fetch_skus(), len(server.requests)) == (["a"], 4)


async def test_automatic_reply_is_ignored_unless_it_has_the_link(loader_harness, server):
    await apply_link_feed(loader_harness)

    results = await loader_harness.load_message(build_body_mail(text="Away."), is_auto_reply=True)
    delivery = await load_link(loader_harness, server.build_url(), is_auto_reply=True)

    assert (results, delivery.status) == ([], "loaded")


async def test_dry_run_requests_no_link(loader_harness, server):
    await apply_link_feed(loader_harness)
    message_id = await loader_harness.store_message(build_body_mail(text=server.build_url()))

    request = SimulateLoadsRequest([MatchedParts("orders", message_id, [])])
    [[outcome]] = await send_request(loader_harness.ctx, request)

    assert outcome["reason"] == "The file would be downloaded from localhost."
    assert server.requests == []


async def test_download_is_audited_and_pruned_with_its_message(loader_harness, server):
    ctx = loader_harness.ctx
    await apply_link_feed(loader_harness)
    delivery = await load_link(loader_harness, server.build_url())
    routing = {"message_id": delivery.message_id, "feeds": ["orders"], "parts": {"orders": []}}
    await ctx.state.execute(insert(routings).values(**routing, routed_at=ctx.now()))
    keys = await read_payload_keys(ctx)
    stored_files = await ctx.originals.get(keys)
    assert (await run_audit(ctx)).findings == []

    await ctx.originals.delete(keys)
    assert [finding.code for finding in (await run_audit(ctx)).findings] == ["original_missing"]

    await ctx.originals.put(stored_files)
    later = ctx.now() + timedelta(days=ctx.settings.keep_loaded_days + 1)
    ctx.now = lambda: later
    assert await prune_expired_mail(ctx) == 1
    assert not await ctx.originals.find_existing(keys)
    assert (await run_audit(ctx)).findings == []
