import pytest

from mailtable_core.context import open_context
from mailtable_core.settings import Settings


@pytest.fixture
async def ctx(tmp_path):
    async with open_context(Settings(home=tmp_path / "home")) as ctx:
        yield ctx
