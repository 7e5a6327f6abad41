"""Command groups whose `--help` prints each summary in full."""

import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from itertools import chain
from typing import Any

import click


class SummaryGroup(click.Group):
    """Wraps a long summary, which `click.Group` would truncate."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = self.get_help_sections()
        name_width = max(len(name) for commands in sections.values() for name in commands)
        for title, commands in sections.items():
            rows = [
                (name.ljust(name_width), command.get_short_help_str(limit=sys.maxsize))
                for name, command in commands.items()
            ]
            with formatter.section(title):
                formatter.write_dl(rows)

    def get_help_sections(self) -> Mapping[str, Mapping[str, click.Command]]:
        return {"Commands": self.commands}


class SectionedGroup(SummaryGroup):
    """Merges the commands of the modules in `sections`, and imports only those that it needs."""

    def __init__(self, *, sections: Mapping[str, Sequence[str]], **options: Any) -> None:
        super().__init__(**options)
        self._sections = sections

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module_names = chain.from_iterable(self._sections.values())
        # Many commands have the name of their module.
        for module_name in sorted(module_names, key=lambda name: name != cmd_name):
            self.commands.update(_import_commands(module_name))
            if cmd_name in self.commands:
                return self.commands[cmd_name]
        return None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(chain.from_iterable(self.get_help_sections().values()))

    def get_help_sections(self) -> Mapping[str, Mapping[str, click.Command]]:
        return {
            title: {
                name: command
                for module_name in module_names
                for name, command in _import_commands(module_name).items()
            }
            for title, module_names in self._sections.items()
        }


def _import_commands(module_name: str) -> Mapping[str, click.Command]:
    group: click.Group = import_module(f"mailtable.cli.commands.{module_name}").commands
    return group.commands
