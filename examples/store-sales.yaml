feeds:
  store-sales:
    description: A weekly workbook with one sheet for each store, and a summary sheet.
    inbox: reports
    sender: {domain: retail.example}
    filename: {glob: '*.xlsx'}
    destination: warehouse
    table: store_sales
    mode: replace_period
    period: [week_ending, store]
    sheet: {exclude: [Summary]}
    fill_down: [department]
    columns:
      - {name: department, source: Department}
      - {name: product, source: Product}
      - {name: units, source: Units, type: integer}
      - {name: revenue, source: Revenue, type: decimal}
      - {name: cost, source: Cost, type: decimal}
      - {name: margin, type: decimal, expression: revenue - cost}
    metadata:
      store: sheet
      week_ending: {from: cell, cell: B2, type: date}
    tests:
      - sample: samples/store-sales/week-10.xlsx
        expected: samples/store-sales/week-10.rows.csv
