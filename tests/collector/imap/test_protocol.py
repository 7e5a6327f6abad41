"""The IMAP client against scripted servers that are unusual, slow or faulty."""

import asyncio
import logging
import os
from datetime import UTC, datetime, timedelta

import pytest

from mailtable_core.operations.mail.messages import download_original
from tests.support.factories.mail import build_mail
from tests.support.servers.fakes import DATE, ImapExchange

BODY_FETCH_PATTERN = r"BODY.PEEK\[\]"


def build_mails(*uids, size=0):
    return {uid: build_mail({"f.bin": os.urandom(size)}, subject=str(uid)) for uid in uids}


def build_reply_handler(data=b"", status="OK done"):
    return lambda exchange: exchange.finish(data, status)


async def test_only_read_only_commands_are_sent(collector_harness, server):
    server.mails = build_mails(1, 2)

    await collector_harness.run_once()

    verbs = {
        " ".join(command.split()[: 1 + command.startswith("UID")]) for command in server.commands
    }
    assert verbs - {"LOGOUT"} == {"LOGIN", "EXAMINE", "UID SEARCH", "UID FETCH"}
    assert not server.find_commands(r"BODY\[|BODYSTRUCTURE|ENVELOPE|RFC822[ )]")


async def test_poll_without_new_mail_sends_one_fetch(collector_harness, server):
    server.mails = build_mails(*range(1, 251))
    await collector_harness.run_once()
    assert max(command.count(",") + 1 for command in server.find_commands("FETCH")) == 100
    server.commands.clear()

    await collector_harness.run_once()

    assert server.find_commands("FETCH|SEARCH") == ["UID FETCH * (UID)"]
    assert len(await collector_harness.list_messages()) == 250


async def test_large_uid_gaps_need_few_commands_without_uidnext(collector_harness, server):
    uids = [3, *range(70_000, 70_120), 4_000_000_000]
    server.mails = build_mails(*uids)
    collector_harness.update_settings(round_uids=100)

    assert await collector_harness.run_once() == ""

    assert await collector_harness.list_subjects() == list(map(str, uids))
    assert len(server.commands) < 30


async def test_fetch_items_are_parsed_in_any_order_with_flag_updates(collector_harness, server):
    server.mails = build_mails(1, 2)
    server.join_fetch_items = lambda items: b" ".join([b"FLAGS (UID 9)", *items[::-1]])
    fetch = server.build_fetch_response
    server.build_fetch_response = lambda *arguments: (
        b"* 1 FETCH (FLAGS (\\Seen))\r\n" + fetch(*arguments)
    )

    assert await collector_harness.run_once() == ""

    assert await collector_harness.list_subjects() == ["1", "2"]
    assert (await collector_harness.list_messages())[0].received_at == datetime(
        2026, 7, 17, 9, 44, 25, tzinfo=UTC
    )


async def test_thousands_of_lines_in_one_read_are_parsed(collector_harness, server):
    server.mails = build_mails(1)
    server.add_handler(
        "EXAMINE",
        lambda exchange: exchange.finish(
            b"* OK x\r\n" * 5000 + server.build_untagged_response(exchange.command)
        ),
    )

    assert await collector_harness.run_once() == ""
    assert await collector_harness.list_subjects() == ["1"]


async def test_imap_syntax_characters_in_content_are_preserved(collector_harness, server):
    server.mails = {1: build_mail({"a (1.csv": "x"}, subject="* 2 * prices (draft {3}")}

    await collector_harness.run_once()

    [message] = await collector_harness.list_messages()
    assert message.subject == "* 2 * prices (draft {3}"
    assert message.attachments[0].filename == "a (1.csv"


@pytest.mark.parametrize("reported_size", [1, 10**6])
async def test_incorrect_rfc822_size_does_not_corrupt_original(
    collector_harness, server, reported_size
):
    server.mails = build_mails(*range(1, 9), size=3000)
    server.sizes = dict.fromkeys(server.mails, reported_size)
    collector_harness.update_settings(round_bytes=8192)

    assert await collector_harness.run_once() == ""

    stored = [
        await download_original(collector_harness.ctx, message.id)
        for message in await collector_harness.list_messages()
    ]
    assert stored == list(server.mails.values())


