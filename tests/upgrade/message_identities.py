"""Records the fingerprint and the attachment numbers that release 0.1.0 gives each .eml file.

    CHECKOUT/.venv/bin/python -P tests/upgrade/message_identities.py

CHECKOUT is a checkout of commit d5ddb28.
"""

import json
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
RECORDING_PATH = REPOSITORY / "tests/upgrade/release_0_1_0/message_identities.jsonl"
# Relative to the repository. The last two are optional.
MAIL_DIRECTORIES = ("tests", "../shared/cases", "../shared/samples")


def read_recorded_identities(directory):
    """Return the recorded values of each file in `directory`, by path."""
    records = map(json.loads, RECORDING_PATH.read_text().splitlines())
    return {
        REPOSITORY / record["path"]: record
        for record in records
        if record["path"].startswith(f"{directory}/")
    }


def record_identities():
    from mailtable_collector.message import read_message

    from mailtable_core.definitions.inbox import Inbox
    from mailtable_core.settings import Settings

    inbox, settings, lines = Inbox(host="h", username="u"), Settings(), []
    for directory in MAIL_DIRECTORIES:
        for path in sorted((REPOSITORY / directory).rglob("*.eml")):
            message = read_message(path.read_bytes(), inbox, settings)
            record = {
                "path": str(path.relative_to(REPOSITORY)),
                "fingerprint": message.fingerprint,
                "attachments": [file.model_dump() for file in message.attachments],
                "damaged_files": message.damaged_files,
            }
            lines.append(json.dumps(record) + "\n")
    RECORDING_PATH.write_text("".join(lines))


if __name__ == "__main__":
    record_identities()
