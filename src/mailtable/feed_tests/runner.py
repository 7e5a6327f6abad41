"""Runs tests, and decides whether each passes."""

import asyncio
import os
import time
from collections import deque
from collections.abc import AsyncIterator, Container, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from mailtable.feed_tests.expected_rows import compare_with_expected
from mailtable.feed_tests.file_io import read_test_file, write_test_file
from mailtable.feed_tests.sample_trial import MAX_SAMPLE_CELLS, SampleOutcome, run_sample_trial
from mailtable.feed_tests.suite import OfflineFeed
from mailtable.runtime.parser_modules import LOADER_PARSER_MODULE
from mailtable_core.definitions.feed.sample_tests import UNMATCHED_REASON, SampleTest
from mailtable_core.errors import PermanentError
from mailtable_core.settings import Settings
from mailtable_tables.sandbox.pool import Sandbox

MAX_WORKERS = 4
# Starting a parser process takes about as long as this many small samples.
_TESTS_PER_WORKER = 30


class FeedTestCase(NamedTuple):
    offline: OfflineFeed
    test: SampleTest

    @property
    def name(self) -> str:
        return self.test.name or self.test.sample


@dataclass(frozen=True)
class FeedTestVerdict:
    # `error` is a test that cannot run, for example because a file is missing.
    status: Literal["passed", "recorded", "failed", "error"]
    summary: str
    details: Sequence[str] = field(default_factory=list)

    @property
    def is_success(self) -> bool:
        return self.status in ("passed", "recorded")


class FeedTestResult(NamedTuple):
    case: FeedTestCase
    verdict: FeedTestVerdict
    duration_seconds: float


@asynccontextmanager
async def open_parser(settings: Settings, worker_count: int = 1) -> AsyncIterator[Sandbox]:
    sandbox = Sandbox(LOADER_PARSER_MODULE, worker_count, settings.parse_seconds)
    try:
        await sandbox.start_worker()
        yield sandbox
    finally:
        await sandbox.close()


async def run_tests(
    cases: Sequence[FeedTestCase], settings: Settings, *, record: bool = False
) -> AsyncIterator[FeedTestResult]:
    """With `record`, write each `expected` file that is missing or differs from the loaded rows."""
    sample_paths = {
        (case.offline.directory / name).resolve()
        for case in (cases if record else ())
        for test in (case.test, *case.offline.feed.tests)
        for name in filter(None, (test.sample, test.download))
    }
    worker_count = min(MAX_WORKERS, os.cpu_count() or 1, 1 + len(cases) // _TESTS_PER_WORKER)
    async with open_parser(settings, worker_count) as sandbox:
        # Later samples are parsed while the rows of an earlier one are compared.
        trials = (asyncio.create_task(run_sample_trial(sandbox, settings, *case)) for case in cases)
        started_trials = deque(islice(trials, 2 * worker_count))
        try:
            for case in cases:
                started_at = time.monotonic()
                try:
                    outcome = await started_trials[0]
                    if record and case.test.expected and not outcome.reasons:
                        verdict = record_rows(case, outcome, sample_paths)
                    else:
                        verdict = _check_outcome(case, outcome)
                except PermanentError as error:
                    verdict = FeedTestVerdict("error", str(error))
                started_trials.popleft()
                started_trials.extend(islice(trials, 1))
                yield FeedTestResult(case, verdict, time.monotonic() - started_at)
        finally:
            for trial in started_trials:
                trial.cancel()
            await asyncio.gather(*started_trials, return_exceptions=True)


def _check_outcome(case: FeedTestCase, outcome: SampleOutcome) -> FeedTestVerdict:
    expected_reason, codes = case.test.expected_reason, [code for code, _ in outcome.reasons]
    if expected_reason in codes:
        return FeedTestVerdict("passed", _describe_reason(str(expected_reason)))
    if expected_reason or codes:
        expected = _describe_reason(expected_reason) if expected_reason else "loaded"
        actual = _describe_reason(codes[0]) if codes else f"loaded ({outcome.describe_rows()})"
        details = [*(message for _, message in outcome.reasons), *outcome.hints]
        return FeedTestVerdict(
            "failed", f"The sample should be {expected}, but is {actual}.", details
        )
    if case.test.expected and (diff := _compare_rows(case, outcome)):
        return FeedTestVerdict("failed", diff[0], diff[1:])
    return FeedTestVerdict("passed", outcome.describe_rows())


def _describe_reason(code: str) -> str:
    return code if code == UNMATCHED_REASON else f"held ({code})"


def _compare_rows(case: FeedTestCase, outcome: SampleOutcome) -> list[str]:
    directory, filename = case.offline.directory, str(case.test.expected)
    if outcome.rows is None:
        raise PermanentError(f"The sample has over {MAX_SAMPLE_CELLS:,} cells. Use fewer rows.")
    if not (directory / filename).exists():
        raise PermanentError(f"{filename} does not exist. To write it, add --record.")
    return compare_with_expected(outcome.rows, read_test_file(directory, filename), filename)


def record_rows(
    case: FeedTestCase, outcome: SampleOutcome, sample_paths: Container[Path] = ()
) -> FeedTestVerdict:
    """Write the `expected` file of `case`, unless it has the loaded rows already."""
    try:
        if not _compare_rows(case, outcome):
            return FeedTestVerdict("passed", outcome.describe_rows())
    except PermanentError:
        if outcome.rows is None:
            raise
    assert outcome.rows
    path = (case.offline.directory / str(case.test.expected)).resolve()
    if path in sample_paths:
        raise PermanentError(f"{case.test.expected} is a sample. Set expected to another file.")
    write_test_file(path, outcome.rows.encode_csv())
    return FeedTestVerdict("recorded", f"{outcome.describe_rows()} to {case.test.expected}")
