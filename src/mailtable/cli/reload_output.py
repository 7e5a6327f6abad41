"""The progress bar and the result of `reload` and `undo` on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from mailtable.cli.output import print_text
from mailtable_core.operations.repair.reloads import ProgressCallback
from mailtable_core.rpc.reload_jobs import ReloadJob, ReloadResult


@contextmanager
def show_reload_progress(label: str) -> Iterator[ProgressCallback]:
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    is_hidden = not console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=is_hidden) as progress:
        task_id = progress.add_task(label, total=None)

        def update_progress(job: ReloadJob) -> None:
            progress.update(task_id, completed=job.completed_count, total=job.total_count or None)

        yield update_progress


def print_reload_result(result: ReloadResult, *, is_dry_run: bool, to_stderr: bool) -> None:
    statuses = ", ".join(f"{count:,} {status}" for status, count in result.status_counts.items())
    lines = [
        f"Table:       {result.table}",
        f"Deliveries:  {statuses or 'none selected'}",
        f"Rows:        {result.removed_row_count:,} removed, {result.written_row_count:,} written",
        *(f"Schema:      {change}" for change in result.schema_changes),
        *(
            f"Held:        {file.delivery_id[:8]} {file.filename or 'the message'}: {file.reason}"
            for file in result.held_files
        ),
        *(f"Warning:     {warning}" for warning in result.warnings),
        "Dry run: nothing was changed." if is_dry_run else "Reloaded.",
    ]
    for line in lines:
        print_text(line, to_stderr=to_stderr)
