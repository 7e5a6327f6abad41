"""The guides for promotion and for Python work as they are written."""

import shlex
from contextlib import nullcontext

from click.testing import CliRunner

import mailtable
from mailtable.__main__ import main
from mailtable_core.definitions.catalog import DEFINITION_MODELS
from tests.docs.manual import ROOT, read_page
from tests.support.harnesses.deployment import build_feed_spec


def test_promotion_guide_applies_different_values_to_each_installation(tmp_path, monkeypatch):
    monkeypatch.setattr("mailtable_core.runtime.log_config.configure_logging", lambda level: None)
    monkeypatch.setattr("mailtable.runtime.process.pause_garbage_collection", nullcontext)
    monkeypatch.chdir(tmp_path)
    page = read_page(ROOT / "docs/how-to/promote-feeds.md")
    (tmp_path / "definitions/feeds").mkdir(parents=True)
    names = ["shared.yaml", "feeds/acme-orders.yaml"]
    for name, text in zip(names, page.list_code_blocks("yaml"), strict=True):
        (tmp_path / "definitions" / name).write_text(text)
    values = []

    for index, script in enumerate(page.list_code_blocks("sh")):
        home = tmp_path / f"installation-{index}"
        env = {"MAILTABLE_HOME": str(home)}
        for program, *arguments in map(shlex.split, script.splitlines()):
            if program == "export":
                env |= dict(argument.split("=") for argument in arguments)
            else:
                result = CliRunner().invoke(main, arguments, env=env)
                assert result.exit_code == 0, result.output
        client = mailtable.Client(home)
        _, [inbox], [feed] = map(client.list_definitions, DEFINITION_MODELS)
        values.append((inbox.spec["host"], feed.spec["schema"]))

    assert values == [("imap.staging.example.com", "staging"), ("imap.example.com", "raw")]


def test_python_guide_runs(deployment, parser, monkeypatch, capsys):
    deployment.write_definitions({"orders": build_feed_spec()})
    (deployment.directory / "orders.csv").write_text("sku,price\nA,1\nB,2\n")
    monkeypatch.chdir(deployment.directory)
    for name, value in deployment.env.items():
        monkeypatch.setenv(name, value)
    code = "".join(read_page(ROOT / "docs/how-to/use-from-python.md").list_code_blocks("python"))

    exec(code, {})

    assert capsys.readouterr().out == "orders.csv loaded 2\norders 2\n"


def test_reference_lists_every_client_method():
    documented_names = read_page(ROOT / "docs/reference/python.md").list_code_spans()
    method_names = [name for name in dir(mailtable.Client) if not name.startswith("_")]
    assert [name for name in method_names if name not in documented_names] == []
