feeds:
  bank-statement:
    description: A fixed-width statement whose trailer record has the count and the sum.
    inbox: reports
    sender: statements@bank.example
    destination: warehouse
    table: bank_statement
    format: fixed_width
    skip_rows: [{regex: '^H'}]
    control_totals: {row: {regex: '^T'}, row_count: 2-8, sum: {amount: 9-21}}
    columns:
      - {name: account, position: 2-11}
      - {name: day, position: 12-19, type: date, date_format: '%Y%m%d'}
      - {name: amount, position: 20-32, type: decimal, implied_decimals: 2}
      - {name: direction, position: 33}
      - {name: memo, position: 34-}
    tests:
      - sample: samples/bank-statement/statement.txt
        expected: samples/bank-statement/statement.rows.csv
      - name: a record is missing
        sample: samples/bank-statement/incomplete.txt
        expected_reason: totals_mismatch
