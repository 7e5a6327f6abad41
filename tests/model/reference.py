"""The reference model: the rules of loading.md, deliveries.md and reminders.md in docs/reference.

It imports nothing from mailtable and stores no table. The expected rows are always recomputed as a
fold of the loaded deliveries, so they cannot depend on the sequence of repairs that led to them.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from tests.model.steps import (
    EXPECTED_INTERVAL,
    START_TIME,
    EditFeed,
    Mail,
    Receive,
    ReloadFeed,
    Repair,
    RetryAll,
    get_duration,
)

MIN_SHRINK_ROW_COUNT = 50
TERMINATOR_HISTORY_LENGTH = 3
AUTHENTICATION_CODES = {"fail": "authentication_failed", "none": "authentication_missing"}
REPEAT_CODES = {"repeated_file", "same_report_date", "repeated_rows"}
NOT_LOADED_STATUSES = ("held", "duplicate", "superseded")


class RefusedError(Exception):
    """The operation is expected to be refused, and to change nothing."""


@dataclass(eq=False)
class Delivery:
    mail: Mail
    status: str = "waiting"
    code: str | None = None  # The reason, for `held` and `duplicate`.
    waived_codes: set[str] = field(default_factory=set)
    order_override: tuple[datetime, ...] | None = None  # Set by releasing a superseded delivery.
    replaced_by: int | None = None  # A mail number, set by `replace_earlier`.
    was_loaded: bool = False
    is_restorable: bool = True  # False if `replace_earlier` lost to a newer file.

    def set_status(self, status, code=None):
        self.status, self.code = status, code
        self.was_loaded |= status == "loaded"


def get_arrival_time(delivery):
    return delivery.mail.received_at


def get_mail_time(delivery):
    return delivery.mail.original_sent_at or delivery.mail.received_at


def get_order_time(delivery):
    return delivery.order_override[1] if delivery.order_override else get_mail_time(delivery)


def get_order_key(feed, delivery):
    report_date = delivery.mail.report_date if feed.has_report_date else None
    return delivery.order_override or (report_date, get_mail_time(delivery))


def get_unit(feed, mail, row):
    """Return the part of the table that `row` overwrites: nothing, a key, a period or all."""
    return {
        "append": (mail.number, row.serial),
        "upsert": tuple(getattr(row, column) for column in feed.key),
        "replace_period": row.day,
        "replace": (),
    }[feed.mode]


def apply_deliveries(feed, deliveries):
    """Apply `deliveries` in order. Return each unit's `(mail number, row)` pairs."""
    table = {}
    for delivery in sorted(deliveries, key=lambda delivery: get_order_key(feed, delivery)):
        units = {}
        for row in delivery.mail.rows:
            unit = get_unit(feed, delivery.mail, row)
            units.setdefault(unit, []).append((delivery.mail.number, row))
        table |= units
    return table


def has_bad_value(feed, mail):
    return feed.quantity_type == "integer" and not all(row.quantity.isdigit() for row in mail.rows)


