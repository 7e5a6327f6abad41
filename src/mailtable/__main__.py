"""The entry point of the `mailtable` command."""

import atexit
import gc
import os

import click

from mailtable.cli.groups import SectionedGroup

# The garbage collection at interpreter shutdown takes about 10% of a short command's time.
atexit.register(gc.freeze)

# The modules of `mailtable.cli.commands`, by the title of their section in `--help`.
HELP_SECTIONS = {
    "Try it": ["demo", "files"],
    "Configure and run": ["definitions", "feed_tests", "run"],
    "Collect mail": ["inboxes"],
    "Inspect and route mail": ["messages", "routing", "authentication"],
    "Inspect and repair deliveries": ["deliveries"],
    "Manage destination tables": ["destinations"],
    "Monitor feeds": ["feeds"],
    "Administer": ["users", "admin", "events"],
}


@click.group(
    cls=SectionedGroup,
    sections=HELP_SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="mailtable")
def main() -> None:
    """Load email attachments into database tables, exactly once.

    Try `mailtable demo` first.
    """
    # Pydantic would read every installed package's metadata, here and in each parser process.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


if __name__ == "__main__":
    main()
