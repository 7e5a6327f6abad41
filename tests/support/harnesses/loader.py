"""An in-process loader that receives stored messages and match events directly."""

from datetime import UTC, datetime, timedelta
from hashlib import sha256
from uuid import uuid4

import pytest
from sqlalchemy import insert

from mailtable_contracts import FeedMatched, File
from mailtable_core.mime import extract_attachments
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.deliveries import list_deliveries
from mailtable_core.state.tables.collector import messages
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec

START_TIME = datetime(2026, 3, 1, tzinfo=UTC)

EXTENDED_MARIADB = pytest.param("mariadb", marks=pytest.mark.extended)
on_every_server = pytest.mark.parametrize(
    "warehouse", ["postgres", "mariadb", "mysql"], indirect=True
)
# For tests of code that does not differ between MariaDB and MySQL.
on_each_dialect = pytest.mark.parametrize(
    "warehouse", ["postgres", EXTENDED_MARIADB, "mysql"], indirect=True
)
on_mysql = pytest.mark.parametrize("warehouse", ["mariadb", "mysql"], indirect=True)


def build_csv(*rows, header="sku,price"):
    return "\n".join([header, *rows]) + "\n"


class LoaderHarness:
    def __init__(self, deployment, ctx, loader):
        self.deployment = deployment
        self.ctx = ctx
        self.loader = loader
        self.attachments_by_message_id = {}

    async def apply_feed(self, name="orders", **changes):
        await apply_file(
            self.ctx, self.deployment.write_definitions({name: build_feed_spec(**changes)})
        )

    async def store_message(self, files, *, day=None, subject="Daily orders", **columns):
        """Record a message, by default a day after the last.

        `files` can be one file's text, or the bytes of a whole message.
        """
        files = {"orders.csv": files} if isinstance(files, str) else files
        original = files if isinstance(files, bytes) else build_mail(files, subject=subject)
        attachments = [
            File(
                part=part_index,
                filename=attachment.filename,
                size=len(attachment.content),
                sha256=sha256(attachment.content).hexdigest(),
            )
            for part_index, attachment in enumerate(extract_attachments(original))
        ]
        message_id, uid = str(uuid4()), len(self.attachments_by_message_id) + 1
        row = {
            "id": message_id,
            "inbox": "reports",
            "uid": uid,
            "fingerprint": message_id,
            **dict.fromkeys(("sender", "shown_sender"), "reports@acme.example"),
            **dict.fromkeys(("subject", "shown_subject"), subject),
            "attachments": [file.model_dump() for file in attachments],
            "record": {},
            "size": len(original),
            "original": f"{message_id}.eml",
            "received_at": START_TIME + timedelta(days=uid if day is None else day),
            "collected_at": self.ctx.now(),
        }
        await self.ctx.originals.put({row["original"]: original})
        await self.ctx.state.execute(insert(messages).values(row | columns))
        self.attachments_by_message_id[message_id] = attachments
        return message_id

    def build_match_events(self, *message_ids, to="orders"):
        return [
            FeedMatched(
                id=message_id,
                time=START_TIME,
                feed=to,
                message_id=message_id,
                files=self.attachments_by_message_id[message_id],
            )
            for message_id in message_ids or self.attachments_by_message_id
        ]

    async def route_messages(self, *message_ids, to="orders"):
        """Send `message_ids`, or all, to the loader as one batch. Return their deliveries."""
        await self.loader.on_feeds_matched(self.build_match_events(*message_ids, to=to))
        await self.loader.wait_until_idle()
        deliveries = await list_deliveries(self.ctx, feed=to)
        return [
            delivery
            for delivery in reversed(deliveries)
            if delivery.message_id in (message_ids or self.attachments_by_message_id)
        ]

    async def load_message(self, files, *, to="orders", **message):
        """Return the message's delivery, or a list if it has several."""
        deliveries = await self.route_messages(await self.store_message(files, **message), to=to)
        return deliveries[0] if len(deliveries) == 1 else deliveries

    async def load_batch(self, *files):
        return await self.route_messages(
            *[await self.store_message(message_files) for message_files in files]
        )

    def fetch_rows(self, columns="sku, price", table="orders"):
        return self.deployment.warehouse.fetch_rows(table, columns)

    def fetch_skus(self):
        return [sku for (sku,) in self.fetch_rows("sku")]


def get_outcome_codes(deliveries):
    return [delivery.reason_code or delivery.status for delivery in deliveries]
