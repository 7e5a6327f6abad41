"""Retention of failed messages and of the audit log, and deletes from an object store."""

from datetime import timedelta

import pytest
from sqlalchemy import insert, select

from mailtable.runtime.runner import run_once
from mailtable_core.context import open_context
from mailtable_core.settings import Settings
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.console import audit_log
from mailtable_core.storage.factory import open_original_store
from tests.support.servers.receivers import HttpReceiver

SETTINGS = {"MAILTABLE_KEEP_FAILED_DAYS": "30", "MAILTABLE_KEEP_AUDIT_LOG_DAYS": "30"}


async def insert_failed_message(ctx, message_id, *, age_days, **changes):
    collected_at = ctx.now() - timedelta(age_days)
    row = dict.fromkeys(("sender", "subject", "shown_sender", "shown_subject", "fingerprint"), "")
    row |= {"id": message_id, "inbox": "reports", "uid": 1, "size": 1, "failed": True}
    row |= {"attachments": [], "record": {}, "received_at": collected_at}
    await ctx.state.execute(insert(messages).values(collected_at=collected_at, **row | changes))


@pytest.mark.parametrize(
    ("settings", "expected_ids"),
    [({}, {"expired", "recent", "retried"}), (SETTINGS, {"recent", "retried"})],
)
async def test_expired_failed_message_is_deleted_unless_retried(env, settings, expected_ids):
    async with open_context(Settings.from_env(env | settings)) as ctx:
        await ctx.originals.put({"2020-01/expired.eml": b"imported"})
        await insert_failed_message(ctx, "expired", age_days=31, original="2020-01/expired.eml")
        await insert_failed_message(ctx, "recent", age_days=29)
        await insert_failed_message(ctx, "retried", age_days=31, retry_at=ctx.now())

        await run_once(ctx, ["collector"])

        assert {row.id for row in await ctx.state.fetch_rows(select(messages))} == expected_ids
        stored_keys = await ctx.originals.find_existing(["2020-01/expired.eml"])
        assert bool(stored_keys) == ("expired" in expected_ids)


@pytest.mark.parametrize(("settings", "expired_count"), [({}, 1500), (SETTINGS, 0)])
async def test_expired_audit_entries_are_deleted_except_feed_edits(env, settings, expired_count):
    async with open_context(Settings.from_env(env | settings)) as ctx:
        entries = [("update feed", 400), *[("sign in", 31)] * 1500, ("release", 29)]
        rows = [{"action": action, "at": ctx.now() - timedelta(age)} for action, age in entries]
        statement = insert(audit_log).values(actor="ops", target="orders", detail={})
        await ctx.state.write(lambda db: db.execute(statement, rows))

        await run_once(ctx, ["collector"])

        remaining = await ctx.state.fetch_rows(select(audit_log).order_by(audit_log.c.id))
    expected_actions = ["update feed", *["sign in"] * expired_count, "release"]
    assert [row.action for row in remaining] == expected_actions


async def test_originals_are_deleted_from_google_cloud_storage():
    stored_paths = {"/mail/a.eml", "/mail/b.eml", "/mail/kept.eml"}

    def build_storage_response(request):
        """Answer POST, the bulk delete, with 501, and a DELETE of a missing key with 404."""
        if request.method == "GET":
            return 200, {}, b"<ListBucketResult></ListBucketResult>"
        if request.method != "DELETE":
            return 501, {}, b""
        status = 204 if request.path in stored_paths else 404
        stored_paths.discard(request.path)
        return status, {}, b""

    with HttpReceiver() as server:
        server.respond = build_storage_response
        settings = Settings(
            originals_url="s3://mail",
            s3_endpoint=f"http://127.0.0.1:{server.port}",
            s3_region="auto",
            s3_access_key_id="test-key",
            s3_secret_access_key="test-secret",
        )
        await open_original_store(settings).delete(["a.eml", "missing.eml", "b.eml"])

    assert stored_paths == {"/mail/kept.eml"}
