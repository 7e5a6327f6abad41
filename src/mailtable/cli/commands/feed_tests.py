"""Commands that run and create the tests of feeds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mailtable.cli.options import paths_argument, variables_option, with_context
from mailtable.cli.output import print_text, sanitize_for_terminal
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable.feed_tests.runner import FeedTestCase, FeedTestResult
    from mailtable.feed_tests.suite import OfflineFeed
    from mailtable_core.context import Context

commands = click.Group()

_STATUS_LABELS = {
    "passed": ("PASS", "green"),
    "recorded": ("WROTE", "yellow"),
    "failed": ("FAIL", "red"),
    "error": ("ERROR", "red"),
}


@commands.command("test")
@paths_argument
@click.option("--feed", "feed_name", metavar="NAME", help="Test only this feed.")
@click.option("--sample", metavar="FILE", help="Try this file or .eml instead of the feed's tests.")
@click.option("--expected", metavar="FILE", help="With --sample, a CSV file of expected rows.")
@click.option("--subject", help="With --sample, the subject of the file's mail.")
@click.option("--record", is_flag=True, help="Write the expected rows that are missing or differ.")
@click.option(
    "--junit-xml",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the results to this file.",
)
@variables_option
def run_feed_tests(
    paths: Sequence[Path],
    feed_name: str | None,
    record: bool,
    junit_xml: Path | None,
    variables: Mapping[str, str],
    **sample_options: str | None,
) -> None:
    """Run the tests of the feeds in definitions files or directories.

    Needs no state, mailbox, database or secret. Exits with 1 unless every test passes.
    """
    import asyncio

    from mailtable.runtime.parser_modules import LOADER_PARSER_MODULE
    from mailtable.runtime.process import pause_garbage_collection
    from mailtable_core.errors import MailtableError
    from mailtable_tables.sandbox.process import prespawn_worker

    sample_keys = {key: value for key, value in sample_options.items() if value is not None}
    if sample_keys and "sample" not in sample_keys:
        raise click.UsageError(f"--{next(iter(sample_keys))} needs --sample.")
    with prespawn_worker(LOADER_PARSER_MODULE):
        with pause_garbage_collection():
            from mailtable.feed_tests.runner import run_tests
            from mailtable.feed_tests.suite import get_offline_feed, read_offline_feeds
            from mailtable_core.settings import Settings

        async def run_and_print(cases: Sequence[FeedTestCase]) -> list[FeedTestResult]:
            results = []
            async for result in run_tests(cases, Settings.from_env(), record=record):
                _print_result(result)
                results.append(result)
            return results

        try:
            feeds = read_offline_feeds(paths, variables)
            selected = [get_offline_feed(feeds, feed_name)] if feed_name else [*feeds.values()]
            results = asyncio.run(run_and_print(_select_cases(selected, sample_keys)))
        except MailtableError as error:
            raise click.ClickException(sanitize_for_terminal(str(error), keep="\n")) from None
    _print_totals(results, selected)
    if junit_xml:
        _write_junit_xml(results, junit_xml)
    if not all(result.verdict.is_success for result in results):
        raise click.exceptions.Exit(1)


def _select_cases(
    feeds: Sequence[OfflineFeed], sample_keys: Mapping[str, str]
) -> list[FeedTestCase]:
    from dataclasses import replace

    from pydantic import ValidationError

    from mailtable.feed_tests.runner import FeedTestCase
    from mailtable_core.definitions.errors import convert_validation_error
    from mailtable_core.definitions.feed.sample_tests import SampleTest

    if not sample_keys:
        if cases := [
            FeedTestCase(offline, test) for offline in feeds for test in offline.feed.tests
        ]:
            return cases
        raise click.ClickException(
            "No selected feed has tests. Add `tests: [{sample: FILE}]` to a feed, or pass --sample."
        )
    if len(feeds) != 1:
        count = format_count(len(feeds), "feed")
        raise click.UsageError(f"The files define {count}, so --sample needs --feed NAME.")
    try:
        test = SampleTest.model_validate(sample_keys)
    except ValidationError as error:
        raise click.UsageError(str(convert_validation_error(error, SampleTest, ())[0])) from None
    return [FeedTestCase(replace(feeds[0], directory=Path()), test)]


def _print_result(result: FeedTestResult) -> None:
    case, verdict, _ = result
    label, color = _STATUS_LABELS[verdict.status]
    click.secho(f"{label:<6}", fg=color, nl=False)
    print_text(f"{case.offline.name} {case.name}: {verdict.summary}")
    for line in verdict.details:
        print_text(f"      {line}")


def _print_totals(results: Sequence[FeedTestResult], feeds: Sequence[OfflineFeed]) -> None:
    statuses = [result.verdict.status for result in results]
    counts = {
        "passed": statuses.count("passed"),
        "recorded": statuses.count("recorded"),
        "failed": statuses.count("failed"),
        "could not run": statuses.count("error"),
    }
    totals = ", ".join(f"{count:,} {text}" for text, count in counts.items() if count)
    untested_count = len(feeds) - len({result.case.offline.name for result in results})
    untested = f" {format_count(untested_count, 'feed')} without tests." if untested_count else ""
    click.echo(f"{format_count(len(results), 'test')}: {totals}.{untested}")


def _write_junit_xml(results: Sequence[FeedTestResult], path: Path) -> None:
    from mailtable.feed_tests.file_io import write_test_file
    from mailtable.feed_tests.junit import format_junit_xml
    from mailtable_core.errors import PermanentError

    try:
        write_test_file(path, format_junit_xml(results))
    except PermanentError as error:
        raise click.ClickException(str(error)) from None


@commands.command("add-test")
@click.argument("delivery_id", metavar="DELIVERY")
@paths_argument
@click.option("--message", "as_message", is_flag=True, help="Save the whole message as the sample.")
@variables_option
@with_context
async def add_feed_test(
    ctx: Context,
    delivery_id: str,
    paths: Sequence[Path],
    as_message: bool,
    variables: Mapping[str, str],
) -> None:
    """Add a stored delivery to the tests of its feed in definitions files.

    Saves the file under samples/, and expects the rows or the reason that the feed in PATH gives.
    """
    from mailtable.feed_tests.from_delivery import add_delivery_test
    from mailtable.feed_tests.suite import read_offline_feeds
    from mailtable.feed_tests.yaml_edit import format_test_item

    feeds = read_offline_feeds(paths, variables)
    added = await add_delivery_test(ctx, feeds, delivery_id, as_message=as_message)
    location = f"the tests of feed {added.offline.name} in {added.offline.path}"
    print_text(f"Added to {location}:" if added.is_inserted else f"Add this item to {location}:")
    for line in format_test_item(added.keys):
        print_text(f"  {line}")
    if added.outcome.reasons:
        for line in (added.outcome.reasons[0][1], *added.outcome.hints):
            print_text(line)
        click.echo(
            "If the sample should load, correct the feed, replace expected_reason with "
            "`expected: FILE.csv`, and run `mailtable test --record`."
        )
    else:
        click.echo(f"Recorded {added.outcome.describe_rows()}.")
    click.echo("The sample has real data. Review it before you commit it.")
