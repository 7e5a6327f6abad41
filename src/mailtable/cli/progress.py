"""A progress bar for `run --once` on a terminal."""

import asyncio
from collections import Counter

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn


async def show_progress(run_stats: Counter[str]) -> None:
    """Display `run_stats` until cancelled. A run under 0.5 seconds displays nothing."""
    await asyncio.sleep(0.5)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task_ids = {name: progress.add_task(name.title()) for name in ("messages", "deliveries")}
        while True:
            for name, task_id in task_ids.items():
                completed_count = run_stats[name]
                total_count = max(completed_count, run_stats[f"{name}_found"])
                progress.update(task_id, completed=completed_count, total=total_count)
            await asyncio.sleep(0.1)
