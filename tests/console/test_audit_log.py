"""Changes made through the CLI, the API and the pages are logged with their actor."""

import asyncio
import json
import os

import pytest
from click.testing import CliRunner

from mailtable.__main__ import main
from mailtable.runtime.runner import run_missing_services
from mailtable_core.operations.audit_log import list_audit_entries, record_audit_entry
from tests.support.factories.mail import build_mail
from tests.support.factories.state import seed_state
from tests.support.harnesses.console import PASSWORD

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


def test_mutating_commands_are_logged(deployment, monkeypatch):
    monkeypatch.setattr("mailtable_core.runtime.log_config.configure_logging", lambda level: None)
    monkeypatch.setattr("gc.freeze", lambda: None)

    def run_cli(line, stdin=None, code=0):
        result = CliRunner().invoke(main, line, stdin, deployment.env)
        assert result.exit_code == code, result.output
        return result.stdout

    file = deployment.write_definitions()
    deployment.account.deliver(build_mail(sender="someone@mail.acme.example"))

    run_cli(f"apply {file} --dry-run")
    run_cli(f"apply {file}")
    run_cli(f"apply {file}")
    run_cli("delete feed orders", code=1)
    assert "to match: sender" in run_cli("test-poll reports --feed orders")
    run_cli("pause")
    run_cli("keys rotate")
    run_cli("webhook-secret --set", SECRET + "\n")
    assert run_cli("webhook-secret") == SECRET + "\n"
    assert run_cli("users add ops").startswith("http://127.0.0.1:8080/password/")
    run_cli("users add root --role admin --password-stdin", PASSWORD + "\n")
    run_cli("users role ops editor")
    assert run_cli("tokens create ci --days 7").startswith("mt_")
    run_cli("tokens revoke ci")

    users = json.loads(run_cli("users list --json"))
    assert [(user["role"], user["has_password"]) for user in users] == [
        ("editor", False),
        ("admin", True),
    ]
    assert json.loads(run_cli("tokens list --json")) == []
    log = json.loads(text := run_cli("audit-log --json"))[::-1]
    assert [f"{entry['action']} {entry['target']}".strip() for entry in log] == [
        *("create destination warehouse", "create inbox reports", "create feed orders"),
        *("test poll reports", "pause ingestion"),
        *("rotate keys", "set webhook secret", "print webhook secret"),
        *("add user ops", "add user root", "change role ops", "create token ci", "revoke token ci"),
    ]
    assert {entry["actor"] for entry in log} == {"(command)"}
    assert not [secret for secret in (deployment.warehouse.url, SECRET, PASSWORD) if secret in text]
    [created] = json.loads(run_cli("audit-log --target orders --json"))
    assert created["detail"]["file"] == str(file)


async def test_concurrent_requests_are_logged_with_their_own_actors(console):
    await seed_state(console.ctx, ["a", "b"], 1)
    user, token = (
        await console.create_session_client("editor"),
        await console.create_token_client("editor"),
    )
    expected = {"a": "editor", "b": (await token.get("/api/v1/me")).json()["name"]}

    async with run_missing_services(console.ctx, "sla"):
        await asyncio.gather(user.post("/feeds/a/snooze"), token.post("/api/v1/feeds/b/snooze"))

    assert {e.target: e.actor for e in await list_audit_entries(console.ctx, limit=2)} == expected


@pytest.mark.parametrize("console", ["postgres"], indirect=True)
async def test_long_target_is_truncated_to_fit_index(console):
    await record_audit_entry(console.ctx, "replay", many_ids := os.urandom(10_000).hex())

    [entry] = await list_audit_entries(console.ctx)
    assert entry.target == many_ids[:500]
