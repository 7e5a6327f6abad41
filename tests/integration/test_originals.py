"""The filesystem and S3 stores of originals behave alike."""

import pytest

from mailtable.runtime.runner import PIPELINE_SERVICES, run_once
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.settings import Settings
from mailtable_core.storage.factory import open_original_store
from tests.support.factories.mail import build_mail
from tests.support.servers.s3 import S3


def open_store(env):
    return open_original_store(Settings.from_env(env))


@pytest.fixture(params=["filesystem", "s3"])
def originals(request, tmp_path):
    if request.param == "filesystem":
        return open_store({"MAILTABLE_ORIGINALS_URL": f"file://{tmp_path}/new/originals"})
    return open_store(request.getfixturevalue("s3").create_bucket_env())


async def test_store_round_trips_and_deletes_originals(originals):
    mails = {f"2026-0{index % 2 + 1}/{index}.eml": bytes([index]) * index for index in range(40)}
    mails["2026-01/large.eml"] = bytes(range(256)) * 40_000
    keys = [*mails, "2026-01/never.eml"]

    await originals.put(mails)
    await originals.put(dict(list(mails.items())[:2]))

    assert await originals.get(keys) == mails
    assert await originals.find_existing(keys) == set(mails)
    await originals.delete([])
    await originals.delete(keys[1:])
    assert await originals.find_existing(keys) == {keys[0]}


async def test_large_file_is_stored_and_opened_by_path(originals, tmp_path):
    content = bytes(range(251)) * 70_000  # More than one part of an S3 transfer.
    (tmp_path / "report").write_bytes(content)

    with (tmp_path / "report").open("rb") as file:
        await originals.put_file("2026-01/a.download", file)

    async with originals.open_local_path("2026-01/a.download") as path:
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"MAILTABLE_S3_SECRET_ACCESS_KEY": "wrong-secret"}, "SignatureDoesNotMatch|403"),
        ({"MAILTABLE_ORIGINALS_URL": "s3://no-such-bucket/x"}, "NoSuchBucket"),
    ],
)
async def test_unreadable_bucket_raises_transient_error(s3, change, cause):
    originals = open_store(s3.create_bucket_env() | change)
    for attempt in (originals.get, originals.find_existing):
        with pytest.raises(TransientError, match=cause) as raised:
            await attempt(["a.eml"])
        assert "secret" not in str(raised.value)


async def test_stopped_server_raises_transient_error():
    with S3() as s3:
        originals = open_store(s3.create_bucket_env())
        assert await originals.get(["a.eml"]) == {}
    for attempt in (originals.put({"b.eml": b"b"}), originals.get(["a.eml"])):
        with pytest.raises(TransientError, match="Connection refused"):
            await attempt


async def test_pipeline_loads_mail_stored_in_s3(deployment, s3, warehouse):
    deployment.env |= s3.create_bucket_env()
    deployment.account.deliver(original := build_mail({"orders.csv": "sku,price\nA1,1\n"}))
    deployment.apply()

    async with deployment.open_context() as ctx:
        assert await run_once(ctx, PIPELINE_SERVICES) == []

    assert warehouse.fetch_rows("orders", "sku") == [("A1",)]
    store = s3.open_store(deployment.env)
    assert [store.get(item["path"]).bytes() for item in store.list().collect()] == [original]


async def test_failed_write_removes_temporary_files(tmp_path):
    (tmp_path / "b.eml/in-the-way").mkdir(parents=True)
    with pytest.raises(TransientError, match="Cannot store originals"):
        await open_store({"MAILTABLE_ORIGINALS_URL": str(tmp_path)}).put({"b.eml": b"b"})
    assert [path.name for path in tmp_path.iterdir()] == ["b.eml"]


def test_unsupported_url_scheme_is_rejected():
    with pytest.raises(PermanentError, match="s3://bucket/prefix, or a directory"):
        open_store({"MAILTABLE_ORIGINALS_URL": "gs://bucket"})