async def test_size_limit_applies_when_rfc822_size_is_understated(collector_harness, server):
    server.mails = build_mails(1, size=50_000) | build_mails(2)
    server.sizes = {1: 10}
    collector_harness.update_settings(max_message_bytes=5000)

    await collector_harness.run_once()

    assert "too large" in (await collector_harness.list_messages())[0].problem
    assert await collector_harness.list_subjects() == ["2"]


@pytest.mark.parametrize(
    "response",
    [
        build_reply_handler(status="NO could not be fetched"),
        build_reply_handler(),
        ImapExchange.drop,
    ],
    ids=["refused", "left out", "dropped"],
)
@pytest.mark.parametrize("item", ["BODY", "RFC822.SIZE|BODY"])
async def test_failing_uid_is_skipped_and_retried_later(collector_harness, server, response, item):
    server.mails = build_mails(1, 2, 3)
    server.add_handler(rf"FETCH [\d,]*2[\d,]* \(UID ({item})", response)

    assert "1 message could not be collected" in await collector_harness.run_once()
    assert await collector_harness.list_subjects() == ["1", "3"]
    assert (
        "The download of uid=2 failed"
        in (await collector_harness.list_messages(status="problem"))[0].problem
    )

    server.clear_handlers()
    collector_harness.advance_time(minutes=1)
    assert await collector_harness.run_once() == ""
    assert [message.subject for message in await collector_harness.list_messages()] == [
        "1",
        "2",
        "3",
    ]


@pytest.mark.parametrize("status", ["NO Server Unavailable. 15", "NO [UNAVAILABLE] Try later"])
@pytest.mark.parametrize("command", ["BODY", "FETCH [0-9]", "LOGIN"])
async def test_server_outage_fails_the_poll_and_no_message(
    collector_harness, server, status, command
):
    server.mails = build_mails(1, 2, 3)
    server.add_handler(command, build_reply_handler(status=status))

    assert "The mail server is unavailable" in await collector_harness.run_once()

    assert await collector_harness.list_messages() == []
    assert (await collector_harness.get_inbox_status()).status == "failing"
    server.clear_handlers()
    assert await collector_harness.run_once() == ""
    assert await collector_harness.list_subjects() == ["1", "2", "3"]


async def test_one_unavailable_message_does_not_block_later_ones(collector_harness, server):
    server.mails = build_mails(1, 2, 3)
    server.add_handler(
        r"FETCH 1[\d,]* \(UID BODY", build_reply_handler(status="NO Server Unavailable. 15")
    )

    assert "1 message could not be collected" in await collector_harness.run_once()
    assert await collector_harness.list_subjects() == ["2", "3"]


async def test_messages_of_one_round_are_fetched_with_one_command(collector_harness, server):
    server.mails = build_mails(1, 2, 3, size=1_500_000)

    assert await collector_harness.run_once() == ""

    assert await collector_harness.list_subjects() == ["1", "2", "3"]
    assert len(server.find_commands(BODY_FETCH_PATTERN)) == 1


async def test_stalling_message_is_skipped_on_second_attempt(collector_harness, server):
    server.mails = build_mails(1, 2)
    server.add_handler(r"FETCH 1[\d,]* \(UID BODY", ImapExchange.stall)
    collector_harness.update_settings(imap_deadline_seconds=2)

    assert "did not answer" in await collector_harness.run_once()
    assert (await collector_harness.get_checkpoint()).last_uid == 0
    await collector_harness.run_once()
    server.clear_handlers()
    server.add_handler(r"FETCH 1 \(UID BODY", ImapExchange.drop)

    assert await collector_harness.run_once() == ""
    assert await collector_harness.list_subjects() == ["2"]


async def test_slow_response_exceeds_command_timeout(collector_harness, server):
    async def send_bytes_slowly(exchange):
        await exchange.send(b"* 1 FETCH (UID 1 BODY[]<0> {100000}\r\n")
        while True:
            await exchange.send(b"x")
            await asyncio.sleep(0.01)

    server.mails = build_mails(1)
    server.add_handler(BODY_FETCH_PATTERN, send_bytes_slowly)
    collector_harness.update_settings(imap_deadline_seconds=2)

    assert "did not answer within 2 seconds" in await collector_harness.run_once()
    assert await collector_harness.list_messages() == []


