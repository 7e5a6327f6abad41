"""A database that feeds write to."""

from typing import Literal

from pydantic import Field, field_validator

from mailtable_core.definitions.base import Definition
from mailtable_core.secrets import Secret

DatabaseEngine = Literal["postgresql", "mysql", "sqlite"]

_ENGINES_BY_SCHEME: dict[str, DatabaseEngine] = {
    "postgresql": "postgresql",
    "postgres": "postgresql",
    "mysql": "mysql",
    "mariadb": "mysql",
    "sqlite": "sqlite",
}


def parse_database_engine(url: str) -> DatabaseEngine:
    scheme = url.partition("://")[0].partition("+")[0].lower()
    if scheme not in _ENGINES_BY_SCHEME:
        raise ValueError(
            "the supported destinations are Postgres (postgresql://…), MySQL (mysql://…) and, "
            "on one machine and from a definitions file, SQLite (sqlite:///…)"
        )
    return _ENGINES_BY_SCHEME[scheme]


class Destination(Definition, frozen=True):
    url: Secret = Field(description="`postgresql://…`, `mysql://…` or `sqlite:///…`.")
    tables: tuple[str, ...] = Field(
        (), description="Existing tables that feeds made in the console may write."
    )

    @field_validator("url")
    @classmethod
    def _validate_url_scheme(cls, url: Secret) -> Secret:
        if url.typed is not None:
            parse_database_engine(url.typed.get_secret_value())
        return url
