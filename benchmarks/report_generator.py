"""Seeded CSV files whose data rows are known: reports with aggregates, and plain data."""

import csv
import random
from dataclasses import dataclass
from io import StringIO

# The last five languages are not among the reader's labels, so only arithmetic finds their totals.
LABELS = [
    ("Subtotal", "Grand Total"),
    ("Total", "Total"),
    ("Zwischensumme", "Gesamtsumme"),
    ("Sous-total", "Total général"),
    ("Итого", "Всего"),
    ("小計", "合計"),
    ("Välisumma", "Yhteensä"),
    ("Részösszeg", "Mindösszesen"),
    ("Μερικό σύνολο", "Σύνολο"),
    ("Jumlah", "Jumlah keseluruhan"),
    ("Ukupno", "Sveukupno"),
]
REGIONS = ["North", "South", "East", "West", "Coast", "Inland"]
CITIES = ["Leeds", "York", "Turku", "Graz", "Lyon", "Porto", "Gent", "Brno", "Cork", "Bari"]
ITEMS = ["Pans", "Lids", "Whisks", "Pots", "Bowls", "Trays", "Knives", "Jugs", "Mugs", "Tins"]
NAMES_LIKE_LABELS = ["Total Energies", "TotalFuel Ltd", "Colgate Total", "Sum Tech", "Summa Oy"]


@dataclass
class GeneratedFile:
    # "plain", "report", or "damaged" for a report that has lost a data row.
    kind: str
    content: bytes
    data_row_numbers: list[int]


@dataclass
class Line:
    cells: list[str]
    is_data: bool = False


@dataclass
class Measures:
    """The numeric columns of a file. Amounts are in cents."""

    names: list[str]
    has_decimal_comma: bool
    has_grouping: bool
    max_cents: int
    is_signed: bool

    @classmethod
    def choose(cls, rng: random.Random) -> "Measures":
        names = rng.choice(
            [
                ["Amount"],
                ["Units", "Amount"],
                ["Units", "Price", "Amount"],
                ["Units", "Amount", "Tax"],
            ]
        )
        return cls(
            names,
            has_decimal_comma=rng.random() < 0.3,
            has_grouping=rng.random() < 0.4,
            max_cents=rng.choice([10**4, 10**5, 10**7]),
            is_signed=rng.random() < 0.2,
        )

    def generate_values(self, rng: random.Random) -> tuple[int, int, int]:
        """Return units, amount and tax."""
        amount = rng.randint(100, self.max_cents)
        amount *= -1 if self.is_signed and rng.random() < 0.3 else 1
        return rng.randint(1, 40), amount, round(amount * 0.19)

    def format_cells(self, rows: list[tuple[int, int, int]], has_price: bool = True) -> list[str]:
        units, amount, tax = map(sum, zip(*rows, strict=True))
        cells = {
            "Units": str(units),
            "Price": self._format_cents(round(amount / units)) if has_price else "",
            "Amount": self._format_cents(amount),
            "Tax": self._format_cents(tax),
        }
        return [cells[name] for name in self.names]

    def _format_cents(self, cents: int) -> str:
        text = f"{cents / 100:,.2f}" if self.has_grouping else f"{cents / 100:.2f}"
        return text.translate(str.maketrans(".,", ",.")) if self.has_decimal_comma else text


def generate_file(seed: int) -> GeneratedFile:
    rng = random.Random(seed)
    measures = Measures.choose(rng)
    kind = rng.choices(["plain", "report", "damaged"], [4, 5, 1])[0]
    if kind == "plain":
        lines = _build_plain_lines(rng, measures)
    else:
        lines = _ReportBuilder(rng, measures, is_damaged=kind == "damaged").build_lines()
    delimiter = ";" if measures.has_decimal_comma else rng.choice(",\t|")
    csv.writer(text := StringIO(), delimiter=delimiter).writerows(line.cells for line in lines)
    numbers = [number for number, line in enumerate(lines, 1) if line.is_data]
    return GeneratedFile(kind, text.getvalue().encode(), numbers)


