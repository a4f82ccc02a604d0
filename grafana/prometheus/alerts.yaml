# Alerts fire only on failures. Quarantined records, flagged records and rejected input are normal operation.
groups:
  - name: clearwell
    rules:
      - alert: ClearwellDown
        expr: up{job="clearwell"} == 0 or absent(up{job="clearwell"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: Prometheus cannot scrape the process.}

      - alert: ClearwellNotReady
        expr: clearwell_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: The consumer cannot read or publish messages; check its log.}

      # Aggregated by consumer group, because one replica can be idle while others consume.
      - alert: ClearwellQueueStalled
        expr: >-
          max by (queue, group) (clearwell_queue_lag) > 0
          and sum by (queue, group) (rate(clearwell_queue_acknowledged_total[5m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Queue lag is above 0 and no messages are being acknowledged.}

      - alert: ClearwellAuditFailing
        expr: increase(clearwell_audit_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: Audit store writes are failing; check the state directory's disk.}

      - alert: ClearwellRefusingRequests
        expr: >-
          sum by (instance) (rate(clearwell_http_requests_total{route=~"/v1/.*", status=~"5..|aborted"}[5m]))
          / sum by (instance) (rate(clearwell_http_requests_total{route=~"/v1/.*"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations: {summary: More than 5% of /v1 requests return a 5xx status or are aborted.}

      - alert: ClearwellInternalErrors
        expr: sum by (instance) (increase(clearwell_stage_errors_total{code="INTERNAL"}[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: A stage failed with the error code INTERNAL; the input is in the audit store.}

      - alert: ClearwellPoisonMessage
        expr: sum by (instance) (increase(clearwell_items_refused_total{code="TOO_MANY_DELIVERIES"}[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: A message exceeded the delivery limit and was replaced with an error record.}

      - alert: ClearwellReloadFailed
        expr: clearwell_reload_successful == 0
        labels: {severity: warning}
        annotations: {summary: 'Reload failed; the previous configuration is active, and a restart would fail.'}
