"""Computed columns: SQL semantics, exactness, and what an expression may not do."""

from decimal import ROUND_HALF_UP, Decimal, localcontext

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_core.expressions.parser import parse_expression
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.previews.runner import preview_content

COLUMN_TYPES = {
    "a": "decimal",
    "b": "decimal",
    "n": "integer",
    "f": "float",
    "s": "text",
    "day": "date",
    "at": "timestamp",
}
SAMPLE = (
    "a,b,n,f,s,day,at\n"
    "10.50,0.25,7,0.5,AB-12, 2027-01-31,2027-01-31T23:30:00Z\n"
    "-0.1,3,-7,2,,2027-03-01,2027-03-01T10:00:00Z\n"
    ",0,0,0,x,,\n"
)


def evaluate_sql(sql, result_type, content=SAMPLE, **options):
    columns = [Column(name=name, type=kind) for name, kind in COLUMN_TYPES.items()]
    spec = PipelineSpec(
        options=ReadOptions(decimal_mark=".", header_row=1, footer_rows=0, **options),
        columns=[*columns, Column(name="result", type=result_type, expression=sql)],
        expressions={"result": parse_expression(sql, result_type, COLUMN_TYPES)},
    )
    return [row[-1] for row in preview_content(content.encode(), "a.csv", spec).rows]


@pytest.mark.parametrize(
    ("sql", "result_type", "expected"),
    [
        ("a - b", "decimal", ["10.25", "-3.1", None]),
        ("a * b", "decimal", ["2.6250", "-0.3", None]),
        ("n / 100", "decimal", ["0.07", "-0.07", "0.00"]),
        ("ROUND(a / b, 4)", "decimal", ["42.0000", "-0.0333", None]),
        ("ROUND(n / 2)", "integer", [4, -4, 0]),
        ("ROUND(1 / 3 + n / NULLIF(b, 0), 2)", "decimal", ["28.33", "-2.00", None]),
        ("CASE WHEN b <> 0 THEN n / b END", "float", [28.0, -7 / 3, None]),
        ("b <> 0 AND n / b > 1", "boolean", [True, False, False]),
        ("n % 4", "integer", [3, -3, 0]),
        ("FLOOR(a) * 100 + CEIL(a)", "integer", [1011, -100, None]),
        ("ABS(-a)", "decimal", ["10.50", "0.1", None]),
        ("COALESCE(a, b, 1)", "decimal", ["10.50", "-0.1", "0"]),
        ("GREATEST(a, b)", "decimal", ["10.50", "3", "0"]),
        ("LEAST(b, a)", "decimal", ["0.25", "-0.1", "0"]),
        ("ROUND(f * a - 1, 1)", "float", [4.3, -1.2, None]),
        ("a = 10.5", "boolean", [True, False, None]),
        ("n NOT BETWEEN 0 AND 5", "boolean", [True, True, False]),
        ("s NOT IN ('x', 'y')", "boolean", [True, None, False]),
        ("s IS NOT NULL OR FALSE", "boolean", [True, False, True]),
        ("s NOT ILIKE 'a_-%'", "boolean", [False, None, True]),
        ("s LIKE '.'", "boolean", [False, None, False]),
        ("CASE s WHEN 'x' THEN 'it''s' ELSE LOWER(s) END", "text", ["ab-12", None, "it's"]),
        ("s || '/' || n", "text", ["AB-12/7", None, "x/0"]),
        (
            "CONCAT(s, ' ', a, ' ', day)",
            "text",
            ["AB-12 10.50 2027-01-31", " -0.1 2027-03-01", "x  "],
        ),
        ("SUBSTRING(s, 2, 2) || LEFT(s, 1) || RIGHT(s, 1)", "text", ["B-A2", None, "xx"]),
        ("LENGTH(REPLACE(TRIM(UPPER(s)), '-', '$0'))", "integer", [6, None, 1]),
        ("CAST(NULLIF(SPLIT_PART(s, '-', 2), '') AS INTEGER)", "integer", [12, None, None]),
        ("day + n", "date", ["2027-02-07", "2027-02-22", None]),
        ("day - DATE '2027-01-01'", "integer", [30, 59, None]),
        ("day >= '2027-02-01'", "boolean", [False, True, None]),
        ("DATE_TRUNC('month', day)", "date", ["2027-01-01", "2027-03-01", None]),
        (
            "EXTRACT(YEAR FROM day) * 100 + EXTRACT(MONTH FROM at)",
            "integer",
            [202701, 202703, None],
        ),
        ("'EUR'", "text", ["EUR"] * 3),
        ("NULL", "decimal", [None] * 3),
        ('"A" + 0.000', "decimal", ["10.500", "-0.100", None]),
    ],
)
def test_expression_follows_sql_semantics(sql, result_type, expected):
    assert evaluate_sql(sql, result_type) == expected


