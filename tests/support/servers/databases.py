"""Postgres, MariaDB and MySQL servers, and scratch databases on them."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import asyncpg
import pymysql

from tests.support.servers.base import IS_ROOT, TOOLS_DIRECTORY, LocalServer


@dataclass
class ScratchDatabase:
    server: LocalServer
    name: str

    @property
    def url(self):
        return self.server.build_url(self.name)

    def query(self, sql):
        return self.server.query(sql, self.name)

    def fetch_rows(self, table, columns="*"):
        """Return a table's rows sorted, or none if it does not exist yet."""
        try:
            return sorted(self.query(f"SELECT {columns} FROM {table}"), key=repr)
        except (asyncpg.UndefinedTableError, pymysql.ProgrammingError):
            return []


class DatabaseServer(LocalServer):
    def check_ready(self):
        self.query("SELECT 1")

    def create_database(self):
        name = f"db_{uuid4().hex[:12]}"
        self.query(f"CREATE DATABASE {name}")
        return ScratchDatabase(self, name)


class Postgres(DatabaseServer):
    user = "postgres"
    stop_signal = signal.SIGQUIT
    options = ("max_connections=300",)

    @property
    def bin_directory(self):
        return max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent

    def initialize(self):
        self.run(
            self.bin_directory / "initdb",
            "-N",
            "-Dd",
            "-Upostgres",
            "-Atrust",
            "-EUTF8",
            "--no-locale",
        )

    def build_command(self):
        options = [f"-c{option}" for option in self.options]
        return [
            self.bin_directory / "postgres",
            "-Dd",
            "-h127.0.0.1",
            f"-p{self.port}",
            "-k",
            "",
            *options,
        ]

    def build_url(self, name):
        return f"postgresql://postgres:pg-secret@127.0.0.1:{self.port}/{name}"

    def query(self, sql, name="postgres"):
        async def fetch_result():
            connection = await asyncpg.connect(self.build_url(name), ssl=False)
            try:
                return [tuple(row) for row in await connection.fetch(sql)]
            finally:
                await connection.close()

        with ThreadPoolExecutor(1) as thread:  # The caller may have a loop running.
            return thread.submit(asyncio.run, fetch_result()).result()


class Mariadb(DatabaseServer):
    def get_options(self):
        # A starting server deletes the temporary tables in its tmpdir, so it must not be shared.
        paths = [f"--datadir={self.directory}/d", f"--tmpdir={self.directory}"]
        return ["--no-defaults", *paths, *["--user=root"] * IS_ROOT]

    def get_listen_options(self):
        return ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.directory}/s"]

    def initialize(self):
        self.run(
            "mariadb-install-db", *self.get_options(), "--auth-root-authentication-method=normal"
        )

    def build_command(self):
        return ["/usr/sbin/mariadbd", *self.get_options(), *self.get_listen_options()]

    def build_url(self, name):
        return f"mysql://root@127.0.0.1:{self.port}/{name}"

    def query(self, sql, name=None):
        connection_options = {
            "host": "127.0.0.1",
            "port": self.port,
            "user": "root",
            "database": name,
        }
        with pymysql.connect(
            **connection_options, autocommit=True, ssl_disabled=True
        ) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return list(cursor.fetchall())


class Mysql(Mariadb):
    mysqld = TOOLS_DIRECTORY / "mysql/bin/mysqld"

    def initialize(self):
        self.run(self.mysqld, *self.get_options(), "--initialize-insecure")

    def build_command(self):
        return [self.mysqld, *self.get_options(), *self.get_listen_options(), "--mysqlx=OFF"]