async def test_slow_download_with_progress_outlasts_both_timeouts(collector_harness, server):
    async def send_in_slices(exchange):
        response = server.build_untagged_response(exchange.command)
        for offset in range(0, len(response), 1024):
            await asyncio.sleep(0.17)
            await exchange.send(response[offset : offset + 1024])
        await exchange.finish()

    server.mails = build_mails(1, size=12_000)
    server.add_handler(BODY_FETCH_PATTERN, send_in_slices)
    collector_harness.update_settings(
        imap_deadline_seconds=2.5, round_seconds=2.5, range_bytes=1024
    )

    assert await collector_harness.run_once() == ""

    assert len(server.mails[1]) / 1024 * 0.17 > 2.5
    assert len(server.find_commands(BODY_FETCH_PATTERN)) == 1
    assert (
        await download_original(
            collector_harness.ctx, (await collector_harness.list_messages())[0].id
        )
        == server.mails[1]
    )


async def test_batch_timeout_applies_across_commands(collector_harness, server):
    async def handle_after_delay(exchange):
        await asyncio.sleep(0.3)
        await server.handle_command(exchange)

    server.mails = build_mails(1)
    server.add_handler("", handle_after_delay)
    collector_harness.update_settings(round_seconds=1)

    assert "did not answer" in await collector_harness.run_once()


async def test_missing_greeting_times_out(collector_harness, server):
    server.greeting = b""
    collector_harness.update_settings(imap_deadline_seconds=0.3)

    assert "did not answer" in await collector_harness.run_once()


