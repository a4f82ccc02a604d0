global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: clearwell
    authorization:
      credentials_file: /run/secrets/token
    # A Compose service's name resolves to one A record per replica.
    dns_sd_configs:
      - names: [serve, consume]
        type: A
        port: 8080
