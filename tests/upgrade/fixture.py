"""Restoring what release 0.1.0 stored. generate.py writes the files."""

import json

from tests.upgrade.databases import execute_script
from tests.upgrade.installation import FIXTURE_DIRECTORY

USER_NAME = "operator"
USER_PASSWORD = "correct horse battery"


def read_mail(name):
    return (FIXTURE_DIRECTORY / "mail" / name).read_bytes()


def read_manifest(backend):
    return json.loads((FIXTURE_DIRECTORY / backend / "manifest.json").read_text())


def restore_destination(installation):
    path = FIXTURE_DIRECTORY / installation.backend / "destination.sql"
    execute_script(installation.destination_url, path.read_text())


def restore_mailbox(installation):
    for name, internal_date in read_manifest(installation.backend)["internal_dates"].items():
        installation.mailbox.add_mail(read_mail(name), internal_date)


def restore_installation(installation):
    """Restore the home directory, state, destination and mailbox, and run no command."""
    manifest = read_manifest(installation.backend)
    files = {path: read_mail(name) for path, name in manifest["originals"].items()}
    files |= {path: text.encode() for path, text in manifest["other_files"].items()}
    for relative_path, content in files.items():
        path = installation.home / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    state_path = FIXTURE_DIRECTORY / installation.backend / "state.sql"
    execute_script(installation.state_url, installation.read_template(state_path))
    restore_destination(installation)
    restore_mailbox(installation)
