from tests.support.harnesses.deployment import build_feed_spec


def test_doctor_reports_all_problems_until_fixed(deployment, warehouse):
    warehouse.query("CREATE TABLE orders (sku integer, price numeric)")
    reminder = {"reminder_kind": "webhook", "reminder_target": {"env": "ORDERS_HOOK"}}
    deployment.apply({"orders": build_feed_spec(**reminder)}, folder="Reprots")

    report = deployment.run("doctor", code=1).stdout

    for expected in ("ORDERS_HOOK is not set", "INBOX", "sku is integer", "never due"):
        assert expected in report
    warehouse.query("DROP TABLE orders")
    deployment.apply({"orders": build_feed_spec(expected_interval="1d")})
    assert deployment.run("doctor").stdout == "All is well.\n"
