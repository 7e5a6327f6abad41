feeds:
  budget:
    description: The current forecast, with one column for each month. Each file replaces the last.
    inbox: reports
    sender: {domain: finance.example}
    subject: {contains: Forecast}
    destination: warehouse
    table: budget
    mode: replace
    unpivot: {name_column: month, value_column: amount}
    ignore_columns: [Total]
    columns:
      - {name: cost_centre, source: Cost centre}
      - {name: month, type: date, date_format: '%b %Y'}
      - {name: amount, type: decimal}
    tests:
      - sample: samples/budget/forecast.csv
        expected: samples/budget/forecast.rows.csv
      - name: a file without rows must not empty the table
        sample: samples/budget/empty.csv
        expected_reason: empty_file
