global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: feelwire
    # A service's name resolves to each of its containers, so added scorers are found.
    dns_sd_configs:
      - names: [ingest-bluesky, ingest-x, embed, scorer]
        type: A
        port: 9101
        refresh_interval: 10s
