"""How long short commands take, as whole processes, with 200 mails loaded."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import data
from benchmarks.throughput import time_command
from benchmarks.workloads import Workload, build_mails
from tests.support.harnesses.deployment import Deployment, build_feed_spec
from tests.support.servers.databases import Postgres
from tests.support.servers.dovecot import Dovecot

STATUS_COMMANDS = ("inboxes", "feeds", "messages", "deliveries")


def create_installation(python, deployment):
    """Load the mail, and return a function that times a command of this installation."""

    def time_mailtable(*arguments):
        return time_command(["-m", "mailtable", *arguments], deployment.env, python).seconds

    feed = build_feed_spec(
        sender={"domain": "supplier0.example"},
        columns=data.build_columns("orders"),
        expected_interval="1d",
    )
    time_mailtable("apply", deployment.write_definitions({"landed": feed}))
    time_mailtable("run", "--once")
    return time_mailtable


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--baseline", help="the Python interpreter of another mailtable version")
    options = parser.parse_args()
    with Dovecot() as dovecot, Postgres() as postgres, tempfile.TemporaryDirectory() as directory:
        account = dovecot.create_account()
        account.deliver(*build_mails(Workload(Postgres, 200, 10), data.build_table("orders", 2000)))
        timers = []
        for python in filter(None, (sys.executable, options.baseline)):
            home = Path(tempfile.mkdtemp(dir=directory))
            deployment = Deployment(home, account, postgres.create_database())
            timers.append(create_installation(python, deployment))
        for extension in ("csv", "xlsx"):
            Path(directory, f"a.{extension}").write_bytes(
                data.encode_file(data.build_table("tickets", 100), extension)
            )
        previews = (f"preview {directory}/a.csv", f"preview {directory}/a.xlsx")
        for command in ("--help", *previews, *STATUS_COMMANDS, "run --once"):
            runs = [[timer(*command.split()) for timer in timers] for _ in range(options.repeats)]
            line = f"{median(run[0] for run in runs):.2f} s  {command.replace(f'{directory}/', '')}"
            if options.baseline:
                line += f"  ({median(own / other for own, other in runs):.2f}x the baseline)"
            print(line, flush=True)


if __name__ == "__main__":
    main()
