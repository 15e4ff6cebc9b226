apiVersion: 1
providers:
  - name: feelwire
    type: file
    options:
      path: /etc/grafana/dashboards
