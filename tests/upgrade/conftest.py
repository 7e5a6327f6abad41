import pytest

from tests.upgrade.installation import BACKENDS, Installation


@pytest.fixture(params=BACKENDS)
def empty_installation(request, tmp_path):
    return Installation(tmp_path, request.param, request.getfixturevalue)
