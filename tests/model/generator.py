"""Chooses each step from a seeded random generator and the state of the reference model."""

from dataclasses import replace
from datetime import timedelta

from tests.model.reference import MIN_SHRINK_ROW_COUNT, NOT_LOADED_STATUSES
from tests.model.steps import (
    MODES,
    START_TIME,
    STEP_DURATION,
    EditFeed,
    Mail,
    Receive,
    ReloadFeed,
    Repair,
    RetryAll,
    Row,
    Wait,
)

MAIL_KIND_WEIGHTS = {
    "new": 6,
    "large": 2,
    "repeated": 2,
    "corrected": 2,
    "resaved": 1,
    "rolling_window": 2,
    "old_report_date": 2,
    "collected_late": 2,
    "forwarded": 2,
    "truncated": 2,
    "forged": 1,
    "bad_value": 1,
}
STEP_WEIGHTS = {"receive": 10, "repair": 7, "retry_all": 1, "reload": 1, "edit": 1, "wait": 1}
# Stays within the number of deliveries that the check for repeated rows compares.
MAX_MAIL_COUNT = 50


class StepGenerator:
    def __init__(self, random, model):
        self.random = random
        self.model = model
        self.mails = []

    def choose_weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def generate_steps(self):
        """Yield steps without end. The caller executes each on the model before taking the next."""
        yield Receive((self.generate_mail("new"),))
        while True:
            match self.choose_weighted(STEP_WEIGHTS):
                case "receive":
                    yield from self.generate_batch()
                case "repair":
                    yield self.generate_repair()
                case "retry_all":
                    yield RetryAll()
                case "reload":
                    yield ReloadFeed(dry_run=self.random.random() < 0.25)
                case "edit":
                    yield from self.generate_edit()
                case "wait":
                    yield Wait(self.random.randint(2, 8))

    def generate_batch(self):
        mail_count = min(self.random.choice([1, 1, 1, 2, 4]), MAX_MAIL_COUNT - len(self.mails))
        kinds = [self.choose_weighted(MAIL_KIND_WEIGHTS) for _ in range(mail_count)]
        if kinds:
            yield Receive(tuple(self.generate_mail(kind) for kind in kinds))

    def generate_repair(self):
        deliveries = list(self.model.deliveries.values())
        not_loaded = self.model.select_deliveries(*NOT_LOADED_STATUSES)
        delivery = self.random.choice(
            self.random.choice([not_loaded or deliveries, deliveries[-4:], deliveries])
        )
        actions = self.model.get_actions(delivery)
        if self.random.random() < 0.1:  # Mostly an action that must be refused.
            actions = ["retry", "replace_earlier", "dismiss", "undo"]
        weights = {a: 3 if a in ("release", "replace_earlier", "undo") else 1 for a in actions}
        return Repair(self.choose_weighted(weights), delivery.mail.number)

    def generate_edit(self):
        """Edit the feed and reload it. Revert the edit if the reload is refused."""
        feed, suffix = self.model.feed, len(self.mails)
        changes = [
            {"quantity_column": f"quantity_{suffix}"},
            {"quantity_type": "text" if feed.quantity_type == "integer" else "integer"},
            {"mode": self.random.choice([mode for mode in MODES if mode != feed.mode])},
            {"table": f"stock_{suffix}"},
        ]
        if feed.mode == "upsert":
            changes.append({"key": ("day", "sku") if feed.key == ("serial",) else ("serial",)})
        change = self.random.choice(changes)
        yield EditFeed(replace(feed, **change))
        if change.get("quantity_type") == "text" and self.model.get_rows():
            yield from self.generate_batch()
        yield ReloadFeed()
        if self.model.table_feed != self.model.feed:
            yield EditFeed(feed)

    def generate_rows(self, row_count):
        # Few distinct keys and periods, so that files overlap.
        keys = [(day, f"S{index}") for day in (1, 2, 3) for index in range(3)]
        if row_count > len(keys):
            keys = [(1, f"S{index}") for index in range(row_count)]
        serials = self.random.sample(range(len(keys)), row_count)
        return tuple(
            Row(day, sku, serial, self.generate_quantity())
            for (day, sku), serial in zip(self.random.sample(keys, row_count), serials, strict=True)
        )

    def generate_quantity(self):
        return str(self.random.randint(10_000, 99_999))

    def generate_past_time(self, number):
        """Return a time after the first mail. The seconds make it unique to mail `number`."""
        step_count = max(1, (self.model.now - START_TIME) // STEP_DURATION)
        hours = self.random.randint(max(1, step_count - 6), step_count)
        return START_TIME + hours * STEP_DURATION + timedelta(seconds=number)

    def generate_mail(self, kind):
        number = len(self.mails) + 1
        mail = Mail(
            number=number,
            kind=kind,
            received_at=self.model.now + STEP_DURATION - timedelta(minutes=5, seconds=-number),
            report_date=START_TIME.date() - timedelta(days=MAX_MAIL_COUNT - number),
            rows=self.generate_rows(self.random.randint(1, 5)),
        )
        if self.mails:
            earlier = self.random.choice(self.random.choice([self.mails[-2:], self.mails]))
            mail = replace(mail, **self.generate_changes(mail, earlier))
        self.mails.append(mail)
        return mail

    def generate_changes(self, mail, earlier):
        """Return the fields that make `mail` one of its kind. Some derive from `earlier`."""
        same_file = {
            "rows": earlier.rows,
            "report_date": earlier.report_date,
            "file_format": earlier.file_format,
            "has_final_terminator": earlier.has_final_terminator,
        }
        first_row, *other_rows = earlier.rows
        match mail.kind:
            case "large":
                return {"rows": self.generate_rows(MIN_SHRINK_ROW_COUNT + mail.number % 3 - 1)}
            case "repeated":
                return same_file | self.random.choice([{}, {"report_date": mail.report_date}])
            case "corrected":
                corrected_row = first_row._replace(quantity=self.generate_quantity())
                return same_file | {"rows": (corrected_row, *other_rows)}
            case "resaved":
                file_format = self.random.choice(["quoted_csv", "xlsx"])
                return same_file | {"file_format": file_format, "has_final_terminator": True}
            case "rolling_window":
                new_row = Row(4, f"N{mail.number}", 100 + mail.number, self.generate_quantity())
                return {"rows": (*other_rows, new_row)}
            case "old_report_date":
                return {"report_date": earlier.report_date - timedelta(days=mail.number % 2)}
            case "collected_late":
                return {"received_at": self.generate_past_time(mail.number)}
            case "forwarded":
                sent_at = self.generate_past_time(mail.number)
                return self.random.choice([same_file, {}]) | {"original_sent_at": sent_at}
            case "truncated" if mail.number % 3 == 0:  # At the end of a line.
                return {"rows": earlier.rows[:3]}
            case "truncated":  # Inside the last value.
                cut_row = first_row._replace(quantity=first_row.quantity[:2])
                return {"rows": (*other_rows[:2], cut_row), "has_final_terminator": False}
            case "forged":
                dmarc = self.random.choice(["fail", "none"])
                return {"sender": f"reports{mail.number}@acme.example", "dmarc": dmarc}
            case "bad_value":
                return {"rows": (mail.rows[0]._replace(quantity="many"), *mail.rows[1:])}
        return {}
