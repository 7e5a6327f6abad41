"""Recording the release. generate.py runs this module with the release's code and test support."""

import json
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from tests.upgrade import mails
from tests.upgrade.databases import connect_sqlite, execute_script, get_dialect
from tests.upgrade.fixture import USER_NAME, USER_PASSWORD
from tests.upgrade.installation import BACKENDS, FIXTURE_DIRECTORY, Installation
from tests.upgrade.runtime_surface import describe_new_installation, describe_restored_installation
from tests.upgrade.surface import describe_source, find_calls, walk_source

FIRST_DATE = int(datetime(2026, 1, 5, 9, tzinfo=UTC).timestamp())
FUTURE_DATE = int(datetime(2090, 1, 1, tzinfo=UTC).timestamp())


def write_file(relative_path, content):
    path = FIXTURE_DIRECTORY / relative_path
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def dump_database(url):
    if get_dialect(url) == "sqlite":
        with connect_sqlite(url) as connection:
            return "\n".join([*connection.iterdump(), ""])
    if get_dialect(url) == "postgresql":
        command = ["pg_dump", "--inserts", "--no-owner", url]
    else:
        parts = urlsplit(url)
        command = ["mariadb-dump", "--no-defaults", "--compact", "--skip-extended-insert"]
        command += [f"-h{parts.hostname}", f"-P{parts.port}", f"-u{parts.username}", parts.path[1:]]
    dump = subprocess.check_output(command, text=True)
    # Remove comments, client commands and session settings that depend on the server's version.
    return re.sub(r"^(--.*|\\.*|SET .*|/\*.*|)\n", "", dump, flags=re.MULTILINE)


def run_scenario(installation):
    """Return the manifest of the resulting installation, without its files."""
    internal_dates = {}

    def add_mails(files, first_date):
        for index, (filename, content) in enumerate(files.items()):
            name, mail = filename.replace(".csv", ".eml"), mails.build_mail(filename, content)
            internal_dates[name] = first_date + 60 * index
            write_file(f"mail/{name}", mail)
            installation.mailbox.add_mail(mail, internal_dates[name])

    def run_services(*services):
        installation.run_command("run", *services, "--once", exit_codes=(0, 1))

    installation.apply_definitions()
    subprocess.run(
        [sys.executable, "-m", "mailtable", "users", "add", USER_NAME, "--password-stdin"],
        input=USER_PASSWORD.encode(),
        env=installation.environment,
        check=True,
    )
    output = installation.run_command("tokens", "create", "reporting").decode()
    add_mails(mails.FIRST_POLL, FIRST_DATE)
    add_mails(mails.FUTURE_DATED, FUTURE_DATE)
    execute_script(  # The release turns this malformed event into a dead letter.
        installation.state_url,
        "INSERT INTO mailtable_outbox (topic, key, body, created_at) "
        "VALUES ('feed-matched', 'orders', '{}', '2026-01-05 09:00:00')",
    )
    run_services()
    deliveries = installation.get_deliveries()
    installation.run_command("undo", deliveries["orders-undone.csv"]["id"])
    installation.run_command("dismiss", deliveries["orders-dismissed.csv"]["id"])
    time.sleep(1)  # INTERNALDATE has whole seconds, and must follow the first poll.
    add_mails(mails.AFTER_FUTURE_DATED, int(time.time()))
    add_mails(mails.BACKDATED, FIRST_DATE - 3600)
    run_services()
    add_mails(mails.ROUTED_ONLY, FIRST_DATE + 3600)
    run_services("collector", "router")
    add_mails(mails.COLLECTED_ONLY, FIRST_DATE + 7200)
    run_services("collector")
    keys = ("id", "message_id", "feed", "status", "rows")
    return {
        "token": max(output.split(), key=len),
        "internal_dates": internal_dates,
        "deliveries": {
            filename: {key: delivery[key] for key in keys}
            for filename, delivery in installation.get_deliveries().items()
        },
    }


def record_fixture(installation):
    manifest = run_scenario(installation) | {"originals": {}, "other_files": {}}
    mail_names = {path.read_bytes(): path.name for path in FIXTURE_DIRECTORY.glob("mail/*")}
    for path in sorted(installation.home.rglob("*")):
        relative_path = str(path.relative_to(installation.home))
        if path.is_file() and not path.name.startswith("state.db"):
            if name := mail_names.get(path.read_bytes()):
                manifest["originals"][relative_path] = name
            elif text := path.read_text():
                manifest["other_files"][relative_path] = text
    state = dump_database(installation.state_url)
    for name, value in installation.placeholders.items():
        state = re.sub(rf"(?<![\w.-]){re.escape(value)}(?![\w-])", f"${{{name}}}", state)
    backend = installation.backend
    write_file(f"{backend}/state.sql", state)
    write_file(f"{backend}/destination.sql", dump_database(installation.destination_url))
    write_file(f"{backend}/manifest.json", json.dumps(manifest, indent=1) + "\n")


def write_sections(sections):
    for name, facts in sections.items():
        write_file(f"surface/{name}.txt", "".join(f"{fact}\n" for fact in sorted(facts)))


def find_reason_codes(checkout, string_literals):
    """Return the codes that the release raises, or lists in the first column of a table."""
    codes = set(find_calls(walk_source(checkout), {"BadFile", "NotATable", "undecided"}))
    for page in ("repair.md", "reminders.md"):
        text = (checkout / "docs" / page).read_text()
        for cell in re.findall(r"^\| (`.*?) \|", text, re.MULTILINE):
            codes.update(re.findall(r"`([a-z_]+)`", cell))
    other_first_columns = {"cause", "email", "slack", "teams", "webhook"}
    return (codes & string_literals) - other_first_columns


def record_release(checkout, steps):
    import_module("tests.support.command")  # Configures the fork server's imports.
    databases = import_module("tests.support.databases")
    server_classes = {
        "dovecot": import_module("tests.support.dovecot").Dovecot,
        "postgres": databases.Postgres,
        "mariadb": databases.Mariadb,
    }
    with ExitStack() as stack:
        get_server = cache(lambda name: stack.enter_context(server_classes[name]()))

        def create_installation(backend):
            directory = Path(stack.enter_context(TemporaryDirectory()))
            return Installation(directory, backend, get_server)

        if "fixture" in steps:
            for backend in BACKENDS:
                record_fixture(create_installation(backend))
        if "surface" in steps:
            sections = describe_source(checkout)
            sections["reason_codes"] = find_reason_codes(checkout, sections["reason_codes"])
            write_sections(sections)
            write_sections(describe_restored_installation(create_installation("sqlite")))
            for backend in BACKENDS:
                facts = describe_new_installation(create_installation(backend))
                write_sections({f"storage_{backend}": facts})


if __name__ == "__main__":
    record_release(Path(sys.argv[1]), steps=sys.argv[2:] or ("fixture", "surface"))
