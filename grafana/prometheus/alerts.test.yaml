rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: each failure fires its alert
    interval: 1m
    input_series:
      - {series: 'up{job="clearwell", instance="a"}', values: 1 0x30}
      - {series: 'clearwell_ready{instance="a"}', values: 1 0x30}
      - {series: 'clearwell_queue_lag{instance="a", queue="raw", group="g"}', values: 5x30}
      - {series: 'clearwell_queue_acknowledged_total{instance="a", queue="raw", group="g"}', values: 7x30}
      - {series: 'clearwell_audit_failures_total{instance="a"}', values: 0+1x30}
      - {series: 'clearwell_http_requests_total{instance="a", route="/v1/sanitize", status="200"}', values: 0+90x30}
      - {series: 'clearwell_http_requests_total{instance="a", route="/v1/sanitize", status="503"}', values: 0+10x30}
      - {series: 'clearwell_stage_errors_total{instance="a", code="INTERNAL"}', values: 0x15 1x15}
      - {series: 'clearwell_items_refused_total{instance="a", code="TOO_MANY_DELIVERIES"}', values: 0x15 1x15}
      - {series: 'clearwell_reload_successful{instance="a"}', values: 1 0x30}
    alert_rule_test:
      - alertname: ClearwellDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: clearwell, instance: a, severity: critical}
            exp_annotations: {summary: Prometheus cannot scrape the process.}
      - alertname: ClearwellNotReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: The consumer cannot read or publish messages; check its log.}
      - alertname: ClearwellQueueStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {queue: raw, group: g, severity: critical}
            exp_annotations: {summary: Queue lag is above 0 and no messages are being acknowledged.}
      - alertname: ClearwellAuditFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: Audit store writes are failing; check the state directory's disk.}
      - alertname: ClearwellRefusingRequests
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: More than 5% of /v1 requests return a 5xx status or are aborted.}
      - alertname: ClearwellInternalErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: A stage failed with the error code INTERNAL; the input is in the audit store.}
      - alertname: ClearwellPoisonMessage
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: A message exceeded the delivery limit and was replaced with an error record.}
      - alertname: ClearwellReloadFailed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: 'Reload failed; the previous configuration is active, and a restart would fail.'}

  - name: hostile input, a backlog and a restart fire no alerts
    interval: 1m
    input_series:
      - {series: 'up{job="clearwell", instance="a"}', values: 1x18 0 1x10}
      - {series: 'clearwell_ready{instance="a"}', values: 1x17 0 0 1x10}
      - {series: 'clearwell_queue_lag{instance="a", queue="raw", group="g"}', values: 9000x30}
      - {series: 'clearwell_queue_acknowledged_total{instance="a", queue="raw", group="g"}', values: 0x30}
      - {series: 'clearwell_queue_acknowledged_total{instance="b", queue="raw", group="g"}', values: 0+500x30}
      - {series: 'clearwell_records_total{instance="a", verdict="quarantine"}', values: 0+500x30}
      - {series: 'clearwell_audit_failures_total{instance="a"}', values: 0x30}
      - {series: 'clearwell_http_requests_total{instance="a", route="/v1/sanitize", status="413"}', values: 0+90x30}
      - {series: 'clearwell_http_requests_total{instance="a", route="/v1/sanitize", status="503"}', values: 0+1x30}
      - {series: 'clearwell_stage_errors_total{instance="a", code="TOO_DEEP"}', values: 0+50x30}
      - {series: 'clearwell_items_refused_total{instance="a", code="BAD_ITEM"}', values: 0+50x30}
      - {series: 'clearwell_reload_successful{instance="a"}', values: 1x30}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[30m])
        eval_time: 28m
        exp_samples: []
