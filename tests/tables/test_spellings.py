import pytest
from pydantic import ValidationError

from mailtable_contracts.read_options import Column
from mailtable_tables.frames import blocks
from tests.support.factories.files import build_columns, get_read_error, read_file


def build_csv(*cells):
    return "n;v\n" + "".join(f'x;"{cell}"\n' for cell in cells)


def parse_values(column_type, *cells, options=None, **keys):
    columns = [Column(name="v", type=column_type, **keys)]
    return [value for (value,) in read_file(build_csv(*cells), columns, **options or {}).rows]


@pytest.mark.parametrize(
    ("column_type", "keys", "cell", "expected"),
    [
        ("decimal", {}, "USD 12,000.00", "12000.00"),
        ("decimal", {}, "-R$ 1.234,50", "-1234.50"),
        ("decimal", {}, "(12.50 EUR)", "-12.50"),
        ("decimal", {}, "12.50 IDR", "12.50"),
        ("decimal", {}, "$1,250.00 Dr", "-1250.00"),
        ("decimal", {}, "１，２３４．５", "1234.5"),
        ("integer", {}, "－１２", -12),
        ("decimal", {"percent": True}, "-1 234,5 %", "-12.345"),
        ("decimal", {"percent": True}, "(5%)", "-0.05"),
        ("decimal", {"percent": True}, "0", "0"),
        ("float", {"percent": True}, "12.5%", 0.125),
        ("decimal", {"extract": r"([\d.]+) kg"}, "about 1.5 kg", "1.5"),
        ("text", {"extract": r"#(\w+)"}, "Order #A1", "A1"),
        ("integer", {"leading_zeros": "reject"}, "0", 0),
        ("date", {}, "3. März 2026", "2026-03-03"),
        ("date", {}, "3 de marzo de 2026", "2026-03-03"),
        ("date", {}, "3 марта 2026 г.", "2026-03-03"),
        ("date", {}, "2026. március 3.", "2026-03-03"),
        ("date", {}, "２０２６年３月３日", "2026-03-03"),
        ("date", {"date_language": "pl"}, "3 listopada 2026", "2026-11-03"),
        ("date", {"date_format": "%d-%b-%y"}, "03-Dez-26", "2026-12-03"),
        ("date", {"date_format": "%d %B %y"}, "03 févr. 26", "2026-02-03"),
        ("datetime", {}, "2026-03-29 02:30", "2026-03-29T02:30:00"),
        ("timestamp", {}, "1799280000123", "2027-01-07T00:00:00.123000+00:00"),
        ("timestamp", {"date_format": "%s"}, "86400.5", "1970-01-02T00:00:00.500000+00:00"),
        ("timestamp", {}, "2026-04-03 10:00 GMT", "2026-04-03T10:00:00+00:00"),
    ],
)
def test_spelling_is_parsed_exactly(column_type, keys, cell, expected):
    assert parse_values(column_type, cell, **keys) == [expected]


@pytest.mark.parametrize(
    ("column_type", "keys", "cell", "reason"),
    [
        ("decimal", {}, "12 KGM", "not a valid decimal"),
        ("decimal", {}, "50¢", "not a valid decimal"),
        ("decimal", {}, "-5.00 DR", "not a valid decimal"),
        ("decimal", {}, "$5 EUR", "not a valid decimal"),
        ("decimal", {"percent": True}, "12", "no percent sign"),
        ("text", {"extract": r"#(\w+)"}, "Order 7", "does not match"),
        ("date", {}, "3 listopada 2026", "not a valid date"),
        ("datetime", {}, "2026-04-03T10:00:00Z", "has a time zone"),
        ("datetime", {}, "2026-04-03 10:00 CEST", "has a time zone"),
        ("timestamp", {}, "2026040310", "not a valid timestamp"),
        ("timestamp", {}, "1999040310", "not a valid timestamp"),
        ("timestamp", {}, "2026-04-03 10:00 CEST", "does not use that abbreviation"),
    ],
)
def test_uncertain_spelling_is_refused(column_type, keys, cell, reason):
    error = get_read_error(build_csv(cell), [Column(name="v", type=column_type, **keys)])
    assert cell in error.message and reason in error.message


def test_credit_beside_unmarked_amounts_is_refused():
    columns = build_columns(v="decimal")
    assert get_read_error(build_csv("9.00", "5.00 CR"), columns).code == "mixed_formats"
    assert parse_values("decimal", "9.00", "5.00 DR") == ["9.00", "-5.00"]
    assert parse_values("decimal", "0.00", "5.00 CR") == ["0.00", "5.00"]


def test_abbreviation_selects_instant_of_repeated_hour():
    options = {"file_timezone": "Europe/Berlin"}
    cells = ("2026-10-25 02:30 CEST", "2026-10-25 02:30 CET")
    values = parse_values("timestamp", *cells, options=options)
    assert values == ["2026-10-25T00:30:00+00:00", "2026-10-25T01:30:00+00:00"]
    assert parse_values("datetime", "2026-10-25 02:30", options=options) == ["2026-10-25T02:30:00"]


def test_neighboring_column_proves_decimal_mark(monkeypatch):
    monkeypatch.setattr(blocks, "CELLS_PER_BLOCK", 10)
    columns = build_columns(quantity="integer", price="decimal")
    content = "quantity;price\n" + "1.234;7\n" * 30 + '5;"2,50"\n'
    assert read_file(content, columns).rows[0] == (1234, "7")
    inferred = read_file(content).columns[0]
    assert (inferred.type, inferred.decimal_mark) == ("integer", ",")
    columns = build_columns(a="decimal", b="decimal", c="decimal")
    assert get_read_error("a;b;c\n1.234;0,5;0.5\n", columns).code == "ambiguous_value"


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["2026-04-03 10:00"], {}, "datetime"),
        (["2026-04-03 10:00"], {"file_timezone": "Asia/Tokyo"}, "timestamp"),
        (["2026-04-03T10:00:00+02:00", "2026-04-03T10:00:00Z"], {}, "timestamp"),
        (["2026-04-03 10:00", "2026-04-03T10:00:00Z"], {}, "text"),
        (["12%", "0.5%"], {}, "decimal"),
        (["12%", "7"], {}, "text"),
        (["PEN12", "PEN13"], {}, "text"),
        (["1.5 kg", "2.5 kg"], {}, "text"),
        (["１２", "３"], {}, "integer"),
    ],
)
def test_inferred_type(cells, options, expected):
    assert read_file(build_csv(*cells), **options).columns[1].type == expected


@pytest.mark.parametrize(
    "keys",
    [{"percent": True}, {"extract": "a"}, {"date_format": "%Z %H:%M"}, {"extract": "(?=a)(b)"}],
)
def test_invalid_column_keys_are_refused(keys):
    with pytest.raises(ValidationError):
        Column(name="v", **keys)
