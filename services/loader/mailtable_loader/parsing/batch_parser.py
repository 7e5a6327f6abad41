"""The parent side of parsing: resolves a batch's payloads and sends them to the parser process."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import UTC
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from mailtable_core.context import Context
from mailtable_core.definitions.feed.pipeline_spec import resolve_file_secrets
from mailtable_core.definitions.feed.policies import COLUMN_WAIVER_POLICIES
from mailtable_core.errors import TransientError
from mailtable_core.statuses import ReasonCode
from mailtable_loader.batches import MAX_SMALL_BYTES, count_input_bytes
from mailtable_loader.models import Delivery, ParsedDelivery
from mailtable_loader.parsing.job import ParseInput, ParseJob, ParseReport
from mailtable_loader.parsing.job_runner import ParseInputBuilder, run_parse_job
from mailtable_loader.parsing.parser_limiter import ParserLimiter
from mailtable_loader.parsing.spool import RowSpool, compute_spool_limit
from mailtable_loader.payloads.base import Payload, StoredFile
from mailtable_loader.payloads.hints import add_download_hints, add_payload_hints
from mailtable_loader.payloads.registry import get_delivery_resolver
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.repositories.prior_deliveries import list_recent_column_sets
from mailtable_loader.writing.load_order import compute_report_date, list_report_date_columns
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.sandbox.pool import Sandbox

# These failures can be caused by the host, for example by memory pressure, as well as by a file.
_PARSER_FAILURE_CODES = (ReasonCode.PARSER_CRASHED, ReasonCode.PARSER_STALLED)


class _SpoolLimitError(Exception):
    """Aborts a job, because a chunk of `delivery_id` took the batch over its spool limit."""

    def __init__(self, delivery_id: str, max_bytes: int) -> None:
        self.delivery_id = delivery_id
        self.file_error = InvalidFileError(
            ReasonCode.TOO_LARGE,
            f"The message's files take over {max_bytes:,} bytes when encoded for the database. "
            "The limit is MAILTABLE_MAX_SPOOL_BYTES, or half of the disk for temporary files if "
            "that is less. Raise it and retry, or ask for a smaller file.",
        )


class _BatchOutput(NamedTuple):
    """Limits the bytes that one batch adds to `spool`, and reports when a job starts."""

    spool: RowSpool
    initial_bytes: int
    max_bytes: int
    is_single_message: bool
    on_job_start: Callable[[], None]

    def add_chunk(self, delivery_id: str, chunk: bytes) -> None:
        if self.spool.byte_count - self.initial_bytes + len(chunk) > self.max_bytes:
            raise _SpoolLimitError(delivery_id, self.max_bytes)
        self.spool.add(delivery_id, chunk)


class BatchParser:
    def __init__(self, ctx: Context, sandbox: Sandbox, limiter: ParserLimiter) -> None:
        self._ctx = ctx
        self._limiter = limiter
        self._sandbox = sandbox

    async def parse_batch(
        self, plan: LoadPlan, batch: Sequence[Delivery], spool: RowSpool
    ) -> list[ParsedDelivery]:
        """Write the encoded rows of `batch` to `spool`. A file's error goes into its report."""
        files: list[ParsedDelivery] = []
        while remaining_deliveries := batch[len(files) :]:
            files += await self.parse_batch_prefix(plan, remaining_deliveries, spool)
        return files

    async def parse_batch_prefix(
        self,
        plan: LoadPlan,
        batch: Sequence[Delivery],
        spool: RowSpool,
        on_job_start: Callable[[], None] = lambda: None,
    ) -> list[ParsedDelivery]:
        """Parse the first message of `batch`, and as many more as fit in the spool limit."""
        max_bytes = compute_spool_limit(self._ctx.settings.max_spool_bytes)
        while True:
            is_single_message = batch[0].message_id == batch[-1].message_id
            output = _BatchOutput(
                spool, spool.byte_count, max_bytes, is_single_message, on_job_start
            )
            try:
                return await self._parse_with_permit(plan, batch, output)
            except _SpoolLimitError as error:
                spool.discard(delivery.id for delivery in batch)
                batch = _truncate_batch(batch, error.delivery_id)

    async def _parse_with_permit(
        self, plan: LoadPlan, batch: Sequence[Delivery], output: _BatchOutput
    ) -> list[ParsedDelivery]:
        is_large = count_input_bytes(batch) > MAX_SMALL_BYTES
        async with self._limiter.admit_batch(is_large=is_large), AsyncExitStack() as local_files:
            files = await self._parse_deliveries(plan, batch, output, local_files)
        await add_payload_hints(self._ctx, files)
        await add_download_hints(self._ctx, plan.feed, files)
        return files

    async def _parse_deliveries(
        self,
        plan: LoadPlan,
        batch: Sequence[Delivery],
        output: _BatchOutput,
        local_files: AsyncExitStack,
    ) -> list[ParsedDelivery]:
        now = self._ctx.now().astimezone(UTC)
        payloads: list[Payload | InvalidFileError] = []
        for resolver, group in groupby(batch, partial(get_delivery_resolver, plan.feed)):
            payloads += await resolver.resolve_payloads(self._ctx, list(group), plan.columns)
        builder = ParseInputBuilder(plan, now)
        for delivery, payload in zip(batch, payloads, strict=True):
            if isinstance(payload, InvalidFileError):
                builder.add_error(delivery, payload)
            else:
                content = await self._open_content(payload, local_files)
                builder.add_payload(delivery, payload, content)
        reports: dict[str, ParseReport] = {}
        plans = {delivery.id: _apply_column_waivers(plan, delivery) for delivery in batch}
        for group_plan, group_inputs in groupby(
            builder.inputs, lambda item: plans[item.delivery_id]
        ):
            job = await self._build_job(group_plan, batch)
            output.on_job_start()
            reports |= await self._parse_inputs(job, list(group_inputs), output)
        files = builder.assign_reports(reports)
        for file in files:
            delivery = file.delivery
            if delivery.order_at:
                file.report_date = delivery.report_date
            else:
                date_columns = list_report_date_columns(plan.feed)
                dates = chain.from_iterable(map(file.list_metadata_values, date_columns))
                file.report_date = compute_report_date(dates, delivery.received_at)
        return files

    async def _open_content(self, payload: Payload, local_files: AsyncExitStack) -> bytes | Path:
        if not isinstance(payload.content, StoredFile):
            return payload.content
        local_path = self._ctx.originals.open_local_path(payload.content.key)
        return await local_files.enter_async_context(local_path)

    async def _build_job(self, plan: LoadPlan, batch: Sequence[Delivery]) -> ParseJob:
        secrets = resolve_file_secrets(plan.feed, self._ctx.cipher)
        column_sets = []
        if plan.sketch_columns:
            column_sets = await self._ctx.state.read(list_recent_column_sets, batch)
        return plan.build_parse_job(secrets, column_sets)

    async def _parse_inputs(
        self,
        job: ParseJob,
        inputs: Sequence[ParseInput],
        output: _BatchOutput,
        *,
        can_retry: bool = True,
    ) -> dict[str, ParseReport]:
        """Return the reports by delivery id. If the job fails, bisect `inputs` for the cause."""
        try:
            return await run_parse_job(self._sandbox, job, inputs, output.add_chunk)
        except _SpoolLimitError as error:
            if not output.is_single_message:
                raise
            output.spool.discard(parse_input.delivery_id for parse_input in inputs)
            other_inputs = [item for item in inputs if item.delivery_id != error.delivery_id]
            reports = await self._parse_inputs(job, other_inputs, output) if other_inputs else {}
            return reports | {error.delivery_id: ParseReport(error.file_error)}
        except InvalidFileError as error:
            output.spool.discard(parse_input.delivery_id for parse_input in inputs)
            if middle_index := len(inputs) // 2:
                first_reports = await self._parse_inputs(job, inputs[:middle_index], output)
                return first_reports | await self._parse_inputs(job, inputs[middle_index:], output)
            if error.code in _PARSER_FAILURE_CODES:
                try:
                    await run_parse_job(self._sandbox, job, [], output.add_chunk)
                except InvalidFileError:
                    raise TransientError("The parser process fails even on an empty job.") from None
                if can_retry:
                    return await self._parse_inputs(job, inputs, output, can_retry=False)
            return {inputs[0].delivery_id: ParseReport(error)}


def _truncate_batch(batch: Sequence[Delivery], delivery_id: str) -> Sequence[Delivery]:
    """Return the messages before that of `delivery_id`, or the first message if there are none."""
    message_ids = [delivery.message_id for delivery in batch]
    message_id = next(delivery.message_id for delivery in batch if delivery.id == delivery_id)
    return batch[: message_ids.index(message_id) or message_ids.count(message_id)]


def _apply_column_waivers(plan: LoadPlan, delivery: Delivery) -> LoadPlan:
    """Return the plan for reading `delivery`, whose column checks a user may have waived."""
    policies = dict(
        policy for code, policy in COLUMN_WAIVER_POLICIES.items() if delivery.is_waived(code)
    )
    return replace(plan, feed=plan.feed.model_copy(update=policies)) if policies else plan
