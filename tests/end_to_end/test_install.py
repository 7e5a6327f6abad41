"""Installed outside the checkout, mailtable runs the main job: its demo does all of it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]


def run_command(directory, *command):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    result = subprocess.run(command, cwd=directory, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """One environment for both sources, so that its libraries are compiled once."""
    directory = tmp_path_factory.mktemp("install")
    run_command(directory, *UV, "venv", "--python", sys.executable, "venv")
    return directory


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.extended)])
def test_installed_demo_loads_holds_and_reports_overdue(source, directory):
    if source == "wheel":
        run_command(directory, *UV, "build", "--wheel", "--out-dir", directory, ROOT)
    package = next(directory.glob("*.whl")) if source == "wheel" else f"git+file://{ROOT}"
    options = ["--python", "venv", "--reinstall-package=mailtable", "-c", ROOT / "constraints.txt"]
    run_command(directory, *UV, "pip", "install", *options, package)

    demo = run_command(directory, "venv/bin/mailtable", "demo")

    assert "Table orders: 16 rows" in demo.stdout
    assert "Table campaigns: 2 rows" in demo.stdout
    assert "1234.50" in demo.stdout
    assert "is held. Row 4, column quantity: 'a dozen'" in demo.stdout
    overdue = [line.split()[0] for line in demo.stdout.splitlines() if line.endswith(" yes")]
    assert overdue == ["globex-stock"]
    assert demo.stderr == ""
