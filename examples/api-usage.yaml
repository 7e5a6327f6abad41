feeds:
  api-usage:
    description: A JSON export behind a download link, with a few bad rows tolerated.
    inbox: reports
    sender: {domain: saas.example}
    destination: warehouse
    table: api_usage
    payload: link
    link:
      hosts: [exports.saas.example]
      text: {contains: Download}
      headers: {Authorization: {env: SAAS_TOKEN}}
    on_bad_rows: skip
    max_bad_share: 25%
    columns:
      - {name: hour, type: timestamp}
      - {name: project}
      - {name: requests, type: integer}
      - {name: is_billable, source: billable, type: boolean}
    tests:
      - sample: samples/api-usage/notification.eml
        download: samples/api-usage/usage.json
        expected: samples/api-usage/usage.rows.csv
