apiVersion: 1
providers:
  - name: clearwell
    folder: Clearwell
    type: file
    options:
      path: /etc/grafana/dashboards