class Model:
    def __init__(self, feed):
        self.feed = feed
        self.table_feed = feed  # Differs from `feed` between an edit and its reload.
        self.now = START_TIME
        self.deliveries = {}  # By mail number.
        self.evaluated_numbers = set()  # The deliveries that the last step tried to load.

    def select_deliveries(self, *statuses, key=get_arrival_time):
        """Return the deliveries that have one of `statuses`, sorted by `key`."""
        selected = [d for d in self.deliveries.values() if d.status in statuses]
        return sorted(selected, key=key)

    def get_rows(self):
        convert = int if self.table_feed.quantity_type == "integer" else str
        table = apply_deliveries(self.table_feed, self.select_deliveries("loaded"))
        return [
            (number, row.day, row.sku, row.serial, convert(row.quantity))
            for pairs in table.values()
            for number, row in pairs
        ]

    def is_overdue(self):
        arrivals = [delivery.mail.received_at for delivery in self.select_deliveries("loaded")]
        return self.now > max(arrivals, default=START_TIME) + EXPECTED_INTERVAL

    def execute_step(self, step):
        """Execute `step`, and return whether it is refused."""
        self.now += get_duration(step)
        self.evaluated_numbers = set()
        match step:
            case Receive(mails):
                self.deliveries |= {mail.number: Delivery(mail) for mail in mails}
                self.load_all("waiting")
            case RetryAll():
                self.load_all("held")
            case EditFeed(feed):
                self.feed = feed
            case Repair(action, mail_number):
                return self.try_operation(self.repair, action, self.deliveries[mail_number])
            case ReloadFeed(dry_run):
                model = deepcopy(self) if dry_run else self
                return model.try_operation(model.reload_feed)
        return False

    def try_operation(self, operation, *arguments):
        snapshot = deepcopy(vars(self))
        try:
            operation(*arguments)
        except RefusedError:
            vars(self).update(snapshot)
            return True
        return False

    def load_all(self, *statuses, key=get_arrival_time):
        selected = self.select_deliveries(*statuses, key=key)
        for delivery in selected:
            delivery.set_status("waiting")
        for delivery in selected:
            self.load(delivery)

    def load(self, delivery):
        self.evaluated_numbers.add(delivery.mail.number)
        delivery.set_status("waiting")
        for status, code in self.find_obstacles(delivery):
            if code not in delivery.waived_codes:
                delivery.set_status(status, code)
                return
        delivery.set_status("loaded")

    def find_obstacles(self, delivery):
        """Yield the status and code of each check that `delivery` fails, by precedence."""
        mail, loaded = delivery.mail, self.select_deliveries("loaded")
        if self.feed.quantity_type != self.table_feed.quantity_type:
            yield "held", "reload_required"
        # Every sequence starts with a mail that passes DMARC, so the domain is known to pass.
        if mail.dmarc != "pass":
            yield "held", AUTHENTICATION_CODES[mail.dmarc]
        if has_bad_value(self.feed, mail):
            yield "held", "bad_value"
        csv_mails = [d.mail for d in loaded if d.mail.file_format != "xlsx"]
        terminators = [m.has_final_terminator for m in csv_mails[-TERMINATOR_HISTORY_LENGTH:]]
        if not mail.has_final_terminator and terminators and all(terminators):
            yield "held", "no_final_terminator"
        if self.feed.mode == "append":
            yield from self.find_repeats(delivery)
            return
        before = apply_deliveries(self.feed, loaded)
        after = apply_deliveries(self.feed, [*loaded, delivery])
        if after == before:
            yield "superseded", None
        for unit, pairs in before.items():
            if len(pairs) >= MIN_SHRINK_ROW_COUNT and 2 * len(after[unit]) < len(pairs):
                yield "held", "table_shrink"

    def find_repeats(self, delivery):
        if delivery.replaced_by:
            yield "superseded", None
        others = [d for d in self.deliveries.values() if d is not delivery]
        content = self.get_content(delivery)
        if any(d.was_loaded and self.get_content(d) == content for d in others):
            yield "duplicate", "repeated_file"
        if self.find_same_date_deliveries(delivery):
            yield "held", "same_report_date"
        if delivery.waived_codes & REPEAT_CODES:
            return
        rows = self.get_row_set(delivery)
        loaded_rows = {r for d in others if d.status == "loaded" for r in self.get_row_set(d)}
        held_rows = {r for d in others if d.code == "repeated_rows" for r in self.get_row_set(d)}
        if rows & loaded_rows and 2 * len(rows & (loaded_rows | held_rows)) >= len(rows):
            yield "held", "repeated_rows"

    def get_row_set(self, delivery):
        report_date = self.feed.has_report_date and delivery.mail.report_date
        return {(report_date, row) for row in delivery.mail.rows}

    def get_content(self, delivery):
        mail = delivery.mail
        report_date = self.feed.has_report_date and mail.report_date
        return report_date, mail.rows, mail.file_format, mail.has_final_terminator

    def find_same_date_deliveries(self, delivery):
        loaded = self.select_deliveries("loaded") if self.feed.has_report_date else []
        return [d for d in loaded if d.mail.report_date == delivery.mail.report_date]

    def get_actions(self, delivery):
        """Return the repairs that `delivery` permits."""
        if delivery.status == "loaded":
            return ["undo", "reload"]
        if delivery.status == "withdrawn":
            return ["reload"]
        actions = ["retry", "dismiss"]
        if delivery.code not in ("bad_value", "reload_required") and not delivery.replaced_by:
            actions.append("release")
        if delivery.code in ("same_report_date", "repeated_rows"):
            actions.append("replace_earlier")
        return actions

    def repair(self, action, delivery):
        if action not in self.get_actions(delivery):
            raise RefusedError
        match action:
            case "retry":
                self.load(delivery)
            case "reload" if delivery.status == "withdrawn":
                delivery.replaced_by = None
                self.load(delivery)
            case "release":
                self.release(delivery)
            case "replace_earlier":
                self.replace_earlier(delivery)
            case "dismiss":
                delivery.set_status("withdrawn")
            case "undo":
                self.undo(delivery)

    def release(self, delivery):
        if delivery.status == "superseded":
            loaded = self.select_deliveries("loaded")
            report_date, time = max(get_order_key(self.feed, d) for d in loaded)
            delivery.order_override = (report_date, time + timedelta(microseconds=1))
        else:
            delivery.waived_codes.add(delivery.code)
        self.load(delivery)

    def replace_earlier(self, delivery):
        earlier = self.find_same_date_deliveries(delivery) or self.find_overlapping(delivery)
        delivery.waived_codes |= REPEAT_CODES - {"repeated_file"}
        self.load(delivery)
        if delivery.status != "loaded":
            return
        newest = max([delivery, *earlier], key=lambda d: d.mail.received_at)
        for replaced in earlier if newest is delivery else [delivery]:
            replaced.set_status("superseded")
            replaced.replaced_by = newest.mail.number
            replaced.is_restorable = replaced is not delivery

    def find_overlapping(self, delivery):
        """Return the deliveries that share half of either file, or else the most rows."""
        rows = self.get_row_set(delivery)
        counts = {d: len(rows & self.get_row_set(d)) for d in self.select_deliveries("loaded")}
        counts = {d: count for d, count in counts.items() if count}
        halves = [d for d, count in counts.items() if 2 * count >= min(len(rows), len(d.mail.rows))]
        return halves or sorted(counts, key=counts.get)[-1:]

    def undo(self, delivery):
        has_rows = delivery.mail.number in self.get_row_owners()
        delivery.set_status("withdrawn")
        if self.feed.mode != "append" and not has_rows:
            return  # Newer files cover its rows, and therefore all that it superseded.
        for other in self.select_deliveries("superseded"):
            if self.feed.mode != "append":
                self.load(other)
            elif other.replaced_by == delivery.mail.number and other.is_restorable:
                other.replaced_by = None
                other.set_status("loaded")

    def reload_feed(self):
        is_mode_changed = self.feed.mode != self.table_feed.mode
        is_moved = self.feed.table != self.table_feed.table
        self.table_feed = self.feed
        loaded = self.select_deliveries("loaded", key=get_order_time)
        for delivery in self.deliveries.values():
            if is_moved:  # Another table has another ledger.
                delivery.was_loaded = delivery.status == "loaded"
            if self.feed.mode != "append":
                delivery.replaced_by = None
        if is_mode_changed and self.feed.mode == "append":
            self.reload_with_repeat_checks(loaded)
        self.evaluated_numbers |= {delivery.mail.number for delivery in loaded}
        if any(has_bad_value(self.feed, self.deliveries[n].mail) for n in self.get_row_owners()):
            raise RefusedError
        duplicate = ["duplicate"] if self.feed.mode != "append" else []
        self.load_all("held", "superseded", *duplicate, key=get_mail_time)

    def get_row_owners(self):
        """Return the numbers of the mails that have rows in the table."""
        table = apply_deliveries(self.table_feed, self.select_deliveries("loaded"))
        return {number for pairs in table.values() for number, _ in pairs}

    def accept_superseded(self, mail_numbers):
        """Mark those of `mail_numbers` superseded that are loaded and entirely overwritten.

        After a reload, either status is correct for such a delivery. The rows are the same.
        """
        row_owners = self.get_row_owners()
        for delivery in self.select_deliveries("loaded"):
            if delivery.mail.number in mail_numbers - row_owners:
                delivery.set_status("superseded")

    def reload_with_repeat_checks(self, deliveries):
        for delivery in [*deliveries, *self.select_deliveries("superseded")]:
            delivery.was_loaded = False
        for delivery in deliveries:
            delivery.set_status("waiting")
        for delivery in deliveries:
            delivery.set_status(*next(self.find_repeats(delivery), ("loaded",)))
            if delivery.status == "held":
                raise RefusedError
