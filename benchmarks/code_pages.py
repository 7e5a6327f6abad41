"""How often a file in a legacy code page is read right with no `encoding` set."""

from collections import Counter

from faker import Faker

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import ReadOptions
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.previews.runner import preview_content

WINDOWS = {
    "cp1252": "de_DE fr_FR es_ES pt_BR it_IT sv_SE da_DK no_NO fi_FI nl_NL is_IS",
    "cp1250": "pl_PL cs_CZ hu_HU",
    "cp1251": "ru_RU uk_UA",
    "cp1253": "el_GR",
    "cp1254": "tr_TR",
    "cp1255": "he_IL",
    "cp1257": "lt_LT lv_LV",
    "cp932": "ja_JP",
    "cp949": "ko_KR",
    "gb18030": "zh_CN",
    "big5": "zh_TW",
}
OTHERS = {"iso8859-2": "pl_PL cs_CZ", "cp850": "de_DE fr_FR", "mac-roman": "de_DE fr_FR"}


def iter_results(code_pages, row_count):
    for code_page, locales in code_pages.items():
        for fake in map(Faker, locales.split()):
            for _ in range(100):
                rows = [(str(n), fake.name(), fake.city()) for n in range(row_count)]
                text = "".join(";".join(row) + "\r\n" for row in [("id", "name", "city"), *rows])
                data = text.encode(code_page, "replace")
                if not data.isascii() and data.decode(code_page) == text:
                    yield classify_result(data, rows)


def classify_result(data, rows):
    try:
        table = preview_content(
            data, "names.csv", PipelineSpec(options=ReadOptions()), as_text=True
        )
    except InvalidFileError:
        return "held"
    return "right" if table.rows == rows else "wrong"


if __name__ == "__main__":
    Faker.seed(2027)
    for name, code_pages in (("Windows", WINDOWS), ("ISO, DOS and Mac", OTHERS)):
        for row_count in (2, 10, 100):
            print(f"{name}, {row_count} rows:", dict(Counter(iter_results(code_pages, row_count))))
