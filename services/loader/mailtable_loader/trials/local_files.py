"""Runs a trial on payloads that are in memory. It needs no state and no destination."""

from collections.abc import Mapping
from datetime import UTC, datetime

from mailtable_contracts.pipeline_spec import FileSecrets
from mailtable_loader.models import Delivery, ParsedDelivery
from mailtable_loader.parsing.job import ParseReport
from mailtable_loader.parsing.job_runner import ParseInputBuilder, run_parse_job
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.payloads.base import Payload
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.sandbox.pool import Sandbox


async def parse_local_files(
    sandbox: Sandbox,
    plan: LoadPlan,
    secrets: FileSecrets,
    payloads: Mapping[Delivery, Payload | InvalidFileError],
    spool: RowSpool,
) -> list[ParsedDelivery]:
    """Run the loader's parser job on `payloads`, and write the rows to `spool`."""
    builder = ParseInputBuilder(plan, datetime.now(UTC))
    for delivery, payload in payloads.items():
        if isinstance(payload, InvalidFileError):
            builder.add_error(delivery, payload)
        else:
            assert isinstance(payload.content, bytes)
            builder.add_payload(delivery, payload, payload.content)
    job = plan.build_parse_job(secrets, [])
    if len(builder.inputs) == 1:  # There is no other file whose rows it could repeat.
        job = job._replace(sketch_columns={})
    try:
        reports = await run_parse_job(sandbox, job, builder.inputs, spool.add)
    except InvalidFileError as error:
        reports = {parse_input.delivery_id: ParseReport(error) for parse_input in builder.inputs}
    return builder.assign_reports(reports)
