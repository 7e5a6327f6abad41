"""Finding the link in a message. No test here opens a connection."""

import random
from contextlib import suppress
from urllib.parse import quote

import pytest

from mailtable_contracts.read_options import ReadOptions
from mailtable_core.definitions.feed.payload_options import LinkRule
from mailtable_core.mime.body_table import extract_body_file
from mailtable_core.mime.html_text import MAX_HTML_TAGS, convert_html_to_text, parse_html
from mailtable_core.mime.link_wrappers import unwrap_url
from mailtable_core.mime.part import MalformedMessageError
from mailtable_loader.links.selection import compute_link_part, select_link
from mailtable_tables.errors import InvalidFileError
from tests.support.factories.bodies import build_body_mail
from tests.support.factories.mail import build_part

URL = "https://reports.example/get?id=a%2Fb+c&day=1"
RULE = LinkRule(hosts=["reports.example"])
SAFE_LINK = "https://eur01.safelinks.protection.outlook.com/?url={}&data=05%7C&reserved=0"
PROOFPOINT_V3 = "https://urldefense.com/v3/__https://reports.example/get?id=a*2Fb*c&day=1__;JSs!!x$"
WRAPPED_URLS = [
    SAFE_LINK.format(quote(URL, safe="")),
    f"https://urldefense.proofpoint.com/v1/url?u={quote(URL, safe='')}&k=x",
    "https://urldefense.proofpoint.com/v2/url?u=https-3A__reports.example_get-3Fid-3Da-252Fb-2Bc"
    "-26day-3D1&d=x",
    PROOFPOINT_V3,
    SAFE_LINK.format(quote(PROOFPOINT_V3, safe="")),
]


@pytest.mark.parametrize("wrapped_url", WRAPPED_URLS)
def test_wrapped_link_is_unwrapped(wrapped_url):
    assert select_link(build_body_mail(text=f"Report <{wrapped_url}>"), RULE) == URL


def test_proofpoint_run_is_counted_in_bytes():
    url = "https://urldefense.com/v3/__https://reports.example/K**Aln__;w7Y!!x$"
    assert unwrap_url(url) == "https://reports.example/Köln"


@pytest.mark.parametrize(
    "body",
    [
        {"text": f"Download ({URL})."},
        {"text": f"Download:\n{URL}"},
        {"html": f"<p>Download: {URL.replace('&', '&amp;')}</p>"},
        {"html": f'<a href="{URL}"><img alt="Download"></a> <a href="{URL}#top">Download</a>'},
        {"html": f'<a href="{URL}"><b>Down</b>load</a>', "text": f"Download {URL}&plain"},
    ],
)
def test_link_is_selected_by_its_label(body):
    rule = LinkRule(hosts="reports.example", text={"exact": "download"})
    assert select_link(build_body_mail(**body), rule) == URL


@pytest.mark.parametrize(
    "url",
    [
        "https://reports.example.other.example/",
        "https://reports.example@other.example/",
        "https://other.example/reports.example",
        "https://other.example\\@reports.example:x/",
        "ftp://reports.example/",
        f"https://safelinks.protection.outlook.com.other.example/?url={quote(URL, safe='')}",
    ],
)
def test_link_to_another_host_is_not_selected(url):
    with pytest.raises(InvalidFileError) as error:
        select_link(build_body_mail(html=f'<a href="{url}">{URL}</a>'), RULE)
    assert error.value.code == "no_link"


def test_ambiguous_match_does_not_quote_a_link():
    html = "".join(f'<a href="{URL}{n}">{URL}{n}</a>' for n in (1, 2))
    with pytest.raises(InvalidFileError, match=r"^2 different links match\. Set link\.text"):
        select_link(build_body_mail(html=html), RULE)


def test_too_many_links_are_not_searched_in_part():
    with pytest.raises(InvalidFileError, match="more than 2,000 links"):
        select_link(build_body_mail(text=URL + "\nhttps://other.example/" * 2000), RULE)


def test_headers_are_not_sent_to_a_glob_beside_a_name():
    rule = LinkRule(hosts=["reports.example", "*.storage.example"])
    assert rule.allows_host("any.storage.example")
    assert not rule.allows_headers_for("any.storage.example")
    assert rule.allows_headers_for("reports.example")


def test_part_of_a_link_never_changes():
    assert compute_link_part(URL) == -1015044847


def test_html_is_converted_to_lines():
    html = '<head><title>T</title></head><p title="a>b">1 < 2 &amp;\n3<br>4</p><!-- <p>5 -->'
    assert convert_html_to_text(f"{html}<table><tr><td>a<td>b") == "1 < 2 & 3\n4\na b"


def test_html_tree_is_linear_in_the_input():
    html = f"<p>{''.join(f'<b id={n}>' for n in range(200))}</p>{'<p>x</p>' * 200}"
    assert len(parse_html(html).css("*")) < 2000
    anchor = parse_html("""<a title='href=no >' x HREF='a"&amp;b' y=1>""").css_first("a")
    assert anchor.attributes == {"href": 'a"&b'}
    assert len(parse_html("<br>" * (MAX_HTML_TAGS + 9)).css("br")) == MAX_HTML_TAGS


def test_mutated_bodies_raise_only_documented_errors():
    generator = random.Random(1)
    html = "".join(f'<a href="{url}">x</a> {url}\na,b\n' for url in WRAPPED_URLS).encode()
    for _ in range(400):
        body = bytearray(html)
        for _ in range(generator.randint(1, 12)):
            index = generator.randrange(len(body))
            body[index : index + generator.randint(0, 3)] = [generator.choice(b"*_;![]%:/<\xff\0")]
        original = build_part(generator.choice(["text/html", "text/plain"]), bytes(body))
        with suppress(InvalidFileError):
            assert "reports.example" in select_link(original, RULE)
        with suppress(MalformedMessageError):
            assert extract_body_file(original, ReadOptions()).content
