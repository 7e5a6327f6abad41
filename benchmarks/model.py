"""The long run of the model-based test in tests/model."""

import asyncio
import logging
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.model.comparison import DifferenceError, run_sequence
from tests.model.installation import SqliteDatabase
from tests.support.harnesses.parser import parse_in_process
from tests.support.servers.databases import Mariadb, Mysql, Postgres
from tests.support.servers.receivers import HttpReceiver

SERVERS = {"postgres": Postgres, "mariadb": Mariadb, "mysql": Mysql}


@click.command(context_settings={"show_default": True})
@click.option("--database", default="postgres", type=click.Choice([*SERVERS, "sqlite"]))
@click.option("--seed", default=0, help="The first sequence's seed. Each later one adds 1.")
@click.option("--sequences", "sequence_count", default=250, type=click.IntRange(1))
@click.option("--steps", "step_count", default=40, type=click.IntRange(1), help="Per sequence.")
def main(database, seed, sequence_count, step_count):
    """Compare generated sequences with the reference model. Exit with 1 on a difference."""
    logging.disable(logging.WARNING)
    coverage, failure_count = Counter(), 0
    with ExitStack() as stack:
        stack.enter_context(parse_in_process())
        receiver = stack.enter_context(HttpReceiver())
        directory = Path(stack.enter_context(TemporaryDirectory()))
        server = stack.enter_context(SERVERS[database]()) if database in SERVERS else None
        for sequence_seed in range(seed, seed + sequence_count):
            destination = server.create_database() if server else SqliteDatabase(directory)
            try:
                coverage += asyncio.run(
                    run_sequence(sequence_seed, step_count, destination, receiver)
                )
                print(f"seed {sequence_seed}: no difference", flush=True)
            except DifferenceError as error:
                failure_count += 1
                options = f"--database {database} --seed {sequence_seed} --steps {step_count}"
                print(f"{error}\nReproduce: python -m benchmarks.model {options} --sequences 1\n")
    for name, count in sorted(coverage.items()):
        print(f"{count:8,}  {name}")
    print(f"{failure_count:,} of {sequence_count:,} sequences of {step_count} steps differ.")
    raise SystemExit(failure_count > 0)


if __name__ == "__main__":
    main()
