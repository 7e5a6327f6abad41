feeds:
  fx-rates:
    description: Daily exchange rates, as a table in the body of the mail.
    inbox: reports
    sender: rates@treasury.example
    destination: warehouse
    table: fx_rates
    payload: body
    mode: replace_period
    period: rate_date
    min_rows: 3
    columns:
      - {name: currency, source: Currency}
      - {name: bid, source: Bid, type: decimal}
      - {name: ask, source: Ask, type: decimal}
    metadata:
      rate_date: {from: subject, regex: '(\d+ \w+ \d{4})', type: date, format: '%d %B %Y'}
    tests:
      - sample: samples/fx-rates/rates.eml
        expected: samples/fx-rates/rates.rows.csv
      - name: a forged sender
        sample: samples/fx-rates/forged.eml
        expected_reason: authentication_failed
