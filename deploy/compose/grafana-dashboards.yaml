apiVersion: 1
providers:
  - name: spanform
    type: file
    options: {path: /var/lib/grafana/dashboards}
