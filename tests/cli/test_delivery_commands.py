"""The exit codes and next steps that `import` and `release` report."""

import csv
import json
import re
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from click.testing import CliRunner

from mailtable.__main__ import main
from mailtable_core.queries.mail.message_matching import build_import_sender
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec

ONE_ROW, TWO_ROWS = "sku,price\nA,1\n", "sku,price\nB,2\nC,3\n"


@pytest.fixture
def run_cli(deployment, parser, monkeypatch):
    """Run a command in this process, and assert its exit code."""
    monkeypatch.setattr("mailtable_core.runtime.log_config.configure_logging", lambda level: None)
    monkeypatch.setattr("mailtable.runtime.process.pause_garbage_collection", nullcontext)

    def run_command(*arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), env=deployment.env)
        assert result.exit_code == code, result.output
        return result

    return run_command


def write_message(deployment, stem, csv_text, *, age_days):
    date = format_datetime(datetime.now(UTC) - timedelta(days=age_days))
    headers = {"Date": date, "Received": f"by mx.lab.example; {date}"}
    path = deployment.directory / f"{stem}.eml"
    path.write_bytes(build_mail({f"{stem}.csv": csv_text}, headers=headers))
    return path


def get_short_ids(run_cli):
    return {
        item["filename"]: item["id"][:8]
        for item in json.loads(run_cli("deliveries", "--json").stdout)
    }


def test_import_names_held_and_duplicate_deliveries_with_next_step(deployment, run_cli):
    run_cli("apply", deployment.write_definitions({"orders": build_feed_spec()}))
    paths = [
        write_message(deployment, "first", TWO_ROWS, age_days=3),
        write_message(deployment, "copy", TWO_ROWS, age_days=2),
        write_message(deployment, "invalid", "sku,price\nA,twelve\n", age_days=1),
    ]

    output = run_cli("import", *paths, code=1).stdout

    ids = get_short_ids(run_cli)
    assert "(first.csv" not in output
    assert f"Delivery {ids['copy.csv']} (copy.csv, feed orders) is a duplicate." in output
    assert f"`mailtable release {ids['copy.csv']}`" in output
    assert f"Delivery {ids['invalid.csv']} (invalid.csv, feed orders) is held." in output
    assert f"`mailtable retry {ids['invalid.csv']}`" in output
    assert "loaded" in run_cli("release", ids["copy.csv"]).stdout.split()


def test_release_exits_1_if_delivery_ends_as_duplicate(deployment, run_cli):
    run_cli("apply", deployment.write_definitions({"orders": build_feed_spec(min_rows=2)}))
    first = write_message(deployment, "first", ONE_ROW, age_days=2)
    run_cli("import", first, write_message(deployment, "copy", ONE_ROW, age_days=1), code=1)
    ids = get_short_ids(run_cli)
    run_cli("release", ids["first.csv"])

    result = run_cli("release", ids["copy.csv"], "--json", code=1)

    assert json.loads(result.stdout)[0]["status"] == "duplicate"
    assert f"`mailtable release {ids['copy.csv']}`" in result.stderr


def test_release_exits_1_if_delivery_ends_as_superseded(deployment, run_cli, warehouse):
    run_cli(
        "apply",
        deployment.write_definitions({"orders": build_feed_spec(mode="replace", min_rows=2)}),
    )
    older = write_message(deployment, "older", ONE_ROW, age_days=2)
    newer = write_message(deployment, "newer", TWO_ROWS, age_days=1)
    run_cli("import", older, code=1)
    run_cli("import", newer)
    older_id = get_short_ids(run_cli)["older.csv"]

    result = run_cli("release", older_id, code=1)

    assert f"Delivery {older_id} was not loaded: its status is superseded." in result.stderr
    assert f"Delivery {older_id} is superseded. " in run_cli("undo", older_id, code=1).stderr
    import_output = run_cli("import", older).stdout
    assert f"Delivery {older_id} (older.csv, feed orders) is superseded." in import_output
    assert f"`mailtable release {older_id}`" in import_output

    run_cli("release", older_id)

    assert warehouse.query("SELECT sku FROM orders") == [("A",)]


def test_import_reports_mail_that_matches_no_feed(deployment, run_cli):
    run_cli("apply", deployment.write_definitions({"orders": build_feed_spec(sender="other.test")}))

    output = run_cli("import", write_message(deployment, "first", ONE_ROW, age_days=1)).stdout

    assert "1 message matched no feed." in output
    list_command, explain_command = re.findall(r"`mailtable (.+?)`", output)
    assert explain_command.split()[1] in run_cli(*list_command.split()).stdout
    assert "FAIL sender" in run_cli(*explain_command.split()).stdout


