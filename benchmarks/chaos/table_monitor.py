"""Polls the destination tables, which must only ever show whole files, in order."""

import time
from collections import defaultdict

import asyncpg
import pymysql

DATABASE_ERRORS = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, pymysql.MySQLError)


class TableMonitor:
    def __init__(self):
        self.snapshot_count = 0
        self.states = set()
        self.problems = defaultdict(set)
        # By feed and mail number, when its rows or those of a later mail were first seen.
        self.visible_times = defaultdict(dict)
        self._newest = defaultdict(int)

    def check_table(self, database, feed):
        try:
            counts = database.query(f"SELECT mail, count(*) FROM {feed.name} GROUP BY mail")
        except DATABASE_ERRORS:  # The server is stopped, or the table does not exist yet.
            return
        self.check_snapshot(feed, dict(counts))

    def check_snapshot(self, feed, counts):
        """Check one snapshot of a table. `counts` maps each mail number to its row count."""
        newest = max(counts, default=0)
        self.snapshot_count += 1
        self.states.add((feed.name, newest))
        if newest < self._newest[feed.name]:
            problem = "out of order" if counts else "partial"
            self.problems[problem].add(f"{feed.name} went back from {self._newest[feed.name]}")
        self._newest[feed.name] = newest
        expected_counts = {
            file.number: len(lines) for file, lines in feed.get_expected_lines(newest).items()
        }
        visible_times = self.visible_times[feed.name]
        for number in expected_counts.keys() | counts.keys():
            if number in counts and counts[number] != expected_counts.get(number):
                self.problems["partial"].add(f"{feed.name} had the wrong rows of mail {number}")
            elif number not in counts and (feed.is_ordered or number in visible_times):
                self.problems["out of order"].add(f"{feed.name} had a later mail before {number}")
        for file in list(feed.files):
            if file.number in counts or (feed.is_ordered and file.number <= newest):
                visible_times.setdefault(file.number, time.time())
