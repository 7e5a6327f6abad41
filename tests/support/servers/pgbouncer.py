"""PgBouncer in front of a Postgres server."""

from tests.support.servers.base import LocalServer


class PgBouncer(LocalServer):
    """Has the default configuration, except that each user name selects a pool mode."""

    user = "postgres"

    def __init__(self, server_port):
        super().__init__()
        self._server_port = server_port

    def initialize(self):
        (self.directory / "users.txt").write_text('"session" ""\n"transaction" ""\n')
        (self.directory / "pgbouncer.ini").write_text(f"""
[databases]
* = host=127.0.0.1 port={self._server_port}
[users]
session = pool_mode=session
transaction = pool_mode=transaction
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {self.port}
unix_socket_dir =
auth_type = trust
auth_file = users.txt
; Consecutive transactions get different server sessions, and lose their session state.
server_round_robin = 1
server_reset_query_always = 1
""")

    def build_command(self):
        return ["/usr/sbin/pgbouncer", "pgbouncer.ini"]

    def build_url(self, database, pool_mode):
        database.query(
            f'DO $$ BEGIN CREATE ROLE "{pool_mode}" LOGIN; '
            "EXCEPTION WHEN duplicate_object THEN NULL; END $$"
        )
        database.query(f'ALTER DATABASE {database.name} OWNER TO "{pool_mode}"')
        return f"postgresql://{pool_mode}@127.0.0.1:{self.port}/{database.name}"
