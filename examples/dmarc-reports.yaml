feeds:
  dmarc-reports:
    description: DMARC aggregate reports, which are compressed XML.
    inbox: reports
    sender: {glob: '*dmarc*@*'}
    destination: warehouse
    table: dmarc_reports
    format: xml
    records: feedback/record
    columns:
      - {name: reporter, source: /feedback/report_metadata/org_name}
      - {name: report_id, source: /feedback/report_metadata/report_id}
      - {name: source_ip, source: row/source_ip}
      - {name: message_count, source: row/count, type: integer}
      - {name: disposition, source: row/policy_evaluated/disposition}
      - {name: dkim, source: row/policy_evaluated/dkim}
      - {name: spf, source: row/policy_evaluated/spf}
      - {name: header_from, source: identifiers/header_from}
    tests:
      - sample: samples/dmarc-reports/report.xml.gz
        expected: samples/dmarc-reports/report.rows.csv
