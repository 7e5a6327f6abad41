"""Each attachment of a matched mail is a delivery, or is listed as ignored with a reason."""

from sqlalchemy import insert

from mailtable_core.operations.mail.messages import get_message
from mailtable_core.state.tables.router import routings
from tests.support.harnesses.loader import START_TIME, build_csv


async def test_attachments_beside_loaded_file_are_listed(loader_harness):
    await loader_harness.apply_feed()
    xml = b'<?xml version="1.0"?><rows><row sku="b"/></rows>'
    message_id = await loader_harness.store_message(
        {"north.csv": build_csv("a,1"), "south.xml": xml, "old.csv": build_csv()}
    )
    del loader_harness.attachments_by_message_id[message_id][2]
    routing = {"feeds": ["orders"], "parts": {"orders": [0, 1]}, "routed_at": START_TIME}
    await loader_harness.ctx.state.execute(
        insert(routings).values(message_id=message_id, **routing)
    )

    [delivery] = await loader_harness.route_messages(message_id)

    unreadable, unmatched = (await get_message(loader_harness.ctx, message_id)).ignored_attachments
    assert (delivery.filename, delivery.status) == ("north.csv", "loaded")
    assert (unreadable.filename, unmatched.filename) == ("south.xml", "old.csv")
    assert "XML" in unreadable.reason
    assert "`filename`" in unmatched.reason
