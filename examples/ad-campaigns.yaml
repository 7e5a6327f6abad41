feeds:
  ad-campaigns:
    description: A rolling report whose days are restated, with title rows and a totals row.
    inbox: reports
    sender: reports@adnetwork.example
    subject: {contains: Campaign performance}
    destination: warehouse
    table: ad_campaigns
    mode: replace_period
    period: day
    columns:
      - {name: day, source: Day, type: date}
      - {name: campaign, source: Campaign}
      - {name: impressions, source: [Impressions, Impr.], type: integer}
      - {name: clicks, source: Clicks, type: integer}
      - {name: ctr, source: CTR, type: decimal, percent: true}
      - {name: cost, source: Cost, type: decimal}
    metadata:
      account: {from: subject, regex: 'account (\d+)'}
    tests:
      - name: the report, beside a logo
        sample: samples/ad-campaigns/report.eml
        expected: samples/ad-campaigns/report.rows.csv
      - name: the older header, Impr.
        sample: samples/ad-campaigns/old-header.csv
        subject: Campaign performance for account 4410
        expected: samples/ad-campaigns/report.rows.csv
      - name: an invoice from the same sender
        sample: samples/ad-campaigns/invoice.eml
        expected_reason: unmatched
