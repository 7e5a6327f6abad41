import pytest

from mailtable_core.errors import PermanentError
from mailtable_core.secrets import Secret, SecretCipher
from mailtable_core.settings import Settings


def test_non_utf8_secret_file_is_rejected(tmp_path):
    (tmp_path / "hook").write_text("https://hooks.example", "utf-16")
    with pytest.raises(PermanentError, match="not UTF-8"):
        SecretCipher(Settings(home=tmp_path)).resolve_secret(Secret(file=str(tmp_path / "hook")))
