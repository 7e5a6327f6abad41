"""The sections of the public surface that only a running installation shows."""

import re

from tests.upgrade.databases import describe_schema, fetch_rows
from tests.upgrade.fixture import read_mail, read_manifest, restore_installation
from tests.upgrade.installation import FIXTURE_DIRECTORY
from tests.upgrade.mails import FIRST_POLL
from tests.upgrade.surface import describe_json, describe_metrics, describe_openapi

# In order: the last ones change the installation. A word with a suffix stands for an id.
JSON_COMMANDS = (
    *("audit-log", "breaches", "deliveries", "due-times types", "events dead", "feeds"),
    *("inboxes", "messages", "notifications", "polls reports", "tokens list", "users list"),
    *("delivery orders-dismissed.csv", "delivery prices-held.csv", "delivery orders-first.csv"),
    *("message orders-first.eml", "explain orders-first.eml", "preview sample"),
    *("replay --dry-run --feed prices", "doctor", "collect", "test-poll reports --feed orders"),
    *("retry prices-held.csv", "dismiss prices-held.csv", "release orders-duplicate.csv"),
    *("undo orders-learned.csv", "audit"),
)


def describe_new_installation(installation):
    """Load the fixture's first mails from scratch, and return the DDL and the identifiers."""
    installation.apply_definitions()
    internal_dates = read_manifest(installation.backend)["internal_dates"]
    for filename in FIRST_POLL:
        name = filename.replace(".csv", ".eml")
        installation.mailbox.add_mail(read_mail(name), internal_dates[name])
    installation.run_command("run", "--once", exit_codes=(0, 1))

    facts = {f"state {line}" for line in describe_schema(installation.state_url)}
    facts |= {f"destination {line}" for line in describe_schema(installation.destination_url)}
    queries = {
        "message": "SELECT subject, id, fingerprint, header_hash FROM mailtable_messages",
        "delivery": "SELECT filename, id, part, sha256 FROM mailtable_deliveries",
        "event": "SELECT topic, body FROM mailtable_outbox WHERE topic IN "
        "('message-fetched', 'message-unmatched', 'feed-matched')",
    }
    for kind, sql in queries.items():
        for row in fetch_rows(installation.state_url, sql):
            values = (row[0], re.search(r'"id":"(.*?)"', row[1])[1]) if kind == "event" else row
            facts.add(" ".join(map(str, (kind, *values))))
    # The ledger's columns are exact: the loader may have no right to add one.
    for table in ("_mailtable_ledger", "_mailtable_tables"):
        prefix = f"destination {table} "
        count = sum(fact.startswith(prefix) for fact in facts)
        facts.add(f"{prefix}has {count} columns and keys")
    return facts


def describe_restored_installation(installation):
    """Return the sections json_keys, openapi, metrics and validated_settings."""
    restore_installation(installation)
    manifest = read_manifest(installation.backend)
    ids = {name: delivery["id"] for name, delivery in manifest["deliveries"].items()}
    ids["orders-first.eml"] = manifest["deliveries"]["orders-first.csv"]["message_id"]
    (installation.directory / "sample").write_text(FIRST_POLL["orders-first.csv"])

    with installation.serve_http("console") as client:
        headers = {"Authorization": f"Bearer {manifest['token']}"}
        document = client.get("/api/v1/openapi.json", headers=headers).raise_for_status().json()
        exposition = client.get("/metrics").raise_for_status().text

    json_keys = set()
    for command in JSON_COMMANDS:
        if command == "doctor":
            installation.run_command("rescan", "reports", "--since", "beginning")
        if command == "audit":  # Cause a finding.
            (installation.home / next(iter(manifest["originals"]))).unlink()
        arguments = [ids.get(word, word) for word in command.split()]
        output = installation.get_json(*arguments, exit_codes=(0, 1))
        json_keys.update(describe_json(output, f"{command} $"))

    # The error names each numeric variable only if the code really reads that variable.
    settings = (FIXTURE_DIRECTORY / "surface/settings.txt").read_text()
    variables = re.findall(r"^(\w+) defaults to `(?:[\d.]+|true|false)`$", settings, re.MULTILINE)
    error = installation.run_command(
        "feeds", exit_codes=(1, 2), environment=dict.fromkeys(variables, "x"), stream="stderr"
    )
    return {
        "json_keys": json_keys,
        "openapi": set(describe_openapi(document)),
        "metrics": set(describe_metrics(exposition)),
        "validated_settings": set(re.findall(r"MAILTABLE_\w+", error.decode())),
    }