def test_type_change_names_the_reload_unless_the_table_is_empty(deployment, run_cli):
    def apply_price_type(price_type):
        spec = build_feed_spec(columns=["sku", {"name": "price", "type": price_type}])
        return run_cli("apply", deployment.write_definitions({"orders": spec})).stderr

    reload_command = "`mailtable reload --feed orders`"
    apply_price_type("integer")
    run_cli("import", write_message(deployment, "first", ONE_ROW, age_days=2))

    assert reload_command in apply_price_type("text")
    assert reload_command in run_cli("doctor", code=1).stdout
    held = run_cli("import", write_message(deployment, "second", TWO_ROWS, age_days=1), code=1)
    assert held.stdout.endswith(f"{reload_command}.\n")

    run_cli("undo", get_short_ids(run_cli)["first.csv"])

    assert reload_command not in apply_price_type("float")
    run_cli("doctor")


def test_retry_explains_waiting_deliveries(deployment, run_cli):
    run_cli("apply", deployment.write_definitions({"orders": build_feed_spec(schema="absent")}))
    run_cli("import", write_message(deployment, "first", ONE_ROW, age_days=1), code=1)
    assert "Table warehouse/absent.orders is waiting" in run_cli("deliveries").stderr
    run_cli("apply", deployment.write_definitions({"orders": build_feed_spec()}))

    assert "`mailtable run --once`" in run_cli("retry", "--feed", "orders").stderr
    run_cli("run", "--once")

    assert run_cli("retry", "--feed", "orders").stderr == ""


def test_retry_exits_1_while_its_limit_leaves_deliveries_held(deployment, run_cli, monkeypatch):
    limit_name = "mailtable_core.operations.repair.delivery_actions.MAX_DELIVERIES_PER_REQUEST"
    monkeypatch.setattr(limit_name, 1)
    run_cli("apply", deployment.write_definitions({"orders": build_feed_spec(min_rows=3)}))
    first = write_message(deployment, "first", ONE_ROW, age_days=2)
    run_cli("import", first, write_message(deployment, "second", TWO_ROWS, age_days=1), code=1)
    run_cli("apply", deployment.write_definitions({"orders": build_feed_spec()}))

    assert "run the command again" in run_cli("retry", "--all", code=1).stderr
    run_cli("retry", "--all")

    assert len(deployment.warehouse.fetch_rows("orders")) == 3


def test_preview_includes_learned_columns(deployment, run_cli):
    run_cli("apply", deployment.write_definitions({"orders": build_feed_spec(on_new_column="add")}))
    path = write_csv(deployment, "a.csv", "sku,price,note\nA,1,fragile\n")
    run_cli("import", path, "--feed", "orders")

    assert "fragile" in deployment.run("preview", path.name, "--feed", "orders").stdout


def write_csv(deployment, name, text):
    (deployment.directory / name).write_text(text)
    return deployment.directory / name


def test_data_files_load_in_order_into_the_named_feed_only(deployment, run_cli):
    rules = {"subject": {"exact": "Orders"}, "filename": {"glob": "orders-*.csv"}}
    feeds = {
        "orders": build_feed_spec(mode="replace", **rules),
        "Orders": build_feed_spec(table="others", sender={"glob": "*"}),
    }
    run_cli("apply", deployment.write_definitions(feeds))
    first, second = (
        write_csv(deployment, "ä.csv", TWO_ROWS),
        write_csv(deployment, "b.csv", ONE_ROW),
    )

    assert "--feed NAME" in run_cli("import", first, code=1).stdout
    assert "Deliveries: 2 loaded." in run_cli("import", first, second, "--feed", "orders").stdout
    assert "0 new matches" in run_cli("replay").stdout
    older = ["import", write_csv(deployment, "c.csv", "sku,price\nD,4\n"), "--feed", "orders"]
    assert "1 superseded" in run_cli(*older, "--received-at", "2026-01-31").stdout
    assert "1 already known" in run_cli(*older, "--received-at", "2026-01-31").stdout

    deliveries = json.loads(run_cli("deliveries", "--json").stdout)
    assert [(item["feed"], item["filename"]) for item in deliveries] == [
        ("orders", name) for name in ("b.csv", "ä.csv", "c.csv")
    ]


def test_server_mail_cannot_address_a_feed_as_an_imported_file(deployment, run_cli):
    run_cli("apply", deployment.write_definitions())
    deployment.account.deliver(build_mail({"a.csv": ONE_ROW}, sender=build_import_sender("orders")))

    run_cli("test-poll", "reports")

    [message] = json.loads(run_cli("messages", "--json").stdout)
    assert (message["sender"], message["feeds"]) == (build_import_sender("orders"), [])


