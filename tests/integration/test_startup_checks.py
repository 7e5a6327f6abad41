"""Startup rejects settings that would lose data, and respects `auto_migrate`."""

import asyncio

import pytest

from mailtable.runtime.runner import run_once
from mailtable_core.context import open_context
from mailtable_core.errors import PermanentError
from mailtable_core.operations.keys import rotate_keys
from mailtable_core.secrets import generate_key
from mailtable_core.settings import Settings
from mailtable_core.state.installation import require_same_originals
from mailtable_core.storage.filesystem import FilesystemStore
from tests.support.harnesses.replica import run_replica
from tests.support.wait import wait_until_in_thread


@pytest.fixture
def postgres_deployment(deployment, postgres):
    """An installation with its state in Postgres."""
    deployment.env["MAILTABLE_DATABASE_URL"] = postgres.create_database().url
    deployment.env["MAILTABLE_SECRET_KEYS"] = generate_key()
    return deployment


async def start_services(deployment, *services, **changes):
    env = deployment.env | {
        f"MAILTABLE_{name.upper()}": str(value) for name, value in changes.items()
    }
    async with open_context(Settings.from_env(env)) as ctx:
        await run_once(ctx, services)


@pytest.mark.parametrize("setting", ["database_url", "originals_url", "secret_keys"])
async def test_kafka_requires_shared_state_originals_and_keys(cluster, setting):
    with pytest.raises(
        PermanentError, match=f"lose data.\nSet MAILTABLE_{setting.upper()} to [^\n]*$"
    ):
        await start_services(cluster, **{setting: ""})


async def test_different_key_is_rejected_until_rotation(postgres_deployment):
    old, new = postgres_deployment.env["MAILTABLE_SECRET_KEYS"], generate_key()
    await start_services(postgres_deployment)

    with pytest.raises(PermanentError, match="lacks the key that this installation uses"):
        await start_services(postgres_deployment, secret_keys=new)
    with pytest.raises(PermanentError, match="contains an invalid key"):
        await start_services(postgres_deployment, secret_keys="hunter2")
    postgres_deployment.env["MAILTABLE_SECRET_KEYS"] = f"{new},{old}"
    async with postgres_deployment.open_context() as ctx:
        await rotate_keys(ctx)
    await start_services(postgres_deployment, secret_keys=new)
    with pytest.raises(PermanentError, match="lacks the key"):
        await start_services(postgres_deployment, secret_keys=old)


async def test_different_originals_directory_is_rejected_until_adopted(
    postgres_deployment, tmp_path
):
    await start_services(postgres_deployment, "collector")
    postgres_deployment.env["MAILTABLE_ORIGINALS_URL"] = str(tmp_path / "private")
    postgres_deployment.env["MAILTABLE_LISTEN"] = "127.0.0.1:0"

    assert (
        "not the one that this installation uses"
        in postgres_deployment.run("run", "loader", code=1).stderr
    )
    postgres_deployment.run("adopt", "originals")
    await start_services(postgres_deployment, "collector")


async def test_concurrent_start_with_different_directories_admits_one_replica(
    postgres_deployment, tmp_path
):
    async with postgres_deployment.open_context() as ctx:
        checks = [
            require_same_originals(ctx.state, FilesystemStore(tmp_path / name)) for name in "abcd"
        ]
        outcomes = await asyncio.gather(*checks, return_exceptions=True)
    assert (
        sorted(type(outcome).__name__ for outcome in outcomes)
        == ["NoneType"] + ["PermanentError"] * 3
    )


async def test_adopt_keys_replaces_lost_key(postgres_deployment):
    await start_services(postgres_deployment)
    postgres_deployment.env["MAILTABLE_SECRET_KEYS"] = generate_key()
    with pytest.raises(PermanentError, match="lacks the key"):
        await start_services(postgres_deployment)
    postgres_deployment.run("adopt", "keys")
    await start_services(postgres_deployment)


async def test_service_waits_for_migration_without_auto_migrate(postgres_deployment, caplog):
    postgres_deployment.env["MAILTABLE_AUTO_MIGRATE"] = "false"
    async with run_replica(postgres_deployment, "router") as router:
        await wait_until_in_thread(
            lambda: any(
                "mailtable migrate" in vars(record).get("cause", "") for record in caplog.records
            )
        )
        probes = await wait_until_in_thread(
            lambda: [router.get_status_code(path) for path in ("/healthz", "/readyz")]
        )
        assert probes == [200, 503]

        await asyncio.to_thread(
            postgres_deployment.run, "migrate", env={"MAILTABLE_SECRET_KEYS": ""}
        )

        await wait_until_in_thread(lambda: router.get_status_code("/readyz") == 200)
