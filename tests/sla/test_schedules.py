"""When a feed is due, and which due time an arrival counts for."""

from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from mailtable_core.definitions.feed.schedule import Schedule
from mailtable_core.definitions.feed.sla_options import SlaOptions
from mailtable_core.errors import PermanentError
from tests.support.harnesses.sla import parse_week_time


def parse_utc_time(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def list_due_times(schedule, after, count):
    return list(
        islice(Schedule.model_validate(schedule).iter_due_times(parse_utc_time(after)), count)
    )


@pytest.mark.parametrize(
    ("rule", "after", "days"),
    [
        ({"every": "day"}, "2027-01-30", "01-30 01-31 02-01"),
        ({"every": "business_day"}, "2027-01-08", "01-08 01-11 01-12"),
        ({"every": "business_day", "holidays": "US"}, "2027-01-15", "01-15 01-19"),
        ({"every": "business_day", "holidays": "DE"}, "2027-01-05", "01-05 01-06"),
        ({"every": "business_day", "holidays": "DE-BY"}, "2027-01-05", "01-05 01-07"),
        ({"every": "business_day", "holidays": "US"}, "2027-03-25", "03-25 03-26"),
        ({"every": "business_day", "holidays": "NYSE"}, "2027-03-25", "03-25 03-29"),
        ({"every": "business_day", "holidays": "SA"}, "2027-01-07", "01-07 01-10"),
        ({"every": "business_day", "days_off": "2027-01-06"}, "2027-01-05", "01-05 01-07"),
        ({"day_of_month": 31}, "2027-01-01", "01-31 02-28 03-31 04-30"),
        ({"day_of_month": "last"}, "2028-02-01", "02-29 03-31"),
        ({"day_of_month": 1, "holidays": "US"}, "2027-01-01", "01-04 02-01"),
        ({"day_of_month": "last", "holidays": "US"}, "2027-02-01", "02-01 03-01 03-31"),
        ({"business_day_of_month": 3, "holidays": "US"}, "2027-01-01", "01-06 02-03"),
        ({"business_day_of_month": "last", "holidays": "US"}, "2027-04-01", "04-30 05-28"),
        ({"cron": "0 9 * * MON", "at": None, "holidays": "US"}, "2027-01-10", "01-11 01-25"),
    ],
)
def test_schedule_yields_expected_days(rule, after, days):
    due_times = list_due_times({"at": "09:00"} | rule, after, len(days.split()))
    assert [f"{due:%m-%d}" for due in due_times] == days.split()


@pytest.mark.parametrize("rule", [{"cron": "30 2 * * *"}, {"every": "day", "at": "02:30"}])
def test_skipped_or_repeated_local_time_is_due_once(rule):
    schedule = rule | {"timezone": "Europe/Berlin"}
    before, skipped, after = list_due_times(schedule, "2027-03-27", 3)
    assert (before, after) == (
        parse_utc_time("2027-03-27 01:30"),
        parse_utc_time("2027-03-29 00:30"),
    )
    assert parse_utc_time("2027-03-28 01:00") <= skipped <= parse_utc_time("2027-03-28 01:30")
    autumn = [
        parse_utc_time("2027-10-30 00:30"),
        parse_utc_time("2027-10-31 00:30"),
        parse_utc_time("2027-11-01 01:30"),
    ]
    assert list_due_times(schedule, "2027-10-30", 3) == autumn
    assert list_due_times(schedule, "2027-10-31 01:10", 1) == autumn[2:]


@pytest.mark.parametrize("day", ["2027-03-28", "2027-10-31"])
def test_hourly_schedule_and_grace_use_utc_across_dst(day):
    hourly = list_due_times({"cron": "0 * * * *", "timezone": "Europe/Berlin"}, day, 4)
    assert hourly == [parse_utc_time(day) + timedelta(hours=hours) for hours in (1, 2, 3, 4)]
    feed = SlaOptions(schedule={"cron": "0 1 * * *", "timezone": "Europe/Berlin"}, grace="4h")
    created = parse_utc_time(day) - timedelta(hours=6)
    assert feed.compute_deadline(created, None) - feed.compute_next_due_time(
        created, None
    ) == timedelta(hours=4)


@pytest.mark.parametrize(
    ("schedule", "arrival", "due"),
    [
        ("0 9 * * *", "Tue 00:10", "Tue 09:00"),
        ("0 9 * * *", "Tue 09:00", "Tue 09:00"),
        ("0 9 * * *", "Tue 23:50", "Tue 09:00"),
        ("30 0 * * *", "Tue 23:00", "Wed 00:30"),
        ("0 23 * * *", "Wed 02:00", "Tue 23:00"),
        ("0 9,17 * * *", "Tue 12:00", "Tue 09:00"),
        ("0 9,17 * * *", "Tue 14:00", "Tue 17:00"),
        ("0 9 * * MON-FRI", "Sun 22:00", "Fri 09:00"),
        ("0 9 * * WED", "Tue 10:00", "Wed 09:00"),
        ("0 9 * * WED", "Sun 10:00", "Wed 09:00"),
        ({"cron": "0 9 * * *", "early": "14h"}, "Tue 20:00", "Wed 09:00"),
        ({"cron": "0 9 * * *", "early": "1h"}, "Tue 07:00", "Mon 09:00"),
    ],
)
def test_arrival_matches_expected_due_time(schedule, arrival, due):
    assert Schedule.model_validate(schedule).match_due_time(
        parse_week_time(arrival), timedelta(0)
    ) == parse_week_time(due)


def test_arrival_within_grace_matches_previous_due_time():
    hourly = Schedule(cron="0 * * * *")
    assert hourly.match_due_time(
        parse_week_time("Tue 09:40"), timedelta(minutes=45)
    ) == parse_week_time("Tue 09:00")


@pytest.mark.parametrize("sla_options", [{"expected_interval": "1d"}, {"schedule": "0 12 * * *"}])
@pytest.mark.parametrize("last", [None, "Mon 11:00"])
def test_deadline_is_never_before_feed_creation(sla_options, last):
    assert SlaOptions(**sla_options).compute_deadline(
        parse_week_time("Thu 12:00"), last and parse_week_time(last)
    ) == parse_week_time("Fri 12:00")


WEBHOOK_OPTIONS = {
    "reminder_kind": "webhook",
    "reminder_target": "https://hooks.example/secret-path",
}


@pytest.mark.parametrize(
    ("fields", "expected_error"),
    [
        ({"reminder_kind": "slack"}, "reminder_kind and reminder_target must be set together"),
        ({"reminder_target": "secret-path"}, "reminder_kind and reminder_target must be set"),
        (WEBHOOK_OPTIONS | {"reminder_kind": "email"}, "email addresses"),
        (WEBHOOK_OPTIONS | {"reminder_target": "ftp://secret-path"}, "must be a URL"),
        (WEBHOOK_OPTIONS | {"reminder_kind": "pigeon"}, "email"),
        (WEBHOOK_OPTIONS | {"reminder_secret": "secret-path"}, "whsec_"),
        (WEBHOOK_OPTIONS | {"escalate_after": "1h"}, "must be set together"),
        ({"snooze_until": "0001-01-01"}, "must be a date"),
        ({"repeat_every": "1h"}, "set reminder_kind"),
        ({"expected_interval": "0s"}, "longer than zero"),
        ({"expected_interval": "1d", "schedule": "0 9 * * *"}, "not both"),
        ({"schedule": "0 25 * * *"}, "bad hour"),
        ({"schedule": {"every": "day"}}, "add the time of day"),
        ({"schedule": {"every": "day", "at": 9}}, "as 09:00"),
        ({"schedule": {"at": "09:00"}}, "give one of"),
        ({"schedule": {"cron": "0 9 * * *", "timezone": "Berlin"}}, "IANA"),
        ({"schedule": {"cron": "0 9 * * *", "holidays": "Atlantis"}}, "no holiday calendar"),
        ({"schedule": {"cron": "0 9 * * *", "holidays": "DE-XX"}}, "no holiday calendar"),
        ({"schedule": {"cron": "0 9 25 12 *", "holidays": "DE"}}, "never due"),
    ],
)
async def test_invalid_sla_options_are_rejected_with_cause(sla_harness, fields, expected_error):
    with pytest.raises(PermanentError, match=expected_error) as error_info:
        await sla_harness.apply_definitions(
            **{"reminder_kind": None, "reminder_target": None} | fields
        )
    assert "secret-path" not in str(error_info.value)