def test_data_file_without_a_table_is_an_error(deployment, run_cli):
    run_cli("apply", deployment.write_definitions())
    path = deployment.directory / "a.png"
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    assert (
        "(a.png, feed orders) is held" in run_cli("import", path, "--feed", "orders", code=1).stdout
    )


def test_release_and_dismiss_take_several_ids_and_check_all_first(deployment, run_cli):
    run_cli("apply", deployment.write_definitions({"orders": build_feed_spec(min_rows=2)}))
    paths = [write_csv(deployment, f"{sku}.csv", f"sku,price\n{sku},1\n") for sku in "ABCD"]
    run_cli("import", *paths, "--feed", "orders", code=1)
    first, second, third, fourth = (get_short_ids(run_cli)[path.name] for path in paths)

    released = json.loads(run_cli("release", second, first, first, "--json").stdout)
    assert "is loaded" in run_cli("dismiss", third, first, code=1).stderr
    assert len(json.loads(run_cli("deliveries", "--status", "held", "--json").stdout)) == 2
    dismissed = json.loads(run_cli("dismiss", third, fourth, "--json").stdout)

    assert [(item["filename"], item["status"]) for item in released + dismissed] == [
        ("A.csv", "loaded"),
        ("B.csv", "loaded"),
        ("C.csv", "withdrawn"),
        ("D.csv", "withdrawn"),
    ]


def test_explain_shows_nearest_feeds_first_and_omits_the_rest(deployment, run_cli):
    feeds = {f"a{index}": build_feed_spec(sender=f"supplier{index}.test") for index in range(6)}
    feeds["similar"] = build_feed_spec(sender="acme-mail.example")
    feeds["moved"] = build_feed_spec(sender="other.test", filename={"glob": "*.csv"})
    feeds["late"] = build_feed_spec(load_from="2999-01-01")
    run_cli("apply", deployment.write_definitions(feeds))
    run_cli("import", write_message(deployment, "first", ONE_ROW, age_days=1))
    [message] = json.loads(run_cli("messages", "--json").stdout)

    def list_feed_names(*options):
        output = run_cli("explain", message["id"], *options).stdout
        return re.findall(r"^(\w+): does not match", output, re.MULTILINE)

    assert list_feed_names()[:3] == ["late", "moved", "similar"]
    assert (len(list_feed_names()), len(list_feed_names("--all"))) == (4, len(feeds))
    assert list_feed_names("--feed", "a5") == ["a5"]
    assert "FAIL load_from" in run_cli("explain", message["id"]).stdout
    assert "no feed named b" in run_cli("explain", message["id"], "--feed", "b", code=1).stderr


def test_dry_run_shows_changed_fields_and_impact(deployment, run_cli):
    run_cli("apply", deployment.write_definitions())
    run_cli("import", write_message(deployment, "first", ONE_ROW, age_days=1))
    path = deployment.write_definitions({"orders": build_feed_spec(min_rows=5)})

    output = run_cli("apply", path, "--dry-run").stdout

    assert re.search(r"update +feed orders\n +min_rows: .*5", output)
    assert re.search(r"Impact of feed orders.*first\.csv.*held", output, re.DOTALL)


def test_file_may_lack_an_optional_column(deployment, run_cli):
    columns = ["sku", "price", {"name": "note", "optional": True}]
    run_cli("apply", deployment.write_definitions({"orders": build_feed_spec(columns=columns)}))
    paths = [
        write_csv(deployment, "a.csv", ONE_ROW),
        write_csv(deployment, "b.csv", "sku,note\nA,b\n"),
    ]

    assert "1 held, 1 loaded" in run_cli("import", *paths, "--feed", "orders", code=1).stdout


@pytest.mark.parametrize("on_bad_rows", ["hold", "skip"])
def test_all_rejected_rows_of_a_held_file_are_exported(deployment, run_cli, on_bad_rows):
    feeds = {"orders": build_feed_spec(on_bad_rows=on_bad_rows)}
    run_cli("apply", deployment.write_definitions(feeds))
    text = ONE_ROW + "".join(f"B{index},=bad{index}\n" for index in range(250))
    run_cli("import", write_csv(deployment, "a.csv", text), "--feed", "orders", code=1)

    output = run_cli("delivery", get_short_ids(run_cli)["a.csv"], "--rejected").stdout

    values = [row["value"] for row in csv.DictReader(output.splitlines())]
    assert values == [f"'=bad{index}" for index in range(250)]
