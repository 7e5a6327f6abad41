destinations:
  warehouse:
    url: {env: WAREHOUSE_URL}
inboxes:
  reports:
    host: 127.0.0.1
    port: ${IMAP_PORT}
    username: ${IMAP_USER}
    password: ${IMAP_PASSWORD}
    start_from: beginning
defaults:
  inbox: reports
  destination: warehouse
  sender: {domain: acme.example}
  columns:
    - {name: sku}
    - {name: quantity, type: integer}
feeds:
  orders:
    filename: {glob: "orders-*"}
    table: orders
    on_new_column: add
  prices:
    filename: {glob: "prices-*"}
    table: prices
    mode: upsert
    key: sku
    on_new_column: ${POLICY}
  stock:
    filename: {glob: "stock-*"}
    table: stock
    mode: replace
    metadata:
      supplier: {constant: acme}
  rates:
    filename: {glob: "rates-*"}
    table: rates
    mode: replace
  sales:
    filename: {glob: "sales-*"}
    table: sales
    mode: replace_period
    period: report_date
    metadata:
      report_date: {from: filename, regex: 'sales-(\d{8})', type: date}
  types:
    filename: {glob: "types-*"}
    table: types
    columns:
      - {name: sku, source: SKU, type: text}
      - {name: quantity, type: integer}
      - {name: price, type: decimal}
      - {name: weight, type: float}
      - {name: active, type: boolean}
      - {name: sold_on, type: date}
      - {name: opens_at, type: time}
      - {name: updated_at, type: timestamp}
    metadata:
      report_date: {from: filename, regex: 'types-(\d{8})', type: date}
    schedule: {every: day, at: "09:00"}
  overdue:
    filename: {glob: "overdue-*"}
    table: overdue
    expected_interval: 1s
    # No SMTP server is configured, so this reminder stays unsent.
    reminder_kind: email
    reminder_target: operator@lab.example
