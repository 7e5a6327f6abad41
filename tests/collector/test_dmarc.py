"""Which Authentication-Results headers are trusted."""

import pytest

from tests.support.harnesses.collector import parse_original

FROM = "From: reports@acme.example"
PASS = "Authentication-Results: mx.lab.example; dmarc=pass header.from=acme.example"
INBOUND = "Received: from out.acme.example (out.acme.example [203.0.113.5]) by mx.lab.example"
LMTP = "Received: from mx.lab.example ([10.0.0.2]) by store.lab.example with LMTP id 1"
FILTER = "Received: from localhost (localhost [127.0.0.1]) by mx.lab.example with ESMTP"
MICROSOFT = "Received: from A.prod.outlook.com (::1) by B.prod.outlook.com with HTTPS"
FAILURE = "Authentication-Results: dmarc=fail action=none header.from=acme.example;"


def read_result(lines, **inbox):
    return parse_original(("\r\n".join(lines) + "\r\n\r\n").encode(), **inbox).authentication


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([PASS, INBOUND, FROM], "pass"),
        ([LMTP, FILTER, PASS, INBOUND, FROM], "pass"),
        (["Received: by 2002:a05::1", "Received: from a (b) by mx.google.com", PASS, FROM], "pass"),
        ([MICROSOFT, PASS, INBOUND, FROM], "pass"),
        ([INBOUND, PASS, FROM], None),
        ([LMTP, INBOUND, PASS, INBOUND, FROM], None),
        ([INBOUND, MICROSOFT, PASS, FROM], None),
        (["Received: from [127.0.0.1] (a [203.0.113.5]) by mx", PASS, INBOUND, FROM], None),
        ([FROM, PASS], None),
        ([MICROSOFT, FAILURE + "compauth=pass reason=130", FROM], "pass"),
        ([MICROSOFT, FAILURE + "compauth=pass reason=109", FROM], "fail"),
        ([MICROSOFT, FAILURE + "compauth=pass reason=130; compauth=fail", FROM], "fail"),
        ([INBOUND, FAILURE + "compauth=pass reason=130", FROM], None),
        ([INBOUND, FAILURE, FROM], "fail"),
    ],
)
def test_pass_counts_only_from_receiving_server(lines, expected):
    assert read_result(lines) == expected


def test_authentication_server_is_trusted_below_its_received_header():
    assert read_result([INBOUND, PASS, FROM], authentication_server="mx.lab.example") == "pass"
