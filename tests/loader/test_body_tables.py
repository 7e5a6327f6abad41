"""`payload: body`."""

from mailtable_core.operations.deliveries import get_delivery
from mailtable_core.operations.mail.messages import get_message
from mailtable_core.operations.mail.routing import explain_routing
from mailtable_core.operations.repair.delivery_actions import retry_deliveries
from mailtable_core.operations.repair.reloads import reload
from tests.support.factories.bodies import build_body_mail, build_html_table
from tests.support.harnesses.loader import get_outcome_codes

TABLE = build_html_table("SKU,Price", "a,1", "b,2")
SIGNATURE = build_html_table("Acme Ltd,Leeds,UK", "Phone,0113,496", "Fax,0113,497", "Web,a,b")
PAGE = (
    f"Hello<table><tr><td>{build_html_table('Daily orders')}</td></tr>"
    f"<tr><td>{TABLE}</td></tr><tr><td>{SIGNATURE}</td></tr></table>"
)


async def test_data_table_is_found_among_layout_tables_and_loads_once(loader_harness):
    await loader_harness.apply_feed(payload="body")

    results = [await loader_harness.load_message(build_body_mail(html=PAGE)) for _ in range(2)]

    assert get_outcome_codes(results) == ["loaded", "repeated_rows"]
    assert loader_harness.fetch_rows() == [("a", 1), ("b", 2)]


async def test_delimited_text_loads_without_greeting_and_signature(loader_harness):
    await loader_harness.apply_feed(payload="body", columns=[{"name": "sku"}, {"name": "price"}])
    text = "Hi team,\n\nsku,price\nKöln,1\n\nb,2\n\nIf in doubt, call us.\n\nRegards,\nAcme\n"

    await loader_harness.load_message(build_body_mail(text=text))

    assert sorted(loader_harness.fetch_rows()) == [("Köln", "1"), ("b", "2")]


async def test_body_without_exactly_one_matching_table_is_held(loader_harness):
    await loader_harness.apply_feed(payload="body")
    mails = [
        build_body_mail(text="No orders today, sorry."),
        build_body_mail(html=SIGNATURE),
        build_body_mail(html=f"Thanks<blockquote>{TABLE}</blockquote>", subject="RE: Daily orders"),
        build_body_mail(html=TABLE * 2),
        build_body_mail(html=build_html_table("SKU,Price", "a,twelve")),
    ]

    results = [await loader_harness.load_message(mail) for mail in mails]

    assert get_outcome_codes(results) == [*["no_file"] * 3, "several_sheets", "bad_value"]
    assert "no table with the feed's columns" in results[1].reason
    assert "is a reply" in results[2].reason


async def test_reason_suggests_payload_body_and_the_fix_works(loader_harness):
    ctx = loader_harness.ctx
    await loader_harness.apply_feed()
    await loader_harness.load_message("sku,price\nattached,1\n")
    delivery = await loader_harness.load_message(build_body_mail(html=PAGE, logo=True))
    assert "set payload: body and retry" in delivery.reason

    await loader_harness.apply_feed(payload="body")
    await retry_deliveries(ctx, [delivery.id])
    await reload(ctx, feed="orders")

    assert (await get_delivery(ctx, delivery.id)).delivery.status == "loaded"
    assert sorted(loader_harness.fetch_skus()) == ["a", "attached", "b"]


async def test_automatic_reply_is_ignored_unless_it_has_the_table(loader_harness):
    await loader_harness.apply_feed(payload="body")
    mails = [
        build_body_mail(text="I am away."),
        *(build_body_mail(html=h) for h in (SIGNATURE, PAGE)),
    ]
    message_ids = [await loader_harness.store_message(mail, is_auto_reply=True) for mail in mails]

    results = await loader_harness.route_messages()

    assert get_outcome_codes(results) == ["loaded"]
    [ignored] = (await get_message(loader_harness.ctx, message_ids[0])).ignored_attachments
    assert "automatic reply" in ignored.reason
    explanations = [await explain_routing(loader_harness.ctx, each) for each in message_ids]
    assert [each.feeds["orders"].matches for each in explanations] == [False, False, True]