def test_date_of_timestamp_is_in_file_timezone():
    dates = evaluate_sql("CAST(at AS DATE)", "date", file_timezone="Europe/Berlin")

    assert dates == ["2027-02-01", "2027-03-01", None]


def test_each_decimal_result_keeps_its_own_scale():
    cells = ["2.50", "-0.005", "7", "", "0.0", "0." + "9" * 36]
    content = "a,b,n,f,s,day,at\n" + "".join(f"{cell},1,1,1,x,,\n" for cell in cells)

    assert evaluate_sql("a * n", "decimal", content) == [cell or None for cell in cells]


DECIMALS = st.builds(
    lambda digits, scale: Decimal(digits).scaleb(-scale),
    st.integers(-(10**12), 10**12),
    st.integers(0, 6),
)


@settings(max_examples=15, deadline=None)
@given(st.lists(st.tuples(DECIMALS, DECIMALS.filter(bool)), min_size=1, max_size=30))
def test_decimal_arithmetic_equals_python_decimal(pairs):
    content = "a,b,n,f,s,day,at\n" + "".join(f"{a:f},{b:f},1,1,x,,\n" for a, b in pairs)

    products = evaluate_sql("a * b - a", "decimal", content)
    quotients = evaluate_sql("ROUND(a / b, 6)", "decimal", content)

    with localcontext(prec=80, rounding=ROUND_HALF_UP):
        assert list(map(Decimal, products)) == [a * b - a for a, b in pairs]
        assert list(map(Decimal, quotients)) == [round(a / b, 6) for a, b in pairs]


@pytest.mark.parametrize(
    ("sql", "result_type", "row_number", "reason"),
    [
        ("ROUND(n / b, 2)", "decimal", 4, "divides by zero"),
        ("1 / f", "float", 4, "divides by zero"),
        ("n % b", "decimal", 4, "divides by zero"),
        ("n * 9000000000000000000", "integer", 2, "too large for an integer"),
        ("a * 1e30 * 1e30", "decimal", 2, "more than 37 digits"),
        ("CAST(s AS INTEGER)", "integer", 2, "not a valid integer"),
        ("CAST('2027-02-3' || LENGTH(s) AS DATE)", "date", 2, "not a valid date"),
        ("day + n * 1000000", "date", 2, "outside the years"),
    ],
)
def test_failed_operation_rejects_its_row(sql, result_type, row_number, reason):
    with pytest.raises(InvalidFileError, match=reason) as caught:
        evaluate_sql(sql, result_type)

    assert (caught.value.row, caught.value.column) == (row_number, "result")


def test_input_with_too_many_digits_is_rejected():
    with pytest.raises(InvalidFileError, match="more than 37 digits"):
        evaluate_sql("a + 1", "decimal", f"a,b,n,f,s,day,at\n{'9' * 45}.5,1,1,1,x,,\n")


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("a / b", r"gets a quotient.*ROUND\(\.\.\., 2\)"),
        ("f", "needs type decimal, but gets float"),
        ("s + 1", "needs a number, but gets text"),
        ("CAST(a AS INTEGER)", "would have to be rounded"),
        ("CAST(a AS DECIMAL(4, 1))", "not supported"),
        ("TRY_CAST(s AS DECIMAL)", "syntax error|not available|not supported"),
        ("days", "did you mean day"),
        ("a = NULL", "use IS NULL"),
        ("a / 0", "divides by zero"),
        ("1e999999", "more than 37 digits"),
        ("ROUND(a, n)", "needs a constant"),
        ("ABS(a, b)", "takes 1 argument"),
        ("(SELECT 1)", "not supported"),
        ("SELECT a FROM prices", "syntax error"),
        ("n IN (SELECT n FROM prices)", "not supported"),
        ("prices.a", "not supported"),
        ("read_csv('prices.csv')", "READ_CSV is not available"),
        ("RANDOM()", "RANDOM is not available"),
        ("NOW()", "NOW is not available"),
        ("CURRENT_DATE", "not supported"),
        ("SUM(a)", "SUM is not available"),
        ("ABS(a) OVER ()", "not supported"),
        ("a; b", "one SQL expression"),
        ("a b", "syntax error"),
        ("'a", "unclosed quote"),
        ("(" * 900 + "a" + ")" * 900, "syntax error|split it"),
        ("NULLIF(" * 15 + "a" + ", 0)" * 15, "split it"),
    ],
    ids=lambda value: value[:30],
)
def test_invalid_expression_is_refused(sql, message):
    with pytest.raises(ValueError, match=message):
        parse_expression(sql, "decimal", COLUMN_TYPES)
