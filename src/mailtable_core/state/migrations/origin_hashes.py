"""Part of revision 0002: computes `origin_hash` for the messages that release 0.1.0 stored."""

import sqlalchemy as sa

from mailtable_core.mime.origin_hash import compute_origin_hash

# A record takes up to 5 MiB.
BATCH_SIZE = 200

messages = sa.table(
    "mailtable_messages", sa.column("id"), sa.column("record", sa.JSON), sa.column("origin_hash")
)


def backfill_origin_hashes(db: sa.Connection) -> None:
    query = sa.select(messages.c.id, messages.c.record).order_by(messages.c.id).limit(BATCH_SIZE)
    statement = sa.update(messages).where(messages.c.id == sa.bindparam("message_id"))
    last_id = ""
    while rows := db.execute(query.where(messages.c.id > last_id)).all():
        parameters = [
            {
                "message_id": message_id,
                "origin_hash": compute_origin_hash(record.get("headers", {})),
            }
            for message_id, record in rows
        ]
        db.execute(statement, parameters)
        last_id = rows[-1].id
