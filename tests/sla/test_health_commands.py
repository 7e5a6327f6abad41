"""Health and exit codes through the commands and pages, with Dovecot and Postgres."""

from sqlalchemy import insert

from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services, run_once
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.state.tables.loader import authenticated_domains
from tests.support.factories.mail import build_mail
from tests.support.harnesses.console import open_console
from tests.support.harnesses.deployment import build_feed_spec

VALID_CSV, INVALID_CSV = "sku,price\nA,1\n", "sku,price\nA,twelve\n"


def write_message(deployment, filename, csv_text):
    (deployment.directory / filename).write_bytes(build_mail({"orders.csv": csv_text}))
    return filename


def test_import_exits_1_for_held_file_and_last_arrival_follows_undo(deployment):
    deployment.apply({"orders": build_feed_spec(expected_interval="1d")})
    assert (
        "1 loaded"
        in deployment.run("import", write_message(deployment, "valid.eml", VALID_CSV)).stdout
    )
    [loaded] = deployment.run_json("deliveries")
    assert deployment.run_json("feeds")[0]["health"] == "healthy"

    result = deployment.run("import", write_message(deployment, "invalid.eml", INVALID_CSV), code=1)

    assert "1 held" in result.stdout
    assert "1 already known" in deployment.run("import", "invalid.eml", code=1).stdout
    assert "warning: orders: Feed orders has 1 held file." in deployment.run("feeds").stdout

    deployment.run("undo", loaded["id"])

    [status] = deployment.run_json("feeds")
    assert (status["state"], status["last_received_at"]) == ("waiting", None)

    deployment.run("reload", loaded["id"], "--yes")

    assert deployment.run_json("feeds")[0]["last_received_at"] == loaded["received_at"]


def test_import_and_doctor_exit_1_for_missing_schema(deployment):
    deployment.apply({"orders": build_feed_spec(schema="missing", expected_interval="1d")})

    deployment.run("import", write_message(deployment, "valid.eml", VALID_CSV), code=1)

    assert "missing" in deployment.run("doctor", code=1).stdout
    assert deployment.run_json("feeds")[0]["health"] == "error"


async def test_pages_and_api_report_held_file_and_missing_authentication(deployment, ctx, parser):
    deployment.account.deliver(
        build_mail({"valid.csv": VALID_CSV}), build_mail({"invalid.csv": INVALID_CSV})
    )
    await apply_file(ctx, deployment.write_definitions({"orders": build_feed_spec()}))
    await run_once(ctx, PIPELINE_SERVICES)

    async with open_console(ctx) as console:
        viewer = await console.create_session_client("viewer")
        [status] = (await viewer.get("/api/v1/feeds?health=warning")).json()
        paths = ("/", "/feeds", "/feeds/orders")
        pages = [(await viewer.get(path)).raise_for_status().text for path in paths]

    assert (status["state"], status["authentication"]) == ("ok", "unauthenticated")
    assert [problem["code"] for problem in status["problems"]] == ["held_files"]
    for page in pages:
        assert '<span class="badge warn">Warning</span>' in page
        assert "unauthenticated" in page.lower()
        assert "twelve" not in page


async def test_feed_page_buttons_acknowledge_and_reset(sla_harness, parser):
    await sla_harness.apply_definitions()
    await sla_harness.record_table_incident()
    learned_pass = {"feed": "orders", "domain": "acme.example", "since": sla_harness.now}
    await sla_harness.ctx.state.execute(insert(authenticated_domains).values(learned_pass))
    status = await sla_harness.get_feed_status()
    assert (status.health, status.authentication) == ("error", "learned")

    async with (
        open_console(sla_harness.ctx) as console,
        run_missing_services(sla_harness.ctx, "loader"),
    ):
        editor = await console.create_session_client("editor")
        page = (await editor.get("/feeds/orders")).text
        for path in ("/feeds/orders/acknowledge", "/feeds/orders/reset-authentication"):
            assert f'hx-post="{path}"' in page
            (await editor.post(path)).raise_for_status()

    status = await sla_harness.get_feed_status()
    assert (status.health, status.authentication) == ("waiting", "unauthenticated")