@pytest.mark.parametrize(
    ("command", "start", "cause"),
    [
        ("EXAMINE", b"* OK {999999999}\r\n", "not requested"),
        ("SEARCH", b"* 1 FETCH (UID 1 BODY[] {5}\r\n", "not requested"),
        (BODY_FETCH_PATTERN, b"* 1 FETCH (UID 9 BODY[]<0> {5}\r\n", "not requested"),
        (BODY_FETCH_PATTERN, b"* 1 FETCH (UID 1 BODY[TEXT] {5}\r\n", "not requested"),
        (
            BODY_FETCH_PATTERN,
            b"* 1 FETCH (UID 1 BODY[]<0> {1}\r\nx BODY[]<0> {5}\r\n",
            "not requested",
        ),
        (
            BODY_FETCH_PATTERN,
            b"* 1 FETCH (BODY[]<0> {1}\r\nx UID 1)\r\n* 1 FETCH (BODY[] {5}\r\n",
            "not requested",
        ),
        (
            BODY_FETCH_PATTERN,
            b"* 1 FETCH (UID 1 BODY[]<0> {99999999999}\r\n",
            "99,999,999,999 bytes",
        ),
        ("SEARCH", b"* SEARCH " + b"1 " * 700_000, "bytes of text"),
        ("SEARCH", b"* OK still here\r\n" * 80_000, "bytes of text"),
        ("SEARCH", b"HTTP/1.1 400 Bad Request\r\n", "not IMAP"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_oversized_or_unrequested_data_is_rejected_before_buffering(
    collector_harness, server, command, start, cause
):
    async def send_prefix_and_stall(exchange):
        await exchange.send(start)
        await exchange.stall()

    server.mails = build_mails(1)
    server.add_handler(command, send_prefix_and_stall)

    assert cause in await collector_harness.run_once()
    assert (await collector_harness.get_checkpoint()).last_uid == 0


@pytest.mark.parametrize(
    ("command", "response"),
    [
        ("SEARCH", b"* SEARCH 1 99\r\n"),
        ("RFC822.SIZE", b"* 1 FETCH (UID 1 UID 2 RFC822.SIZE 5)\r\n"),
        ("RFC822.SIZE", b"* 1 FETCH (UID 1 RFC822.SIZE 5)\r\n* 1 FETCH (UID 2 RFC822.SIZE 5)\r\n"),
        ("RFC822.SIZE", b"* 1 FETCH (UID 7 RFC822.SIZE 5 " + DATE + b")\r\n"),
        (BODY_FETCH_PATTERN, b"* 1 FETCH (BODY[]<0> {1}\r\nx UID 7)\r\n"),
        (BODY_FETCH_PATTERN, b"* 1 FETCH (BODY[]<0> {1}\r\nx)\r\n"),
        (BODY_FETCH_PATTERN, b"* 1 FETCH (UID 1 BODY[]<50> {1}\r\nx)\r\n"),
        ("EXAMINE", b"* 2 EXISTS\r\n"),
    ],
)
async def test_contradictory_uid_data_stops_poll(collector_harness, server, command, response):
    server.mails = build_mails(1, 2)
    server.add_handler(command, build_reply_handler(response))

    assert "The mail server" in await collector_harness.run_once()

    assert await collector_harness.list_messages() == []
    assert (await collector_harness.get_checkpoint()).last_uid == 0


async def test_uid_missing_from_search_is_collected_later(collector_harness, server):
    await collector_harness.run_once()
    server.mails = build_mails(1)
    server.add_handler("SEARCH", build_reply_handler(b"* SEARCH\r\n"), times=1)
    await collector_harness.run_once()

    await collector_harness.run_once()

    assert await collector_harness.list_subjects() == ["1"]


@pytest.mark.parametrize(
    "response",
    [ImapExchange.drop, build_reply_handler(status="BAD User is authenticated but not connected.")],
)
async def test_lost_connection_reconnects_immediately(collector_harness, server, response):
    server.mails = build_mails(1, 2)
    server.add_handler(BODY_FETCH_PATTERN, response, times=1)

    assert await collector_harness.run_once() == ""

    assert await collector_harness.list_subjects() == ["1", "2"]
    assert server.connection_count == 2


async def test_reconnection_count_is_limited(collector_harness, server):
    server.mails = build_mails(1)
    server.add_handler("SEARCH", ImapExchange.drop)

    assert "closed the connection" in await collector_harness.run_once()
    assert server.connection_count == 4


async def test_throttle_delay_overrides_backoff_and_applies_to_run_once(collector_harness, server):
    server.mails = build_mails(1)
    hint = "BAD Request is throttled. Suggested Backoff Time: 600000 milliseconds"
    server.add_handler(BODY_FETCH_PATTERN, build_reply_handler(status=hint), times=1)

    await collector_harness.run_once()
    assert "asks for a pause" in await collector_harness.run_once()

    inbox_status = await collector_harness.get_inbox_status()
    assert inbox_status.next_attempt_at - inbox_status.last_attempt_at == timedelta(minutes=10)
    assert server.connection_count == 1
    collector_harness.advance_time(minutes=10)
    await collector_harness.run_once()
    assert await collector_harness.list_subjects() == ["1"]


async def test_decreasing_uids_pause_inbox(collector_harness, server):
    server.mails = build_mails(5)
    await collector_harness.run_once()
    server.mails, server.uid_next = build_mails(1), 2

    assert "went backwards" in await collector_harness.run_once()


@pytest.mark.parametrize("status", ["NO wrong: s3cret", 'BAD LOGIN "u" "s3cr'])
async def test_password_is_absent_from_errors_and_logs(collector_harness, server, caplog, status):
    caplog.set_level(logging.DEBUG)
    server.add_handler("LOGIN", build_reply_handler(status=status))

    error_text = await collector_harness.run_once()

    assert "refused to sign in" in error_text
    assert "s3cr" not in error_text + str([vars(record) for record in caplog.records])


async def test_non_ascii_password_is_sent_as_literal_without_auth_plain(collector_harness, server):
    received_lines = []

    async def handle_login(exchange):
        for _ in range(2):
            await exchange.send(b"+ go on\r\n")
            received_lines.append(await exchange.reader.readline())
        await exchange.finish()

    await collector_harness.apply_definitions(server.build_inbox_spec(password="pä"))
    server.add_handler(r"LOGIN \{1\}", handle_login)

    assert await collector_harness.run_once() == ""
    assert received_lines == [b"u {3}\r\n", "pä\r\n".encode()]


async def test_username_and_folder_are_quoted(collector_harness, server):
    await collector_harness.apply_definitions(
        server.build_inbox_spec(username='corp\\a "b"', folder="R&D (old)")
    )

    await collector_harness.run_once()

    assert server.commands[:2] == ['LOGIN "corp\\\\a \\"b\\"" "s3cret"', 'EXAMINE "R&-D (old)"']
