"""Ledgers store these ids, so they must equal the standard library's version 5 UUIDs."""

from uuid import UUID, uuid5

from mailtable_contracts import stable_id

NAMESPACE = UUID("6d61696c-7461-426c-a500-000000000001")


def test_stable_id_is_a_version_5_uuid():
    for number in range(200):  # Enough for every value of the digit that holds the variant.
        assert stable_id("Köln", number) == str(uuid5(NAMESPACE, f"Köln\0{number}"))
