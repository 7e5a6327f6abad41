"""The private or undocumented attributes of libraries that mailtable uses.

An upgrade can remove one, and setting or overriding it would then have no effect.
"""

import inspect
import logging
import re
import tomllib
from pathlib import Path

import aioimaplib
import aiomysql
import asyncpg
import pytest
import uvicorn
from aiokafka import AIOKafkaConsumer
from aiokafka.consumer.fetcher import Fetcher
from packaging.requirements import Requirement
from sqlglot.parser import Parser
from starlette.formparsers import MultiPartParser

ATTRIBUTES_BY_CLASS = {
    AIOKafkaConsumer: ("_client", "_fetcher"),
    Fetcher: ("_prefetch_backoff",),
    aioimaplib.IMAP4ClientProtocol: (
        "_handle_line",
        "_response_done",
        "pending_async_commands",
        "pending_sync_command",
    ),
    aiomysql.Connection: ("_connect", "_request_authentication", "_ssl_context", "_writer"),
    aiomysql.Cursor: ("_show_warnings",),
    asyncpg.Connection: ("_transport",),
    MultiPartParser: ("spool_max_size",),
    Parser: ("FUNCTIONS", "FUNCTION_PARSERS"),
    uvicorn.Server: ("capture_signals", "main_loop", "on_tick"),
}


@pytest.mark.parametrize("owner", ATTRIBUTES_BY_CLASS, ids=lambda owner: owner.__module__)
def test_library_has_private_attributes(owner):
    def has_attribute(name):
        return hasattr(owner, name) or re.search(rf"self\.{name}\b.* = ", inspect.getsource(owner))

    assert [name for name in ATTRIBUTES_BY_CLASS[owner] if not has_attribute(name)] == []


def test_logging_reads_srcfile():
    assert "_srcfile" in inspect.getsource(logging.Logger._log)


def test_library_with_private_attributes_has_upper_bound():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    bounded_names = {
        requirement.name
        for requirement in map(Requirement, project["dependencies"])
        if any(specifier.operator in ("<", "==") for specifier in requirement.specifier)
    }
    used_names = {owner.__module__.partition(".")[0] for owner in ATTRIBUTES_BY_CLASS}
    assert used_names - bounded_names == set()
