"""Fingerprints and attachment numbers are those of release 0.1.0, because ledgers store them."""

from hashlib import sha256

import pytest
from sqlalchemy import select, update

from mailtable_core.mime import extract_attachments
from mailtable_core.operations.collection.inboxes import rescan_inbox
from mailtable_core.state.tables.collector import messages
from tests.support.harnesses.collector import parse_original
from tests.upgrade.message_identities import (
    MAIL_DIRECTORIES,
    REPOSITORY,
    read_recorded_identities,
)


@pytest.fixture(params=MAIL_DIRECTORIES)
def records(request):
    if not (REPOSITORY / request.param).is_dir():
        pytest.skip(f"{request.param} is absent")
    records = read_recorded_identities(request.param)
    assert records
    return records


def test_parsed_messages_keep_fingerprints_and_attachment_numbers(records):
    for path, record in records.items():
        message = parse_original(path.read_bytes())

        named_files = [file.model_dump() for file in message.attachments if not file.recovered]
        assert message.fingerprint == record["fingerprint"], path
        assert named_files == record["attachments"], path
        assert list(message.damaged_files) == record["damaged_files"], path


def test_stored_attachment_numbers_locate_the_same_content(records):
    for path, record in records.items():
        original = path.read_bytes()
        new_files = [file.model_dump() for file in parse_original(original).attachments]
        for file in [*record["attachments"], *new_files]:
            content = extract_attachments(original)[file["part"]].content

            assert sha256(content).hexdigest() == file["sha256"], path


async def test_rescan_recognizes_messages_that_the_release_stored(
    records, collector_harness, account
):
    state = collector_harness.ctx.state
    query = select(messages.c.id, messages.c.fingerprint).order_by(messages.c.id)
    await collector_harness.apply_definitions(account.build_inbox_spec())
    account.deliver(*(path.read_bytes() for path in records))
    await collector_harness.run_once()
    # Release 0.1.0 listed only the named parts.
    for row in await state.fetch_rows(select(messages.c.id, messages.c.attachments)):
        named_files = [file for file in row.attachments if not file.get("recovered")]
        values = {"attachments": named_files, "source_type": "unseen"}
        await state.execute(update(messages).filter_by(id=row.id).values(values))
    stored_rows = await state.fetch_rows(query)

    async with collector_harness.handle_requests():
        await rescan_inbox(collector_harness.ctx, "reports", "beginning")
    await collector_harness.run_once()

    assert await state.fetch_rows(query) == stored_rows
    assert await state.fetch_rows(select(messages.c.source_type).distinct()) == [("imap",)]
    recorded_fingerprints = {record["fingerprint"] for record in records.values()}
    assert {row.fingerprint for row in stored_rows} >= recorded_fingerprints
    # A message that differs from another only in its file names has a fingerprint of its own.
    variants = {
        (record["fingerprint"], *(file["filename"] for file in record["attachments"]))
        for record in records.values()
    }
    assert len(stored_rows) == len(variants)
