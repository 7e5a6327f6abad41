from contextlib import nullcontext

import pytest
from click.testing import CliRunner

from mailtable.__main__ import main


@pytest.fixture
def run_cli(parser, monkeypatch, tmp_path):
    """Run a command in process in `tmp_path`, assert its exit code, and return its output."""
    monkeypatch.setattr("mailtable_core.runtime.log_config.configure_logging", lambda level: None)
    monkeypatch.setattr("mailtable.runtime.process.pause_garbage_collection", nullcontext)
    monkeypatch.setattr("mailtable_tables.sandbox.process.prespawn_worker", nullcontext)
    monkeypatch.setenv("MAILTABLE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run_command
