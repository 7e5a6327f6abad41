"""Other projects' test files, against what those projects expect of them."""

import json
from datetime import datetime
from io import BytesIO

from msoffcrypto.format.ooxml import OOXMLFile

from tests.support.factories.files import get_read_error, read_file


def normalize_value(value):
    """Bring the different spellings of one value together."""
    if isinstance(value, dict):
        [(kind, value)] = value.items()
        if kind == "duration_seconds":
            value = f"{value // 3600}:{value // 60 % 60:02}:{value % 60:02}"
    text = "" if value is None else str(value)
    for parse in (float, datetime.fromisoformat):
        try:
            return parse(text)
        except ValueError:
            continue
    return text.lower() if text in ("True", "False") else text.lstrip("0")


def normalize_rows(rows):
    return [
        [normalize_value(cell) for cell in row]
        for row in rows
        if any(c not in (None, "") for c in row)
    ]


def test_csv_spectrum(samples):
    for path in (samples / "csv-spectrum" / "csvs").iterdir():
        expected = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_bytes())
        result = read_file(path.read_bytes(), as_text=True)
        rows = [
            {c.source: v or "" for c, v in zip(result.columns, row, strict=True)}
            for row in result.rows
        ]
        assert rows == expected, path.name


def test_csvkit(samples):
    for case in json.loads((samples / "csvkit" / "expected.json").read_bytes()):
        options = {k: v for k, v in case["options"].items() if k in ("sheet", "date_format")}
        options |= {"decimal_mark": ","} if "locale" in case["options"] else {}
        result = read_file((samples / "csvkit" / case["input"]).read_bytes(), **options)
        assert normalize_rows(result.rows) == normalize_rows(case["rows"][1:]), case["input"]


def test_encrypted_xlsb_matches_unencrypted(samples):
    plain = (samples / "calamine" / "date.xlsb").read_bytes()
    OOXMLFile(BytesIO(plain)).encrypt("sésame", locked := BytesIO())
    assert read_file(locked.getvalue(), password="sésame").rows == read_file(plain).rows


def test_calamine(samples):
    for name, case in json.loads((samples / "calamine" / "expected.json").read_bytes()).items():
        data = (samples / "calamine" / name).read_bytes()
        if "error" in case:
            # This one has the password that Excel tries unasked, and nothing behind it.
            code = "empty" if name == "issue_385.xls" else case["error"]
            assert get_read_error(data, name=name).code == code, name
        for check in case.get("checks", ()):
            sheet = check["sheet"] + 1 if isinstance(check["sheet"], int) else check["sheet"]
            options = {"sheet": sheet, "header_row": "none", "footer_rows": 0, "as_text": True}
            cells = [
                [cell["value"]] for cell in check.get("cells", ()) if str(cell["value"]).strip()
            ]
            if not (cells or check.get("rows")):
                continue
            rows = normalize_rows(read_file(data, name=name, **options).rows)
            if "rows" in check:
                assert rows == normalize_rows(check["rows"]), name
            assert {cell for [cell] in normalize_rows(cells)} <= {c for row in rows for c in row}, (
                name
            )
