"""Dovecot with a throw-away CA. Any user name signs in, to a mailbox of its own."""

import getpass
import grp
import imaplib
import os
import signal
import ssl
import time
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import uuid4

import trustme

from tests.support.servers.base import IS_ROOT, LocalServer

# Also the one access token that XOAUTH2 accepts.
PASSWORD = "imap-secret"
NON_ASCII_PASSWORD = "pässwörd€"


class Dovecot(LocalServer):
    stop_signal = signal.SIGTERM

    @property
    def ca_file(self):
        return self.directory / "ca.pem"

    def build_auth_config(self):
        passdb = "passdb {{\n driver = static\n args = password={}\n}}\n".format
        return "auth_mechanisms = plain xoauth2\n" + passdb(PASSWORD) + passdb(NON_ASCII_PASSWORD)

    def initialize(self):
        self.ca = trustme.CA()
        self.ca.cert_pem.write_to_path(self.ca_file)
        certificate = self.ca.issue_cert("localhost", "127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(self.directory / "server.pem")
        (self.directory / "mail").mkdir()
        (self.directory / "mail").chmod(0o777)
        me, group = getpass.getuser(), grp.getgrgid(os.getgid()).gr_name
        rootless = f"""
            default_internal_user = {me}
            default_internal_group = {group}
            default_login_user = {me}"""
        owner = "uid=nobody gid=nogroup" if IS_ROOT else f"uid={me} gid={group}"
        (self.directory / "config").write_text(f"""
            {"" if IS_ROOT else rootless}
            base_dir = {self.directory}/run
            state_dir = {self.directory}/state
            log_path = {self.directory}/server.log
            protocols = imap
            listen = 127.0.0.1
            ssl = required
            ssl_cert = <{self.directory}/server.pem
            ssl_key = <{self.directory}/server.pem
            auth_failure_delay = 0
            mail_location = maildir:~/Maildir
            mail_fsync = never
            mail_max_userip_connections = 1000
            {self.build_auth_config()}
            userdb {{
              driver = static
              args = {owner} home={self.directory}/mail/%u
            }}
            service anvil {{
              chroot =
              unix_listener anvil-auth-penalty {{
                mode = 0
              }}
            }}
            service imap-login {{
              chroot =
              service_count = 0
              inet_listener imap {{
                port = 0
              }}
              inet_listener imaps {{
                port = {self.port}
              }}
            }}
        """)

    def build_command(self):
        return ["/usr/sbin/dovecot", "-F", "-c", self.directory / "config"]

    def create_account(self):
        return MailAccount(self, f"user-{uuid4().hex[:12]}")


@dataclass
class MailAccount:
    server: Dovecot
    username: str

    def build_inbox_spec(self, **changes):
        """Return the definition of an inbox that reads this account."""
        return {
            "host": "127.0.0.1",
            "port": self.server.port,
            "username": self.username,
            "password": PASSWORD,
            "start_from": "beginning",
            **changes,
        }

    @contextmanager
    def connect(self):
        tls = ssl.create_default_context(cafile=self.server.ca_file)
        with imaplib.IMAP4_SSL("127.0.0.1", self.server.port, ssl_context=tls) as imap:
            imap.socket().setsockopt(6, 1, 1)  # TCP_NODELAY: APPEND would wait 40 ms for each ACK.
            imap.login(self.username, PASSWORD)
            yield imap

    def deliver(self, *mails, at=None, folder="INBOX"):
        with self.connect() as imap:
            for mail in mails:
                assert imap.append(folder, None, at, mail)[0] == "OK"

    def delete_message(self, index):
        with self.connect() as imap:
            imap.select("INBOX")
            imap.store(str(index + 1), "+FLAGS", "\\Deleted")
            imap.expunge()

    @property
    def maildir(self):
        return self.server.directory / "mail" / self.username / "Maildir"

    def write_to_maildir(self, mails):
        """Write straight into the folder, which is far quicker than APPEND."""
        with self.connect() as imap:
            imap.select("INBOX", readonly=True)
        for mail in mails:
            (self.maildir / "cur" / f"{time.time_ns()}.{uuid4().hex[:8]}:2,").write_bytes(mail)

    def reset_uid_validity(self):
        """Lose the folder's UIDs, as a migration does."""
        uidlist = self.maildir / "dovecot-uidlist"
        validity = int(uidlist.read_text().split()[1][1:])
        for index in self.maildir.glob("dovecot.*index*"):
            index.unlink()
        uidlist.write_text(f"3 V{validity + 1} N500\n")

    def fetch_flags(self):
        with self.connect() as imap:
            imap.select("INBOX", readonly=True)
            return imap.fetch("1:*", "(FLAGS)")[1]
