feeds:
  supplier-prices:
    description: A German wholesaler's price list, with semicolons and decimal commas.
    inbox: reports
    sender: {domain: grosshandel.example}
    filename: {glob: 'preisliste*.csv'}
    destination: warehouse
    table: supplier_prices
    mode: upsert
    key: sku
    decimal_mark: ','
    date_order: day_first
    null_words: [auf Anfrage]
    columns:
      - {name: sku, source: Artikelnr.}
      - {name: description, source: Bezeichnung}
      - {name: price, source: Preis, type: decimal}
      - {name: valid_from, source: Gültig ab, type: date}
    tests:
      - sample: samples/supplier-prices/preisliste.csv
        expected: samples/supplier-prices/preisliste.rows.csv
      - name: a price that is not a number
        sample: samples/supplier-prices/preisliste-bad-price.csv
        expected_reason: bad_value
      - name: two prices for one article
        sample: samples/supplier-prices/preisliste-repeated.csv
        expected_reason: repeated_key
