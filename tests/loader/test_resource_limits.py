"""A backlog or a large file neither exhausts the loader nor delays small feeds."""

import asyncio
from collections import Counter
from io import BytesIO

import polars as pl

from mailtable_core.operations.repair.reloads import reload
from mailtable_loader.parsing import parser_limiter
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.parsing.spool import RowSpool
from tests.support.harnesses.loader import build_csv, get_outcome_codes
from tests.support.wait import async_wait_until

MIB = 1024**2


async def test_file_that_exceeds_the_spool_limit_is_held_alone(loader_harness, monkeypatch):
    monkeypatch.setattr("mailtable_loader.parsing.spool.MAX_MEMORY_BYTES", 0)
    ctx, parquet = loader_harness.ctx, BytesIO()
    ctx.settings = ctx.settings.model_copy(update={"max_spool_bytes": MIB})
    pl.DataFrame({"sku": ["x" * 1000] * 2000, "price": 1}).write_parquet(parquet)
    await loader_harness.apply_feed()

    deliveries = await loader_harness.load_batch(
        build_csv("a,1"), {"orders.parquet": parquet.getvalue()}, build_csv("b,2")
    )

    assert len(parquet.getvalue()) < 10_000
    assert get_outcome_codes(deliveries) == ["loaded", "too_large", "loaded"]
    assert "MAILTABLE_MAX_SPOOL_BYTES" in deliveries[1].reason
    assert loader_harness.fetch_skus() == ["a", "b"]


def build_parquet(letter):
    """Return a file of a few kilobytes whose encoded rows take 0.4 MiB."""
    parquet = BytesIO()
    pl.DataFrame({"sku": [letter * 1000] * 400, "price": 1}).write_parquet(parquet)
    return parquet.getvalue()


async def test_messages_that_exceed_the_spool_limit_together_load_and_reload_within_it(
    loader_harness, monkeypatch
):
    spool_sizes, add_chunk = [], RowSpool.add

    def record_spool_size(self, delivery_id, chunk):
        add_chunk(self, delivery_id, chunk)
        spool_sizes.append(self.byte_count)

    monkeypatch.setattr(RowSpool, "add", record_spool_size)
    ctx = loader_harness.ctx
    ctx.settings = ctx.settings.model_copy(update={"max_spool_bytes": MIB})
    await loader_harness.apply_feed()

    deliveries = await loader_harness.load_batch(
        *({"orders.parquet": build_parquet(letter)} for letter in "abcd")
    )
    await reload(ctx, feed="orders")

    assert get_outcome_codes(deliveries) == ["loaded"] * 4
    assert Counter(sku[0] for sku in loader_harness.fetch_skus()) == dict.fromkeys("abcd", 400)
    assert max(spool_sizes) <= MIB


async def test_file_that_takes_its_message_over_the_spool_limit_is_held(loader_harness):
    ctx = loader_harness.ctx
    ctx.settings = ctx.settings.model_copy(update={"max_spool_bytes": MIB})
    await loader_harness.apply_feed()

    deliveries = await loader_harness.load_batch(
        {f"{letter}.parquet": build_parquet(letter) for letter in "abc"}
    )

    assert get_outcome_codes(deliveries) == ["loaded", "loaded", "too_large"]


async def test_ignored_attachments_count_towards_the_batch_limit(loader_harness, monkeypatch):
    batch_sizes, parse_batch = [], BatchParser.parse_batch_prefix

    async def record_batch_size(self, plan, batch, spool, **options):
        batch_sizes.append(len(batch))
        return await parse_batch(self, plan, batch, spool, **options)

    monkeypatch.setattr(BatchParser, "parse_batch_prefix", record_batch_size)
    await loader_harness.apply_feed()
    for sku, message_size in zip("abcd", [10 * MIB, 10 * MIB, 1000, 1000], strict=True):
        await loader_harness.store_message(build_csv(f"{sku},1"), size=message_size)

    assert get_outcome_codes(await loader_harness.route_messages()) == ["loaded"] * 4
    assert batch_sizes == [1, 1, 2]


async def test_small_file_loads_while_large_files_occupy_every_parser_and_table_permit(
    loader_harness, monkeypatch
):
    resume_large_jobs, large_jobs, run_job = asyncio.Event(), [], loader_harness.loader._sandbox.run

    async def block_large_jobs(function_name, job, inputs):
        if b"large" in inputs[0].content[:500]:
            large_jobs.append(job)
            await resume_large_jobs.wait()
        async for result in run_job(function_name, job, inputs):
            yield result

    ctx, loader = loader_harness.ctx, loader_harness.loader
    ctx.settings = ctx.settings.model_copy(update={"loader_tables": 4})
    monkeypatch.setattr(loader._sandbox, "run", block_large_jobs)
    monkeypatch.setattr(parser_limiter, "SLOW_BATCH_SECONDS", 0.01)
    monkeypatch.setattr(loader._batch_parser, "_limiter", parser_limiter.ParserLimiter(2))
    for name in ("orders", "large_1", "large_2", "large_3", "large_4"):
        await loader_harness.apply_feed(name, table=name)
    large_file = build_csv("x" * 2 * MIB + ",1")
    message_id = await loader_harness.store_message(large_file, subject="large")
    for number in range(1, 5):
        events = loader_harness.build_match_events(message_id, to=f"large_{number}")
        await loader.on_feeds_matched(events)
    await async_wait_until(lambda: len(large_jobs) == 2)

    message_id = await loader_harness.store_message(build_csv("a,1"))
    await loader.on_feeds_matched(loader_harness.build_match_events(message_id))

    await async_wait_until(lambda: loader_harness.fetch_skus() == ["a"])
    assert len(large_jobs) == 2
    resume_large_jobs.set()
    await loader.wait_until_idle()
    assert len(loader_harness.fetch_rows(table="large_4")) == 1
