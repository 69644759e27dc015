# For compose, whose DNS gives one address for each replica of a service.
# docs/operations.md has the job for `4got serve`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: 4got
    dns_sd_configs:
      - names: [gateway, search-worker, plugin-runner, research-agent, mcp-bridge]
        type: A
        port: 9464
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