def _build_plain_lines(rng: random.Random, measures: Measures) -> list[Line]:
    """Return data with coincidences: small or round numbers, planted sums, names like labels."""
    row_count = rng.choice([2, 3, 4, 6, 10, 25, 60, 150])
    style = rng.choice(["random", "small", "round", "planted", "multiples"])
    unit_cents = {"small": 100, "round": 10_000, "multiples": 1999}.get(style)
    values = []
    for index in range(row_count):
        units = rng.randint(1, 6)
        if unit_cents:
            values.append((units, units * unit_cents, round(units * unit_cents * 0.19)))
        elif style == "planted" and 2 < index < row_count - 1 and rng.random() < 0.1:
            amount = values[-1][1] + values[-2][1]
            values.append((units, amount, round(amount * 0.19)))
        else:
            values.append(measures.generate_values(rng))
    makers = {
        "Id": lambda index: str(1001 + index),
        "Code": lambda index: f"P-{rng.randint(1, 999)}",
        "Day": lambda index: f"2027-03-{1 + index * 28 // row_count:02}",
        "Region": lambda index: REGIONS[index * 3 // row_count],
        "Item": lambda index: rng.choice(NAMES_LIKE_LABELS if rng.random() < 0.03 else ITEMS),
        "City": lambda index: rng.choice(CITIES) if rng.random() < 0.75 else "",
    }
    names = [name for name in makers if name == "Item" or rng.random() < 0.35]
    lines = [Line([*names, *measures.names])]
    for index, row in enumerate(values):
        cells = [makers[name](index) for name in names]
        lines.append(Line([*cells, *measures.format_cells([row])], is_data=True))
    return lines


class _ReportBuilder:
    def __init__(self, rng: random.Random, measures: Measures, *, is_damaged: bool) -> None:
        self._rng = rng
        self._measures = measures
        self._is_damaged = is_damaged
        self._depth = rng.choice([0, 0, 1, 1, 2])
        # A lost row can be noticed only if the total is recognizable without its arithmetic.
        self._subtotal_label, self._total_label = rng.choice(LABELS[:6] if is_damaged else LABELS)
        self._label_style = rng.choice(
            ["suffix", "prefix", "next column", "name only", "asterisks"]
        )
        self._is_above = rng.random() < 0.15
        self._prints_name_once = rng.random() < 0.3
        self._has_code = rng.random() < 0.4
        self._has_total_price = rng.random() < 0.5
        self._names = [*["Region", "City"][: self._depth], "Item", *["Code"] * self._has_code]

    def build_lines(self) -> list[Line]:
        rng = self._rng
        body, values = self._build_group([])
        if self._is_damaged:
            body.remove(rng.choice([line for line in body if line.is_data]))
        totals = self._build_totals(values)
        body = [*totals, *body] if self._is_above and len(totals[0].cells) > 3 else body + totals
        width = len(self._names) + len(self._measures.names)
        header = Line([*self._names, *self._measures.names])
        lines = _split_into_pages(rng, header, body) if rng.random() < 0.3 else [header, *body]
        if rng.random() < 0.3:
            padding = [""] * (width - 1) * rng.randint(0, 1)
            notes = rng.sample(["Generated on 8 Jan 2027", "Confidential", "*** END ***"], 2)
            lines += [Line([]), *(Line([note, *padding]) for note in notes)]
        return lines

    def _build_group(self, path: list[str]) -> tuple[list[Line], list[tuple[int, int, int]]]:
        rng = self._rng
        lines, values = [], []
        if len(path) == self._depth:
            row_count = rng.choice([1, 2, 3, 5, 8] if path else [3, 4, 8, 30])
            for index in range(row_count):
                values.append(self._measures.generate_values(rng))
                names = [""] * len(path) if self._prints_name_once and index else path
                code = [f"P-{rng.randint(1, 999)}"] * self._has_code
                numbers = self._measures.format_cells(values[-1:])
                lines.append(Line([*names, ITEMS[index % 10], *code, *numbers], is_data=True))
            return lines, values
        for name in rng.sample([REGIONS, CITIES][len(path)], rng.randint(2, 4)):
            group_lines, group_values = self._build_group([*path, name])
            subtotal = self._build_aggregate(self._format_label([*path, name]), group_values)
            lines += [subtotal, *group_lines] if self._is_above else [*group_lines, subtotal]
            values += group_values
        return lines, values

    def _format_label(self, path: list[str]) -> list[str]:
        *parents, name = path
        label = self._subtotal_label
        return {
            "suffix": [*parents, f"{name} {label}"],
            "prefix": [*parents, f"{label} {name}"],
            "next column": [*path, label],
            "name only": path,
            "asterisks": ["*" * (self._depth + 1 - len(path)), *path[1:]],
        }[self._label_style]

    def _build_totals(self, values: list[tuple[int, int, int]]) -> list[Line]:
        rng = self._rng
        style = rng.choice(["label", "label", "several", "blank", "trailer"])
        if style == "trailer" and not self._is_above:
            amount = self._measures.format_cells(values)[self._measures.names.index("Amount")]
            return [
                Line(
                    [
                        rng.choice(["TRL", "TRAILER", *["T"] * (not self._is_damaged)]),
                        str(len(values)),
                        amount,
                    ]
                )
            ]
        labels = [self._total_label]
        if style == "blank" and not self._is_damaged:
            labels = [""]
        elif style == "several":
            labels = [self._total_label, f"{self._total_label}: Account"]
        return [self._build_aggregate([label], values) for label in labels]

    def _build_aggregate(self, labels: list[str], values: list[tuple[int, int, int]]) -> Line:
        padding = [""] * (len(self._names) - len(labels))
        numbers = self._measures.format_cells(values, has_price=self._has_total_price)
        return Line([*labels, *padding, *numbers])


def _split_into_pages(rng: random.Random, header: Line, body: list[Line]) -> list[Line]:
    page_length = rng.randint(4, 20)
    rule = [Line(["-" * 40])] * rng.randint(0, 1)
    has_page_footer = rng.random() < 0.5
    lines = []
    for page_number, start in enumerate(range(0, len(body), page_length), 1):
        title = Line([f"08.01.2027   Sales list   {page_number}"])
        lines += [title, *rule, header, *rule, *body[start : start + page_length], *rule]
        lines += [Line([f"Page {page_number}"])] * has_page_footer
        lines.append(Line([]))
    return lines
