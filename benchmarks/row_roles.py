"""How many generated files are read right, held or misread, with no options."""

from collections import Counter

import click

from benchmarks.report_generator import GeneratedFile, generate_file
from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import ReadOptions
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.previews.runner import preview_content

OUTCOMES = ("right", "held", "misread")


def evaluate_file(file: GeneratedFile) -> tuple[str, str]:
    """Return one of OUTCOMES, and its detail. A damaged report must be held."""
    spec = PipelineSpec(options=ReadOptions())
    try:
        preview = preview_content(file.content, "report.csv", spec, as_text=True)
    except InvalidFileError as error:
        return "held", str(error)
    loaded_numbers = {role.row for role in preview.row_roles if role.role == "data"}
    if wrong_numbers := loaded_numbers ^ set(file.data_row_numbers):
        return "misread", f"Rows {sorted(wrong_numbers)} have the wrong role."
    if sum(preview.row_counts.values()) != sum(map(bool, file.content.splitlines())):
        return "misread", f"The counts do not add up: {preview.row_counts}."
    return ("misread", "A row is missing.") if file.kind == "damaged" else ("right", "")


@click.command()
@click.option("--files", "file_count", default=5000, show_default=True)
@click.option("--seed", "first_seed", default=0, show_default=True, help="The first file's seed.")
@click.option(
    "--failures", "shows_failures", is_flag=True, help="List the files that are not right."
)
def main(file_count: int, first_seed: int, shows_failures: bool) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for seed in range(first_seed, first_seed + file_count):
        file = generate_file(seed)
        outcome, detail = evaluate_file(file)
        counts[file.kind, outcome] += 1
        if shows_failures and outcome != ("held" if file.kind == "damaged" else "right"):
            print(f"seed {seed}, {file.kind}, {outcome}: {detail}")
    print(f"{'':10}" + "".join(f"{outcome:>9}" for outcome in OUTCOMES))
    for kind in ("plain", "report", "damaged"):
        print(f"{kind:10}" + "".join(f"{counts[kind, outcome]:9,}" for outcome in OUTCOMES))


if __name__ == "__main__":
    main()
