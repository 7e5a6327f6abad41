global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: mailtable
    # A service's name resolves to each of its replicas.
    dns_sd_configs:
      - {names: [collector, router, loader, sla, console], type: A, port: 8080}
