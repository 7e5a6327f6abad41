"""Builds a parser job's inputs, runs it, and assigns its reports. It needs no state."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from datetime import datetime
from pathlib import Path

from mailtable_loader.models import Delivery, ParsedDelivery
from mailtable_loader.parsing.job import ParseInput, ParseJob, ParseReport
from mailtable_loader.payloads.base import Payload
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.sandbox.pool import Sandbox


class ParseInputBuilder:
    def __init__(self, plan: LoadPlan, now: datetime) -> None:
        self.inputs: list[ParseInput] = []
        self._plan = plan
        self._now = now
        self._files: list[ParsedDelivery] = []
        self._errors: dict[ParsedDelivery, InvalidFileError] = {}

    def add_error(self, delivery: Delivery, error: InvalidFileError) -> None:
        """Add a delivery whose payload is unavailable."""
        self._files.append(file := ParsedDelivery(delivery))
        self._errors[file] = error

    def add_payload(self, delivery: Delivery, payload: Payload, content: bytes | Path) -> None:
        self._files.append(file := ParsedDelivery(delivery))
        try:
            file.metadata_values = self._plan.compute_metadata_values(delivery, self._now)
        except InvalidFileError as error:
            # Open the file anyway: the filename of a logo need not match a metadata regex.
            self._errors[file] = error
        self.inputs.append(
            ParseInput(
                delivery_id=delivery.id,
                content=content,
                attachment_index=payload.attachment_index,
                filename=payload.filename,
                metadata=file.metadata_values,
                is_trusted_forward=delivery.is_trusted_forward,
            )
        )

    def assign_reports(self, reports: Mapping[str, ParseReport]) -> list[ParsedDelivery]:
        """Return every added delivery in order, with its report from `reports` and its error."""
        for file in self._files:
            file.report = reports.get(file.delivery.id, file.report)
            if file in self._errors:
                file.report.record_error(self._errors[file])
        return self._files


async def run_parse_job(
    sandbox: Sandbox,
    job: ParseJob,
    inputs: Sequence[ParseInput],
    add_chunk: Callable[[str, bytes], None],
) -> dict[str, ParseReport]:
    """Pass each chunk of rows to `add_chunk`, and return the reports. Both are by delivery id."""
    reports: dict[str, ParseReport] = {}
    async with aclosing(sandbox.run("parse_files", job, inputs)) as results:
        async for result in results:
            if isinstance(result, dict):
                reports = result
                continue
            for delivery_id, chunk in result:
                add_chunk(delivery_id, chunk)
    return reports
