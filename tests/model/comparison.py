"""Runs one seeded sequence on an installation and on the model, and compares after each step."""

from collections import Counter
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tests.model.generator import StepGenerator
from tests.model.installation import open_installation
from tests.model.reference import Model
from tests.model.steps import MODES, Feed, Receive, ReloadFeed

NOTICE_STATUSES = {"delivery-held": {"held"}, "delivery-skipped": {"duplicate", "superseded"}}


class DifferenceError(AssertionError):
    """The installation differs from the reference model."""


def get_initial_feed(seed):
    """Eight consecutive seeds cover the four modes, with and without a report date."""
    return Feed(mode=MODES[seed % 4], has_report_date=seed % 8 >= 4)


def get_expected_statuses(model):
    return {number: (d.status, d.code) for number, d in model.deliveries.items()}


def compare_statuses(model, installation):
    actual = {
        number: (d.status, d.reason_code if d.status in ("held", "duplicate") else None)
        for number, d in installation.deliveries.items()
    }
    expected = get_expected_statuses(model)
    for number in sorted(expected.keys() | actual.keys()):
        if expected.get(number) != actual.get(number):
            yield f"mail {number}: expected {expected.get(number)}, got {actual.get(number)}"


def compare_rows(model, installation):
    expected, actual = Counter(model.get_rows()), Counter(installation.read_rows(model.table_feed))
    for label, rows in (("missing", expected - actual), ("unexpected", actual - expected)):
        if rows:
            yield f"{rows.total()} {label} rows (mail number first): {list(rows)[:5]}"


def compare_notices(model, installation, previous_statuses, was_overdue):
    counts = Counter()
    for notice in installation.receiver.get_json_bodies():
        counts[notice["type"]] += notice["count"] or 1
    for notice_type, statuses in NOTICE_STATUSES.items():
        # A new status or reason must be reported. A retry with the same result may be.
        evaluated = [model.deliveries[number] for number in model.evaluated_numbers]
        optional = [d for d in evaluated if d.status in statuses]
        required = [
            d for d in optional if previous_statuses.get(d.mail.number) != (d.status, d.code)
        ]
        if not len(required) <= (count := counts.pop(notice_type, 0)) <= len(optional):
            yield f"{notice_type} files: expected {len(required)} to {len(optional)}, got {count}"
    expected = Counter()
    if model.is_overdue() != was_overdue:
        expected["feed-recovered" if was_overdue else "feed-overdue"] = 1
    if counts != expected:
        yield f"other notices: expected {dict(expected)}, got {dict(counts)}"


async def compare_step(model, installation, step):
    """Execute `step` on both, and return a description of each difference."""
    previous_statuses, was_overdue = get_expected_statuses(model), model.is_overdue()
    is_refused = model.execute_step(step)
    await installation.execute_step(step)
    if is_refused != bool(installation.refusal):
        return [f"expected refusal: {is_refused}, got: {installation.refusal}"]
    if step == ReloadFeed(dry_run=False):
        statuses = {number: d.status for number, d in installation.deliveries.items()}
        model.accept_superseded({n for n, status in statuses.items() if status == "superseded"})
        # Their rows were overwritten before the reload, so a notice is optional.
        previous_statuses |= {
            number: ("superseded", None)
            for number, (status, _) in previous_statuses.items()
            if status == "loaded"
        }
    return [
        *compare_statuses(model, installation),
        *compare_rows(model, installation),
        *compare_notices(model, installation, previous_statuses, was_overdue),
    ]


def format_step(step):
    if not isinstance(step, Receive):
        return repr(step)
    return "Receive " + "\n             ".join(
        f"mail {mail.number} {mail.kind}: received {mail.received_at:%d %X}, "
        f"sent {mail.original_sent_at or mail.received_at:%d %X}, report {mail.report_date:%m-%d}, "
        f"{mail.file_format}, {len(mail.rows)} rows {[tuple(row) for row in mail.rows[:5]]}"
        for mail in step.mails
    )


async def run_sequence(seed, step_count, database, receiver):
    """Return the count of each kind of step and outcome. Raise at the first difference."""
    feed = get_initial_feed(seed)
    model, log, coverage = Model(feed), [f"seed={seed} {feed}"], Counter()
    steps = StepGenerator(Random(seed), model).generate_steps()
    with TemporaryDirectory() as directory:
        async with open_installation(Path(directory), database, receiver, feed) as installation:
            for step_number, step in enumerate(islice(steps, step_count), start=1):
                log.append(f"{step_number:3}. {format_step(step)}")
                before = get_expected_statuses(model)
                try:
                    differences = await compare_step(model, installation, step)
                except Exception as error:
                    raise DifferenceError("\n".join([*log, f"Raised: {error!r}"])) from error
                if differences:
                    raise DifferenceError("\n".join([*log, "Differences:", *differences]))
                changes = sorted(get_expected_statuses(model).items() - before.items())
                outcomes = {number: code or status for number, (status, code) in changes}
                log[-1] += f"\n     -> {'refused' if installation.refusal else outcomes}"
                coverage.update([getattr(step, "action", type(step).__name__), *outcomes.values()])
                coverage.update(notice["type"] for notice in receiver.get_json_bodies())
    return coverage
