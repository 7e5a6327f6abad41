"""The only module in this directory that uses the interface of the servers in tests/support."""

import os
import time

# generate.py runs this module against the release's tests/support, which has these method names.
RELEASED_METHOD_NAMES = {
    "build_inbox_spec": "inbox",
    "create_account": "new_account",
    "create_database": "new_database",
    "write_to_maildir": "fill",
}


def get_method(instance, name):
    return getattr(instance, name, None) or getattr(instance, RELEASED_METHOD_NAMES[name])


def create_database(server):
    """Return the URL of an empty database on `server`."""
    return get_method(server, "create_database")().url


class Mailbox:
    """An empty account on `dovecot`."""

    def __init__(self, dovecot):
        account = get_method(dovecot, "create_account")()
        get_method(account, "write_to_maildir")([])
        self.inbox_definition = get_method(account, "build_inbox_spec")()
        self.ca_file = dovecot.ca_file
        self._maildir = account.maildir

    def add_mail(self, content, internal_date):
        # APPEND replaces a future INTERNALDATE with the present, so write to the maildir.
        path = self._maildir / "cur" / f"{time.time_ns()}.upgrade:2,"
        path.write_bytes(content)
        os.utime(path, (internal_date, internal_date))
