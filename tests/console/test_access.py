"""Signing in, links, sessions, users and tokens."""

import re
from datetime import timedelta

import pytest

from mailtable_console.auth import rate_limit
from mailtable_console.auth.api_tokens import create_token, revoke_token
from mailtable_console.auth.principal import SESSION_COOKIE
from mailtable_console.auth.token_hash import hash_token
from mailtable_console.auth.users import (
    add_user,
    create_demo_link,
    create_first_admin_link,
    create_password_link,
    remove_user,
    set_role,
)
from tests.support.harnesses.console import PASSWORD

on_both_databases = pytest.mark.parametrize(
    "console", [{}, "postgres"], indirect=True, ids=["sqlite", "postgres"]
)


def sign_in(client, name="ops", password=PASSWORD, **extra_fields):
    return client.post("/sign-in", data={"name": name, "password": password, **extra_fields})


async def get_principal_name(client):
    return (await client.get("/api/v1/me")).json().get("name")


def extract_copyable_text(response):
    return re.search("<pre>(.*)</pre>", response.text)[1]


def advance_clock(ctx, **duration):
    later = ctx.now() + timedelta(**duration)
    ctx.now = lambda: later


@on_both_databases
async def test_setup_link_is_single_use_and_revokes_other_setup_links(console):
    link, other = (
        await create_first_admin_link(console.ctx),
        await create_first_admin_link(console.ctx),
    )
    client, second_client = console.create_anonymous_client(), console.create_anonymous_client()

    rejected = await client.post(link, data={"name": "root", "password": "short"})
    await client.post(link, data={"name": "Root", "password": PASSWORD})

    assert (rejected.status_code, "10 to 1,000 characters" in rejected.text) == (400, True)
    assert (await client.get("/api/v1/me")).json() == {"name": "root", "role": "admin"}
    for consumed_link in (link, other):
        assert (
            await second_client.post(consumed_link, data={"name": "x", "password": PASSWORD})
        ).status_code == 404
    assert await create_first_admin_link(console.ctx) is None


async def test_link_is_single_purpose_single_use_and_expires(console):
    link, expired_link = await create_demo_link(console.ctx), await create_demo_link(console.ctx)
    first, second = console.create_anonymous_client(), console.create_anonymous_client()

    assert (await second.get(link.replace("/enter/", "/password/"))).status_code == 404
    await first.get(link)
    await second.get(link)
    assert (await get_principal_name(first), await get_principal_name(second)) == ("demo", None)
    advance_clock(console.ctx, hours=25)
    await second.get(expired_link)
    assert (await get_principal_name(first), await get_principal_name(second)) == (None, None)


@pytest.mark.parametrize("console", [{"MAILTABLE_PUBLIC_URL": "https://mt.example"}], indirect=True)
async def test_sign_in_sets_secure_cookie_and_redirects_only_to_local_paths(console):
    await add_user(console.ctx, "ops", "editor", PASSWORD)
    client = console.create_anonymous_client()

    challenge = await client.get("/feeds?state=overdue")
    local_redirect = await sign_in(client, next="/feeds?state=overdue")
    external_redirect = await sign_in(client, next="//elsewhere.example")

    assert challenge.headers["location"] == "/sign-in?next=%2Ffeeds%3Fstate%3Doverdue"
    assert (local_redirect.headers["location"], external_redirect.headers["location"]) == (
        "/feeds?state=overdue",
        "/",
    )
    assert all(
        flag in local_redirect.headers["set-cookie"]
        for flag in ("HttpOnly", "Secure", "SameSite=lax")
    )


@on_both_databases
async def test_failed_sign_ins_are_rate_limited_per_address(console):
    await add_user(console.ctx, "ops", "editor", PASSWORD)
    throttled_client = console.create_anonymous_client("192.0.2.66")

    for _ in range(rate_limit.MAX_ATTEMPTS_PER_NAME_AND_ADDRESS):
        assert (await sign_in(throttled_client, password="a wrong guess")).status_code == 401

    assert (await sign_in(throttled_client)).status_code == 429
    assert (await sign_in(console.create_anonymous_client())).status_code == 303
    advance_clock(console.ctx, minutes=16)
    assert (await sign_in(throttled_client)).status_code == 303


async def test_password_reset_revokes_sessions(console):
    await add_user(console.ctx, "ops", "editor", PASSWORD)
    admin, old, new = (
        await console.create_token_client("admin"),
        console.create_anonymous_client(),
        console.create_anonymous_client(),
    )
    await sign_in(old)

    link = (await admin.post("/api/v1/users/ops/link")).json()["link"]
    await new.post(link, data={"password": "another long password"})

    assert (await get_principal_name(old), await get_principal_name(new)) == (None, "ops")
    assert (await sign_in(old)).status_code == 401


@on_both_databases
async def test_token_is_rejected_after_revocation_expiry_or_creator_removal(console):
    admin = await console.create_session_client("admin")

    async def create_token_client(name, **extra_fields):
        response = await admin.post(
            "/api/v1/tokens", json={"name": name, "role": "editor", **extra_fields}
        )
        return console.create_anonymous_client(
            headers={"Authorization": f"Bearer {response.json()['token']}"}
        )

    revoked, expiring, permanent = (
        await create_token_client("a"),
        await create_token_client("b", days=1),
        await create_token_client("c"),
    )
    await admin.delete("/api/v1/tokens/a")
    assert [await get_principal_name(c) for c in (revoked, expiring, permanent)] == [
        None,
        "token:b",
        "token:c",
    ]
    advance_clock(console.ctx, days=2)
    assert [await get_principal_name(c) for c in (expiring, permanent)] == [None, "token:c"]
    await add_user(console.ctx, "second", "admin")
    await (await console.create_token_client("admin")).delete("/api/v1/users/admin")
    assert await get_principal_name(permanent) is None


