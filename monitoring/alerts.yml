# Prometheus alert rules for the /metrics of `probanda serve`. Give each store a scrape job of its own.
# Every server of a store reports the same figures, so they are joined with max and not summed.
groups:
  - name: probanda-agents
    rules:
      - alert: ProbandaToolGotWorse
        expr: time() - max by (job, tool) (probanda_tool_worse_timestamp_seconds) < 86400
        labels:
          severity: warning
        annotations:
          summary: "The tool {{ $labels.tool }} fails more than it did. `probanda changes` says since when, and which label changed."

      - alert: ProbandaHypothesisGotWorse
        expr: time() - max by (job, hypothesis) (probanda_hypothesis_worse_timestamp_seconds) < 86400
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.hypothesis }} is violated more than it was. `probanda changes` says since when, and which label changed."

      # A plain threshold, for what the two above cannot see: a new tool, or sessions that have not ended.
      - alert: ProbandaToolFailing
        expr: |
          max by (job, tool) (increase(probanda_tool_calls_total{outcome="failed"}[15m])) >= 20
          > 9 * max by (job, tool) (increase(probanda_tool_calls_total{outcome="ok"}[15m]))
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Over 90% of the calls of {{ $labels.tool }} are failing. `probanda discover` names the errors."

  - name: probanda-pipeline
    rules:
      - alert: ProbandaMetricsAbsent
        expr: absent(probanda_store_healthy)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "No Probanda server can be scraped. Check the server, its database and Prometheus's token."

      - alert: ProbandaStoreUnhealthy
        expr: max by (job, instance) (probanda_store_healthy) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot use the log, and refuses events. Its own log says why."

      - alert: ProbandaPartitionStalled
        expr: |
          max by (job, partition) (probanda_log_lag_records) > 0
          and max by (job, partition) (changes(probanda_log_offset[5m])) == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "Partition {{ $labels.partition }} has records waiting, and does not move. `probanda status` says why."

      - alert: ProbandaLagging
        expr: sum by (job) (max by (job, partition) (probanda_log_lag_records)) > 10000
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Over 10,000 records are waiting, so figures and notices are late. Start more workers."

      - alert: ProbandaNoWorkers
        expr: max by (job) (probanda_workers) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "No worker is running, so the server does their work. Start one with `probanda worker`."

      - alert: ProbandaEventsSetAside
        expr: max by (job) (increase(probanda_set_aside_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "A publisher sends events that cannot be used. `probanda rejected` gives the reasons."

      - alert: ProbandaReplayDue
        expr: max by (job) (probanda_replay_due) == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The figures follow an earlier release's rules. Run `probanda replay`."
