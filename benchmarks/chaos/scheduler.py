"""Injects the planned faults, and paces the mail so that some arrives during each of them."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

from benchmarks.chaos.alerts import Stall
from benchmarks.chaos.table_monitor import DATABASE_ERRORS
from tests.support.wait import wait_until

MAX_CONCURRENT_FAULTS = 3
# Between the outages of a group, mail reaches the stage that has just been stalled.
OUTAGE_INTERVAL_SECONDS = 10
RECOVERY_TIMEOUT_SECONDS = 120


class FaultScheduler:
    def __init__(self, cluster, mail_sender, phases, *, mail_count, interval_seconds):
        self.fault_count = sum(map(len, phases))
        self.outages = []
        self._cluster = cluster
        self._mail_sender = mail_sender
        self._phases = phases
        self._mail_count = mail_count
        self._interval_seconds = interval_seconds
        self._mail_windows = []  # The start and the duration of each fault's share of the mail.

    def send_due_mail(self):
        if windows := list(self._mail_windows):
            started_at, duration_seconds = windows[-1]
            elapsed_share = min(1, (time.monotonic() - started_at) / duration_seconds)
            progress = (len(windows) - 1 + elapsed_share) / self.fault_count
            self._mail_sender.send_until_count(int(self._mail_count * progress))

    def inject_all(self):
        for phase in self._phases:
            if phase[0].stage:
                self._inject_outages(phase)
            else:
                self._inject_short_faults(phase)

    def _inject_short_faults(self, faults):
        pending, active = list(faults), {}
        with ThreadPoolExecutor(MAX_CONCURRENT_FAULTS) as threads:
            while pending:
                for target in [target for target, job in active.items() if job.done()]:
                    active.pop(target).result()
                fault = next((fault for fault in pending if fault.target not in active), None)
                if fault is None or len(active) >= MAX_CONCURRENT_FAULTS:
                    time.sleep(0.05)
                    continue
                pending.remove(fault)
                self._wait_until_caught_up(self._interval_seconds)
                self._mail_windows.append((time.monotonic(), self._interval_seconds))
                time.sleep(self._interval_seconds / 3)
                self._print_fault(fault)
                active[fault.target] = threads.submit(
                    fault.inject, self._cluster, self._mail_sender
                )
                time.sleep(self._interval_seconds * 2 / 3)
            for job in active.values():
                job.result()

    def _inject_outages(self, faults):
        self._wait_until_caught_up(RECOVERY_TIMEOUT_SECONDS)
        with ThreadPoolExecutor(len(faults)) as threads:
            jobs = []
            for fault in faults:
                started_at = time.time()
                subject = f"{fault.kind} {fault.target}"
                self.outages.append(
                    Stall(subject, started_at, started_at + fault.seconds, fault.stage)
                )
                jobs.append(threads.submit(fault.inject, self._cluster, self._mail_sender))
                self._mail_windows.append((time.monotonic(), OUTAGE_INTERVAL_SECONDS))
                self._print_fault(fault)
                time.sleep(OUTAGE_INTERVAL_SECONDS)
            for job in jobs:
                job.result()

    def _wait_until_caught_up(self, timeout_seconds):
        """A fault in a stalled pipeline proves little, so let it catch up first."""

        def has_caught_up():
            time.sleep(0.2)
            return self._try_count_finished() == self._mail_sender.sent_count

        self._cluster.restart_crashed()
        with suppress(AssertionError):
            wait_until(has_caught_up, timeout_seconds)

    def _try_count_finished(self):
        with suppress(*DATABASE_ERRORS):
            return self._cluster.count_finished_deliveries()
        return "?"

    def _print_fault(self, fault):
        position = f"{len(self._mail_windows):4}/{self.fault_count}"
        progress = f"{self._try_count_finished()} of {self._mail_sender.sent_count} finished"
        print(f"{datetime.now(UTC):%T} {position}  {fault!s:34} {progress}", flush=True)
