"""Deletes the collector's rows for an inbox, in the transaction that deletes its definition."""

from sqlalchemy import Connection, delete

from mailtable_core.state.tables.collector import checkpoints, oauth_tokens, polls, processed_ids


def delete_inbox_state(db: Connection, inbox: str) -> None:
    """Delete the checkpoint, poll history and OAuth token of `inbox`. Its messages are kept."""
    for table in (checkpoints, processed_ids, polls, oauth_tokens):
        db.execute(delete(table).filter_by(inbox=inbox))