async def test_last_admin_cannot_be_removed_or_demoted(console):
    await add_user(console.ctx, "root", "admin")
    admin = await console.create_token_client("admin")

    removed = await admin.delete("/api/v1/users/root")
    demoted = await admin.put("/api/v1/users/root/role", json={"role": "viewer"})

    assert (removed.status_code, demoted.status_code) == (409, 409)
    assert "only admin" in demoted.json()["detail"]


async def test_state_stores_no_plaintext_credential(console):
    await add_user(console.ctx, "ops", "editor", PASSWORD)
    client, token = console.create_anonymous_client(), await console.create_token_client("viewer")
    await sign_in(client)
    await sign_in(console.create_anonymous_client(), name=PASSWORD)

    stored = b"".join(path.read_bytes() for path in console.ctx.settings.home.glob("state.db*"))

    assert b"$argon2id$" in stored
    for secret in (
        PASSWORD,
        client.cookies["mailtable_session"],
        token.headers["authorization"][7:],
    ):
        assert secret.encode() not in stored


async def test_pages_manage_users_tokens_and_passwords(console):
    admin, ops = await console.create_session_client("admin"), console.create_anonymous_client()
    await add_user(console.ctx, "ops", "viewer")

    link = extract_copyable_text(await admin.post("/users/ops/link"))
    await ops.post(link, data={"password": PASSWORD})
    await admin.post("/users/ops/role", data={"role": "editor"})
    assert (await ops.get("/api/v1/me")).json() == {"name": "ops", "role": "editor"}

    ops.headers["X-CSRF-Token"] = hash_token(f"csrf {ops.cookies[SESSION_COOKIE]}")
    for old, status in (("a wrong guess", 400), (PASSWORD, 303)):
        response = await ops.post("/account", data={"old": old, "password": "another long one"})
        assert response.status_code == status
    assert (await sign_in(ops, password="another long one")).status_code == 303
    await admin.post("/users/ops/remove")
    assert await get_principal_name(ops) is None

    token = extract_copyable_text(
        await admin.post("/tokens", data={"name": "ci", "role": "viewer", "days": ""})
    )
    script = console.create_anonymous_client(headers={"Authorization": f"Bearer {token}"})
    assert await get_principal_name(script) == "token:ci"
    await admin.post("/tokens/ci/revoke")
    assert await get_principal_name(script) is None


async def is_link_valid(console, link):
    return (await console.create_anonymous_client().get(link)).status_code == 200


@on_both_databases
async def test_password_link_is_revoked_by_newer_link_and_with_its_issuers_role(console):
    for name in ("root", "demoted", "removed"):
        await add_user(console.ctx, name, "admin")
    await create_token(console.ctx, "revoked", "admin")
    await create_token(console.ctx, "expiring", "admin", days=1)
    await create_token(console.ctx, "of-demoted", "admin", created_by="demoted")
    advance_clock(console.ctx, hours=23)
    issuers = ["root", "demoted", "removed", "token:revoked", "token:expiring", "token:of-demoted"]
    links = {
        issuer: await add_user(console.ctx, f"user{index}", "viewer", issued_by=issuer)
        for index, issuer in enumerate(issuers)
    }
    assert all([await is_link_valid(console, link) for link in links.values()])

    links["cli"] = await create_password_link(console.ctx, "user0")
    await set_role(console.ctx, "demoted", "editor")
    await set_role(console.ctx, "demoted", "admin")
    await remove_user(console.ctx, "removed")
    await revoke_token(console.ctx, "revoked")
    advance_clock(console.ctx, hours=2)

    assert [key for key in links if await is_link_valid(console, links[key])] == ["cli"]


async def test_api_records_the_issuer_of_a_link(console):
    admin = await console.create_token_client("admin")
    added = await admin.post("/api/v1/users", json={"name": "ops", "role": "admin"})
    await add_user(console.ctx, "other", "admin")
    links = [added.json()["link"], (await admin.post("/api/v1/users/other/link")).json()["link"]]

    await revoke_token(console.ctx, (await get_principal_name(admin)).removeprefix("token:"))

    assert [await is_link_valid(console, link) for link in links] == [False, False]


async def test_password_reset_clears_lockout_and_is_logged(console):
    admin = await console.create_token_client("admin")
    link, client = await add_user(console.ctx, "ops", "editor"), console.create_anonymous_client()
    for _ in range(rate_limit.MAX_ATTEMPTS_PER_NAME_AND_ADDRESS):
        await console.ctx.state.write(
            rate_limit.record_login_attempt, "ops", "192.0.2.1", console.ctx.now()
        )
    assert (await sign_in(client)).status_code == 429

    await console.create_anonymous_client("192.0.2.9").post(link, data={"password": PASSWORD})

    assert (await sign_in(client)).status_code == 303
    entries = (await admin.get("/api/v1/audit-log?actor=ops")).json()
    assert [entry["action"] for entry in entries] == ["sign in", "sign in", "change password"]
