"""SQL access by URL, independent of mailtable's own database code."""

import asyncio
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import asyncpg
import pymysql
from pymysql.constants import CLIENT


def get_dialect(url):
    return urlsplit(url).scheme


def connect_sqlite(url):
    return closing(sqlite3.connect(url.removeprefix("sqlite:///"), isolation_level=None))


def connect_mysql(url):
    parts = urlsplit(url)
    return pymysql.connect(
        host=parts.hostname,
        port=parts.port,
        user=parts.username,
        database=parts.path[1:],
        autocommit=True,
        ssl_disabled=True,
        client_flag=CLIENT.MULTI_STATEMENTS,
    )


async def call_postgres(url, method, sql):
    connection = await asyncpg.connect(url, ssl=False)
    try:
        return await getattr(connection, method)(sql)
    finally:
        await connection.close()


def fetch_rows(url, sql):
    if get_dialect(url) == "postgresql":
        return [tuple(row) for row in asyncio.run(call_postgres(url, "fetch", sql))]
    if get_dialect(url) == "sqlite":
        with connect_sqlite(url) as connection:
            return connection.execute(sql).fetchall()
    with connect_mysql(url) as connection, connection.cursor() as cursor:
        cursor.execute(sql)
        return list(cursor.fetchall())


def execute_script(url, script):
    if get_dialect(url) == "postgresql":
        asyncio.run(call_postgres(url, "execute", script))
    elif get_dialect(url) == "sqlite":
        with connect_sqlite(url) as connection:
            connection.executescript("PRAGMA synchronous = OFF;" + script)
    else:
        with connect_mysql(url) as connection, connection.cursor() as cursor:
            cursor.execute(script)
            while cursor.nextset():
                pass


# Each query returns (table, description) for every column and primary key column.
SCHEMA_QUERIES = {
    "sqlite": """
        SELECT t.name, c.name || ' ' || c.type || iif(c."notnull", ' NOT NULL', '')
        FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'
        UNION ALL
        SELECT t.name, 'PRIMARY KEY ' || c.pk || ' ' || c.name
        FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.pk""",
    "postgresql": """
        SELECT table_name::text, column_name || ' ' || data_type
            || CASE is_nullable WHEN 'NO' THEN ' NOT NULL' ELSE '' END
        FROM information_schema.columns WHERE table_schema = 'public'
        UNION ALL
        SELECT conrelid::regclass::text, pg_get_constraintdef(oid)
        FROM pg_constraint WHERE contype = 'p' AND connamespace = 'public'::regnamespace""",
    "mysql": """
        SELECT table_name, CONCAT_WS(' ', column_name, column_type, collation_name,
            IF(is_nullable = 'NO', 'NOT NULL', NULL), IF(column_key = 'PRI', 'PRIMARY KEY', NULL))
        FROM information_schema.columns WHERE table_schema = DATABASE()""",
}


def describe_schema(url):
    rows = fetch_rows(url, SCHEMA_QUERIES[get_dialect(url)])
    return {f"{table} {description}" for table, description in rows}
