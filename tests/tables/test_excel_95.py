"""Excel 95 workbooks store text in a code page, which some exporters do not name."""

import struct
from io import BytesIO

import pytest
from xlwt.CompoundDoc import XlsDoc

import mailtable

PRODUCTS = ["Блок питания № 5", "Разъём угловой", "Элемент питания солевой", "Зарядное устройство"]


def build_record(record_type, body=b""):
    return struct.pack("<HH", record_type, len(body)) + body


def build_workbook(rows, encoding, code_page=None):
    def build_globals(sheet_offset):
        return b"".join(
            [
                build_record(0x0809, struct.pack("<4H", 0x0500, 0x0005, 0, 0)),
                build_record(0x0042, struct.pack("<H", code_page)) if code_page else b"",
                build_record(0x0085, struct.pack("<I2xB", sheet_offset, 1) + b"A"),
                build_record(0x000A),
            ]
        )

    records = [build_record(0x0809, struct.pack("<4H", 0x0500, 0x0010, 0, 0))]
    for row_index, row in enumerate(rows):
        for column_index, cell in enumerate(row):
            text = cell.encode(encoding)
            header = struct.pack("<4H", row_index, column_index, 0, len(text))
            records.append(build_record(0x0204, header + text))
    stream = build_globals(len(build_globals(0))) + b"".join(records) + build_record(0x000A)
    XlsDoc().save(file := BytesIO(), stream)
    entry_names = (
        struct.pack("<64sH", name.encode("utf-16-le"), 2 * len(name) + 2)
        for name in ("Workbook", "Book")
    )
    return file.getvalue().replace(*entry_names)


@pytest.mark.parametrize(
    ("names", "encoding", "code_page"),
    [
        (PRODUCTS, "cp1251", None),
        (PRODUCTS, "cp1251", 1251),
        (["Café crème 2 €", "Würstchen", "Crêpe au sucre"], "cp1252", None),
    ],
)
def test_text_is_decoded_with_or_without_code_page(tmp_path, names, encoding, code_page):
    rows = [["name", "stock"], *([name, "7"] for name in names)]
    (path := tmp_path / "stock.xls").write_bytes(build_workbook(rows, encoding, code_page))

    assert mailtable.read_file(path)["name"].to_list() == names
