"""The modules that a plain CSV feed must not pay for at start-up."""

import subprocess
import sys

import pytest

PARSER_START = "import mailtable_loader.parsing.worker as worker; worker.preload_parsers()"


@pytest.mark.parametrize(
    ("code", "expected_module", "deferred_prefixes"),
    [
        (
            PARSER_START,
            "mailtable_tables.formats.delimited.reader",
            (
                *("sqlalchemy", "cryptography", "pydantic.plugin._loader", "lxml", "pypdfium2"),
                *("mailtable_core.definitions", "mailtable_contracts.registry"),
                *("mailtable_tables.advice", "mailtable_tables.transforms.expressions"),
            ),
        ),
        (
            "import mailtable_loader.service",
            "mailtable_loader.workers.scheduler",
            ("polars", "mailtable_loader.request_handlers", "mailtable_loader.reloading.runner"),
        ),
    ],
    ids=["parser", "loader"],
)
def test_start_up_defers_optional_modules(code, expected_module, deferred_prefixes):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]

    module_names = subprocess.check_output(command, text=True).split()

    assert expected_module in module_names
    assert [name for name in module_names if name.startswith(deferred_prefixes)] == []
