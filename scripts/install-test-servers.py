"""Install the servers that tests start, where they are missing. Debian's packages need root."""

import asyncio
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rattler import VirtualPackage, install, solve

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.servers.base import TOOLS_DIRECTORY

DEBIAN = {
    "dovecot-imapd": "/usr/lib/dovecot/imap",
    "postgresql": "/usr/lib/postgresql/*/bin/initdb",
    "pgbouncer": "/usr/sbin/pgbouncer",
    "mariadb-server": "/usr/bin/mariadb-install-db",
    "default-jre-headless": "/usr/bin/java",
    "maven": "/usr/bin/mvn",
    "kcat": "/usr/bin/kcat",
    "prometheus": "/usr/bin/promtool",  # conda-forge builds it without promtool.
    "chromium-headless-shell": "/usr/bin/chromium-headless-shell",
    "gnupg": "/usr/bin/gpg-agent",
    "git": "/usr/bin/git",
    "curl": "/usr/bin/curl",
    "openssl": "/usr/bin/openssl",
    "procps": "/usr/bin/free",
}
CONDA_FORGE = {
    "mysql": ["mysql-server 8.4.*"],
    "seaweedfs": ["seaweedfs"],
    "helm": ["kubernetes-helm"],
    "kubernetes": ["kubernetes-server", "etcd"],
    "compose": ["docker-compose"],
}
KAFKA_POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>tests</groupId><artifactId>kafka</artifactId><version>1</version>
<dependencies><dependency><groupId>org.apache.kafka</groupId>
<artifactId>kafka_2.13</artifactId><version>4.1.0</version></dependency></dependencies></project>"""


def install_debian_packages():
    if missing := [name for name, file in DEBIAN.items() if not any(Path("/").glob(file[1:]))]:
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        apt = apt if os.geteuid() == 0 else ["sudo", *apt]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--no-install-recommends", *missing], check=True)


def install_kafka(directory):
    (directory / "pom.xml").write_text(KAFKA_POM)
    options = ["-DincludeScope=runtime", "-DoutputDirectory=libs"]
    subprocess.run(
        ["mvn", "-B", "-q", "dependency:copy-dependencies", *options], cwd=directory, check=True
    )


async def install_conda_environment(directory, specs):
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, directory, show_progress=False)


def install_once(name, action):
    directory = TOOLS_DIRECTORY / name
    if not (directory / ".complete").exists():
        print(f"Installing {name} in {directory}", flush=True)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        action(directory)
        (directory / ".complete").touch()


def install_conda_packages():
    for name, specs in CONDA_FORGE.items():
        install_once(
            name,
            lambda directory, specs=specs: asyncio.run(install_conda_environment(directory, specs)),
        )


with ThreadPoolExecutor() as threads:
    conda_installation = threads.submit(install_conda_packages)
    install_debian_packages()
    install_once("kafka", install_kafka)
    conda_installation.result()
