apiVersion: 1
providers:
  - {name: mailtable, type: file, options: {path: /etc/grafana/dashboards}}
