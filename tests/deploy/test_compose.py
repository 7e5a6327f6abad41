"""The Compose file and the Dockerfile, as far as they can be checked without a container engine."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from mailtable_core.secrets import SecretCipher
from mailtable_core.settings import Settings, get_variable_name
from tests.support.servers.base import TOOLS_DIRECTORY

ROOT = Path(__file__).parents[2]


@pytest.fixture
def compose_directory(tmp_path):
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy", ignore=shutil.ignore_patterns("*.env"))
    return tmp_path / "deploy/compose"


def render_compose_config(compose_directory):
    command = [TOOLS_DIRECTORY / "compose/bin/docker-compose", "config", "--format=json"]
    return subprocess.run(command, cwd=compose_directory, env={}, capture_output=True, text=True)


@pytest.fixture
def services(compose_directory):
    subprocess.run([compose_directory / "new-env"], check=True)
    result = render_compose_config(compose_directory)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


def test_password_has_no_default(compose_directory):
    assert "set it in .env" in render_compose_config(compose_directory).stderr


def test_env_file_is_private_and_not_overwritten(compose_directory, services):
    before = (compose_directory / ".env").read_text()
    assert subprocess.run([compose_directory / "new-env"], capture_output=True).returncode != 0
    assert (compose_directory / ".env").read_text() == before
    assert (compose_directory / ".env").stat().st_mode & 0o077 == 0


def test_service_settings_are_valid(services):
    commands = {" ".join(s["command"]) for s in services.values() if "build" in s}
    names = ("collector", "router", "loader", "sla", "console")
    assert commands == {"migrate", *(f"run {name}" for name in names)}
    env = services["loader"]["environment"]
    assert set(env) - set(map(get_variable_name, Settings.model_fields)) == {"WAREHOUSE_URL"}
    cipher = SecretCipher(Settings.from_env(env))
    assert cipher.decrypt(cipher.encrypt("text")) == "text"


def test_ports_bind_to_loopback_and_mounted_files_exist(services):
    assert {p["host_ip"] for s in services.values() for p in s.get("ports", ())} == {"127.0.0.1"}
    mounts = [m for s in services.values() for m in s.get("volumes", ()) if m["type"] == "bind"]
    assert mounts
    assert [m["source"] for m in mounts if not Path(m["source"]).is_file()] == []


def test_prometheus_accepts_its_configuration(services, tmp_path):
    for mount in services["prometheus"]["volumes"]:
        if mount["type"] == "bind":
            shutil.copy(mount["source"], tmp_path / Path(mount["target"]).name)
    output = subprocess.check_output(["promtool", "check", "config", tmp_path / "prometheus.yml"])
    assert b"1 rule files found" in output
