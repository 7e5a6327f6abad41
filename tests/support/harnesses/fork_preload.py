"""Imported by the fork server: does once the slow imports and model builds of every command.

Nothing here may import Polars, whose threads a fork would lose.
"""

import gc
import sys
from importlib import import_module
from pkgutil import walk_packages

from pydantic import BaseModel

from mailtable_core import operations

MODULE_NAMES = [
    *(f"mailtable_{name}.service" for name in ("collector", "router", "loader", "sla")),
    *(f"mailtable_core.{name}" for name in ("bus.kafka.bus", "state.postgres", "state.sqlite")),
    *(f"mailtable.{name}" for name in ("__main__", "runtime.runner", "runtime.http_server")),
    *(module.name for module in walk_packages(operations.__path__, f"{operations.__name__}.")),
    "sqlalchemy.dialects.postgresql.asyncpg",
    "sqlalchemy.dialects.sqlite",
]


def build_deferred_models(base_class):
    for model in base_class.__subclasses__():
        if model.__module__.startswith("mailtable"):
            model.model_rebuild(raise_errors=False)
        build_deferred_models(model)


for module_name in MODULE_NAMES:
    import_module(module_name)
assert "polars" not in sys.modules
build_deferred_models(BaseModel)
gc.freeze()
