"""Seeded mail, and what a table must hold after any number of its feed's mails."""

import random
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal

from tests.support.factories.mail import build_mail
from tests.support.servers.reports import ReportServer

COLUMNS = {"mail": "integer", "line": "integer", "amount": "decimal", "note": "text"}


@dataclass(frozen=True)
class GeneratedFile:
    number: int
    size: int
    sent_at: datetime | None = None

    @property
    def name(self):
        return f"{self.number}.csv"

    def build_row(self, line):
        return self.number, line, Decimal(self.number * 7 + line) / 100, f"Köln {line}"

    def build_text(self):
        rows = [COLUMNS, *map(self.build_row, range(self.size))]
        return "".join(",".join(map(str, row)) + "\n" for row in rows)


@dataclass
class FeedScenario:
    name: str
    mode: str
    destination: str
    inbox: str = "first"
    payload: str = "attachment"
    files: list[GeneratedFile] = field(default_factory=list)

    @property
    def sender(self):
        return f"{self.name}@acme.example"

    @property
    def is_ordered(self):
        return self.payload != "link"  # A link that is being retried does not delay later ones.

    def build_definition(self):
        definition = {
            "inbox": self.inbox,
            "sender": {"exact": self.sender},
            "destination": self.destination,
            "table": self.name,
            "mode": self.mode,
            "columns": [{"name": name, "type": kind} for name, kind in COLUMNS.items()],
            "expected_interval": "1d",
            "max_shrink": "100%",  # File sizes are random.
        }
        if self.mode == "upsert":
            definition["key"] = ["line"]
        if self.payload == "link":
            definition |= {"payload": "link", "link": {"hosts": ["localhost"]}}
        return definition

    def get_expected_lines(self, number):
        """Return the lines of each file that remain once all up to `number` are loaded in order."""
        expected_lines, overwritten = {}, 0
        for file in reversed([file for file in self.files if file.number <= number]):
            if lines := range(overwritten, file.size):
                expected_lines[file] = lines
            if self.mode == "replace":
                break
            if self.mode == "upsert":
                overwritten = max(overwritten, file.size)
        return expected_lines


def build_feed_scenarios():
    return [
        FeedScenario(
            f"{destination}_{mode}",
            mode,
            destination,
            ("first", "second")[(destination_index + mode_index) % 2],
        )
        for destination_index, destination in enumerate(("postgres", "mysql"))
        for mode_index, mode in enumerate(("append", "upsert", "replace"))
    ]


class LinkServer(ReportServer):
    """Serves the files of link feeds. While it is stopped, it answers 503."""

    def __init__(self, authority):
        super().__init__(authority)
        self.respond = self._build_response
        self._files_by_path = {}
        self._is_stopped = False

    def publish_file(self, file):
        self._files_by_path[f"/{file.name}"] = file
        return self.build_url(f"/{file.name}")

    def stop(self):
        self._is_stopped = True

    def start(self):
        self._is_stopped = False

    def _build_response(self, request):
        if self._is_stopped:
            return 503, {}, b""
        file = self._files_by_path[request.path]
        headers = {"Content-Disposition": f'attachment; filename="{file.name}"'}
        return 200, headers, file.build_text().encode()


class MailSender:
    """Sends each feed in turn a file of a random size."""

    def __init__(self, accounts, feeds, seed, sizes=(*range(1, 50), 2000), link_server=None):
        self.accounts = accounts
        self.feeds = feeds
        self.sent_count = 0
        # Held while the mail server is down, so that no append has an unknown outcome.
        self.send_lock = threading.Lock()
        self._random = random.Random(seed)
        self._sizes = sizes
        self._link_server = link_server

    def send_until_count(self, total):
        with self.send_lock:
            mails = {}
            while self.sent_count < total:
                feed = self.feeds[self.sent_count % len(self.feeds)]
                self.sent_count += 1
                file = GeneratedFile(
                    self.sent_count, self._random.choice(self._sizes), datetime.now(UTC)
                )
                feed.files.append(file)
                mails.setdefault(feed.inbox, []).append(self._build_message(feed, file))
            for inbox, batch in mails.items():
                self.accounts[inbox].deliver(*batch)

    def _build_message(self, feed, file):
        if feed.payload == "link":
            url = self._link_server.publish_file(file)
            return build_mail(sender=feed.sender).replace(b"Attached.", url.encode())
        return build_mail({file.name: file.build_text()}, sender=feed.sender)
