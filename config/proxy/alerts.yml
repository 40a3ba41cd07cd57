# Prometheus alert rules for porchlight-proxy. Scrape /metrics on the admin listener.
groups:
  - name: porchlight
    rules:
      - alert: SiteRegressedForAgents
        expr: porchlight_regressions > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}: {{ $labels.check }} has regressed"
      - alert: SiteCannotBeJudged
        expr: porchlight_verdict{verdict="could_not_judge"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }} is down, walled or cannot be scanned; the dashboard says which"
      - alert: ScansHaveStopped
        expr: time() - porchlight_last_scan_timestamp_seconds > porchlight_scan_interval_seconds + 1800 and porchlight_probing == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }} is overdue for a scan"
      - alert: AgentsAreRefused
        expr: increase(porchlight_agent_refusals_total[1h]) > 20
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }} refuses public pages to requests that call themselves {{ $labels.agent }}"
      - alert: UpstreamIsDown
        expr: porchlight_upstream_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}: {{ $labels.upstream }} is down"
      - alert: AlertsAreStuck
        expr: porchlight_alerts_waiting > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}: the webhook takes no alerts"
      - alert: HistoryIsNotSaved
        expr: porchlight_storage_up == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}: the state folder is full, read-only or unreadable"
      - alert: NoReplicaProbes
        expr: sum by (site) (porchlight_probing) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}: no replica probes or alerts; the database is probably away"
