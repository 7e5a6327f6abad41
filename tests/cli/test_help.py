"""The layout of `--help`, and the modules that it imports."""

import pkgutil
import subprocess
import sys
from importlib import import_module

import click
import pytest
from click.testing import CliRunner

from mailtable.__main__ import HELP_SECTIONS, main
from mailtable.cli import commands
from mailtable_core.statuses import DeliveryStatus

CONTEXT = click.Context(main)
COMMANDS = {name: main.get_command(CONTEXT, name) for name in main.list_commands(CONTEXT)}
SUBGROUP_NAMES = [name for name, item in COMMANDS.items() if isinstance(item, click.Group)]


def test_every_command_module_is_in_one_help_section():
    modules = pkgutil.iter_modules(commands.__path__, f"{commands.__name__}.")
    defined_names = [
        name for module in modules for name in import_module(module.name).commands.commands
    ]
    help_text = CliRunner().invoke(main, ["--help"], terminal_width=200).stdout
    sections = dict(block.split(":\n", 1) for block in help_text.split("\n\n") if ":\n" in block)
    listed_names = {
        title: [line.split()[0] for line in sections[title].splitlines()] for title in HELP_SECTIONS
    }

    assert sorted(name for names in listed_names.values() for name in names) == sorted(
        defined_names
    )
    assert "release" in listed_names["Inspect and repair deliveries"]


@pytest.mark.parametrize("path", ["", *SUBGROUP_NAMES])
def test_summaries_are_complete_on_narrow_terminal(path):
    listed_commands = COMMANDS[path].commands if path else COMMANDS

    result = CliRunner().invoke(main, f"{path} --help", terminal_width=50)

    help_text = "".join(result.stdout.split())
    for name, command in listed_commands.items():
        first_sentence = " ".join(command.help.split()).partition(". ")[0]
        assert "".join([name, *first_sentence.split()]) in help_text


def test_help_imports_no_slow_library():
    command = [sys.executable, "-X", "importtime", "-m", "mailtable", "--help"]

    result = subprocess.run(command, capture_output=True, text=True, check=True)

    module_names = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in module_names
    assert not module_names & {"asyncio", "polars", "pydantic", "rich", "sqlalchemy"}


def test_status_option_offers_every_delivery_status():
    [option] = [item for item in COMMANDS["deliveries"].params if item.name == "status"]

    assert list(option.type.choices) == list(DeliveryStatus)
