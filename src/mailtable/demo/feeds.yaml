destinations:
  warehouse:
    url: sqlite:///warehouse.db

inboxes:
  reports:
    host: 127.0.0.1
    port: $port
    username: data@lab.example
    password: {file: password}
    start_from: beginning

defaults:
  inbox: reports
  destination: warehouse

feeds:
  acme-orders:
    sender: {domain: acme.example}
    subject: {contains: Daily orders}
    table: orders
    columns:
      - {name: order_id, source: Order ID, type: integer}
      - {name: product, type: text}
      - {name: quantity, type: integer}
      - {name: price, type: decimal}
      - {name: ordered, type: date}
    expected_interval: 1d
    grace: 2h

  nord-prices:
    sender: {exact: preise@nord.example}
    table: prices
    mode: replace
    columns:
      - {name: article, source: Artikel, type: text}
      - {name: city, source: Ort, type: text}
      - {name: price, source: Preis, type: decimal}
    expected_interval: 1w

  # The message has no attachment, only a link to the report.
  ads-campaigns:
    sender: {domain: ads.example}
    payload: link
    link: {hosts: [127.0.0.1], text: {contains: View report}}
    table: campaigns
    columns:
      - {name: campaign, type: text}
      - {name: clicks, type: integer}
      - {name: cost, type: decimal}
    expected_interval: 1d

  # Globex changed its subject line, so this feed goes quiet.
  globex-stock:
    sender: {domain: globex.example}
    subject: {contains: Stock levels}
    table: stock
    columns:
      - {name: sku, type: text}
      - {name: on_hand, type: integer}
    expected_interval: 1d
