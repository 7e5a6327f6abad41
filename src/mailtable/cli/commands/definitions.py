"""Commands that apply, export, delete and check definitions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mailtable.cli.options import json_option, paths_argument, variables_option, with_context
from mailtable.cli.output import print_json, print_text
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable_core.context import Context
    from mailtable_core.operations.definitions.save import DefinitionChange

commands = click.Group()


# A larger installation may have hundreds of other files.
_MAX_LISTED_FILES = 20
# The paths of a feed's fields that define its table.
_TABLE_FIELD_PATTERN = re.compile(r"destination|schema|table|mode|key|columns\..+\.type")


@commands.command("apply")
@paths_argument
@variables_option
@click.option(
    "--dry-run", is_flag=True, help="Show the changes and their impact on recent mail only."
)
@click.option("--prune", is_flag=True, help="Also delete definitions that were removed from PATH.")
@click.option(
    "--prune-from",
    metavar="OLD_PATH",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Prune, also what was applied from this former file or directory. May be repeated.",
)
@with_context
async def apply_definitions(
    ctx: Context,
    paths: tuple[Path, ...],
    variables: dict[str, str],
    dry_run: bool,
    prune: bool,
    prune_from: tuple[Path, ...],
) -> None:
    """Create or update the definitions in YAML files.

    PATH is a file, or a directory that is searched recursively for .yaml and .yml files. Nothing
    is changed unless all files are valid.
    """
    from mailtable_core.definitions.catalog import SINGULAR_KIND_NAMES
    from mailtable_core.definitions.field_changes import list_field_changes
    from mailtable_core.definitions.files.file_set import read_file_set
    from mailtable_core.operations.definitions.apply import apply_file_set

    files = read_file_set(paths, variables=variables)
    for warning in files.warnings:
        print_text(f"Warning: {warning}", to_stderr=True)
    result = await apply_file_set(ctx, files, prune=prune, prune_from=prune_from, dry_run=dry_run)
    for change in result.changes:
        click.echo(f"{change.action:<9} {SINGULAR_KIND_NAMES[change.kind]} {change.name}")
        if change.action == "update":
            for field_change in list_field_changes(change.differences):
                print_text(f"          {field_change}")
    _print_kept_files(result.kept_counts)
    if dry_run:
        from mailtable.cli.impact_output import print_impacts

        await print_impacts(ctx, files.drafts)
        click.echo("Dry run: nothing was changed.")
    else:
        await _print_reload_hints(ctx, result.changes)


async def _print_reload_hints(ctx: Context, changes: Sequence[DefinitionChange]) -> None:
    """Name each feed whose loaded rows no longer have the layout or the target that it defines."""
    from mailtable_core.definitions.field_changes import list_field_changes
    from mailtable_core.operations.deliveries import list_deliveries
    from mailtable_core.statuses import DeliveryStatus

    for change in changes:
        if (change.kind, change.action) != ("feeds", "update"):
            continue
        paths = [field_change.path for field_change in list_field_changes(change.differences)]
        table_paths = list(filter(_TABLE_FIELD_PATTERN.fullmatch, paths))
        if table_paths and await list_deliveries(
            ctx, feed=change.name, status=DeliveryStatus.LOADED, limit=1
        ):
            print_text(
                f"Feed {change.name} has rows from before the change of {', '.join(table_paths)}. "
                f"To rebuild its table, run `mailtable reload --feed {change.name}`.",
                to_stderr=True,
            )


def _print_kept_files(kept_counts: dict[str, int]) -> None:
    lines = [
        f"Kept {format_count(count, 'definition')} from another file: {path}"
        for path, count in sorted(kept_counts.items())
    ]
    if len(lines) > _MAX_LISTED_FILES:
        remaining_files = format_count(len(lines) - _MAX_LISTED_FILES, "more file")
        lines[_MAX_LISTED_FILES:] = [f"Kept the definitions from {remaining_files}."]
    if lines:
        lines.append("If such a file was renamed or deleted, pass its path to --prune-from.")
    for line in lines:
        print_text(line, to_stderr=True)


@commands.command("export")
@with_context
async def print_definitions(ctx: Context) -> None:
    """Print all definitions as YAML, without secrets.

    `mailtable apply` accepts the output.
    """
    from mailtable_core.operations.definitions.crud import export_definitions

    click.echo(await export_definitions(ctx), nl=False)


@commands.command("schema")
def print_schema() -> None:
    """Print the JSON Schema of a definitions file, for editors."""
    from mailtable_core.definitions.files.json_schema import format_definitions_schema

    click.echo(format_definitions_schema(), nl=False)


@commands.command("delete")
@click.argument("kind", type=click.Choice(["destination", "inbox", "feed"]))
@click.argument("name")
@with_context
async def remove_definition(ctx: Context, kind: str, name: str) -> None:
    """Delete a definition made in the console. History and tables stay."""
    from mailtable_core.definitions.catalog import SINGULAR_KIND_NAMES
    from mailtable_core.operations.definitions.crud import delete_definition

    plural_kinds = {singular: plural for plural, singular in SINGULAR_KIND_NAMES.items()}
    await delete_definition(ctx, plural_kinds[kind], name)
    click.echo(f"Deleted {kind} {name}.")


@commands.command("doctor")
@json_option
@with_context
async def check_installation(ctx: Context, as_json: bool) -> None:
    """Check the installation, and suggest fixes.

    Exits with 1 if a finding is an error.
    """
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.monitoring.doctor import run_doctor

    async with run_missing_services(ctx, "collector", "loader"):
        findings = await run_doctor(ctx)
    if as_json:
        print_json(findings)
    else:
        for finding in findings:
            print_text(f"{finding.severity}: {finding.subject}: {finding.problem}")
            print_text(f"  {finding.fix}")
        click.echo(f"{format_count(len(findings), 'finding')}." if findings else "All is well.")
    if any(finding.severity == "error" for finding in findings):
        raise click.exceptions.Exit(1)
