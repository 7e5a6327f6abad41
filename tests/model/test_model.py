"""A short run of `python -m benchmarks.model`, and proof that the comparison can fail."""

import pytest

from mailtable_loader.writing.load_order import LoadOrder
from tests.model.comparison import DifferenceError, run_sequence
from tests.model.installation import SqliteDatabase

STEP_COUNT = 15
# Seeds 0 to 7 start in the four modes, with and without a report date.
SERVER_NAMES = [
    "postgres",
    "mariadb",
    "sqlite",
    "postgres",
    "sqlite",
    "postgres",
    "mariadb",
    "sqlite",
]


@pytest.mark.parametrize(
    ("seed", "server_name"),
    [
        pytest.param(seed, name, marks=[pytest.mark.extended] if seed >= 4 else [])
        for seed, name in enumerate(SERVER_NAMES)
    ],
)
async def test_sequence_matches_reference_model(
    request, tmp_path, parser, receiver, seed, server_name
):
    if server_name == "sqlite":
        database = SqliteDatabase(tmp_path)
    else:
        database = request.getfixturevalue(server_name).create_database()

    coverage = await run_sequence(seed, STEP_COUNT, database, receiver)

    assert coverage["loaded"] > 1


async def test_wrong_load_order_is_reported_with_seed_and_steps(
    monkeypatch, tmp_path, parser, receiver
):
    is_after = LoadOrder.is_after
    monkeypatch.setattr(LoadOrder, "is_after", lambda self, other: is_after(other, self))

    with pytest.raises(DifferenceError, match=r"(?s)seed=2 .*1\. Receive.*unexpected rows"):
        await run_sequence(2, STEP_COUNT, SqliteDatabase(tmp_path), receiver)
