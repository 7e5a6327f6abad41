"""What people write instead of mailtable: imap-tools, and then pandas, dlt or a bulk loader.

Each keeps no originals and no ledger. Run by benchmarks.throughput, with its job as JSON.
"""

import gzip
import json
import ssl
import sys
import tempfile
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

from imap_tools import MailBox, MailMessage


def iter_imap_messages(job):
    inbox, tls = job["inbox"], ssl.create_default_context(cafile=job["ca_file"])
    with MailBox(inbox["host"], inbox["port"], ssl_context=tls) as box:
        box.login(inbox["username"], inbox["password"])
        yield from box.fetch(mark_seen=False, bulk=100)


def open_http_client(job):
    import httpx

    return httpx.Client(verify=ssl.create_default_context(cafile=job["ca_file"]), trust_env=False)


def iter_graph_messages(job):
    inbox, client = job["inbox"], open_http_client(job)
    form = {"grant_type": "client_credentials", "client_secret": inbox["client_secret"]}
    token = client.post(inbox["token_url"], data=form).json()["access_token"]
    client.headers.update({"Authorization": f"Bearer {token}", "Prefer": 'IdType="ImmutableId"'})
    user_url = f"{inbox['api_url']}/users/{inbox['username']}"
    listing = client.get(f"{user_url}/mailFolders/inbox/messages?$select=subject&$top=1000")
    for entry in listing.json()["value"]:
        url = f"{user_url}/messages/{quote(entry['id'], safe='')}/$value"
        yield MailMessage.from_bytes(client.get(url).content)


def iter_saved_messages(job):
    for subdirectory in ("cur", "new"):
        for path in Path(job["maildir"], subdirectory).iterdir():
            yield MailMessage.from_bytes(path.read_bytes())


def iter_files(job):
    if job["source"] == "link":
        client = open_http_client(job)
        yield from (client.get(message.text.strip()).content for message in iter_imap_messages(job))
        return
    message_readers = {"Graph": iter_graph_messages, "reload": iter_saved_messages}
    for message in message_readers.get(job["source"], iter_imap_messages)(job):
        for file in message.attachments:
            yield gzip.decompress(file.payload) if file.filename.endswith(".gz") else file.payload


def build_sqlalchemy_url(job):
    return (
        job["url"]
        .replace("mysql:", "mysql+pymysql:")
        .replace("postgresql:", "postgresql+psycopg2:")
    )


def load_with_pandas(job):
    import pandas as pd
    from sqlalchemy import create_engine

    engine = create_engine(build_sqlalchemy_url(job))
    time_columns = [c["name"] for c in job["columns"] if c["type"] in ("date", "timestamp")]
    for data in iter_files(job):
        if job["extension"] == "xlsx":
            frame = pd.read_excel(BytesIO(data), engine="calamine")
        else:
            frame = pd.read_csv(BytesIO(data), parse_dates=time_columns)
        frame.to_sql("landed", engine, if_exists="append", index=False)


def load_with_dlt(job):
    import dlt
    import pyarrow as pa
    from pyarrow import csv

    def iter_tables():
        for data in iter_files(job):
            if job["extension"] == "xlsx":
                import fastexcel

                yield pa.table(fastexcel.read_excel(data).load_sheet(0).to_arrow())
            else:
                yield csv.read_csv(BytesIO(data))

    postgres = job["url"].startswith("postgres")
    destination = (
        dlt.destinations.postgres(job["url"])
        if postgres
        else dlt.destinations.sqlalchemy(build_sqlalchemy_url(job))
    )
    dataset = "public" if postgres else job["url"].rpartition("/")[2]
    pipeline = dlt.pipeline("mail", job["directory"], destination=destination, dataset_name=dataset)
    pipeline.run(
        iter_tables(),
        table_name="landed",
        loader_file_format="csv" if postgres else "parquet",
        write_disposition={"upsert": "merge"}.get(job["mode"], job["mode"]),
        primary_key="id" if job["mode"] == "upsert" else None,
    )


def load_with_bulk_loader(job):
    """No types, checks or bookkeeping: every column is text."""
    create = f"CREATE TABLE landed ({', '.join(c['name'] + ' text' for c in job['columns'])})"
    if job["url"].startswith("postgres"):
        import psycopg2

        connection = psycopg2.connect(job["url"])
    else:
        from urllib.parse import urlsplit

        import pymysql

        url = urlsplit(job["url"])
        connection_options = {"host": url.hostname, "port": url.port, "database": url.path[1:]}
        connection = pymysql.connect(**connection_options, user="root", local_infile=True)
        create += " CHARSET utf8mb4"
    cursor = connection.cursor()
    cursor.execute(create)
    for data in iter_files(job):
        if job["extension"] == "xlsx":
            import fastexcel

            data = fastexcel.read_excel(data).load_sheet(0).to_polars().write_csv().encode()
        if job["url"].startswith("postgres"):
            cursor.copy_expert("COPY landed FROM STDIN CSV HEADER", BytesIO(data))
        else:
            with tempfile.NamedTemporaryFile(buffering=0) as file:
                file.write(data)
                cursor.execute(
                    "LOAD DATA LOCAL INFILE %s INTO TABLE landed CHARACTER SET utf8mb4 "
                    "FIELDS TERMINATED BY ',' ENCLOSED BY '\"' IGNORE 1 LINES",
                    [file.name],
                )
        connection.commit()


if __name__ == "__main__":
    {"pandas": load_with_pandas, "dlt": load_with_dlt, "bare": load_with_bulk_loader}[sys.argv[1]](
        json.loads(sys.argv[2])
    )
