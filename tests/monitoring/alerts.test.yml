# For `promtool test rules`. Each case checks all that fires, so it also shows that the other alerts keep quiet.
rule_files: [../../monitoring/alerts.yml]

tests:
  - name: a busy fleet that keeps up, with an old change and a tool that often fails
    interval: 1m
    input_series:
      - {series: 'probanda_store_healthy{job="p", instance="a"}', values: 1x90}
      - {series: 'probanda_log_lag_records{job="p", instance="a", partition="0"}', values: 6000x90}
      - {series: 'probanda_log_lag_records{job="p", instance="b", partition="0"}', values: 6000x90}
      - {series: 'probanda_log_offset{job="p", instance="a", partition="0"}', values: 0+9000x90}
      - {series: 'probanda_log_lag_records{job="p", instance="a", partition="1"}', values: 0x90}
      - {series: 'probanda_log_offset{job="p", instance="a", partition="1"}', values: 5x90}
      - {series: 'probanda_workers{job="p"}', values: 2x20 0x5 2x63}
      - {series: 'probanda_set_aside_total{job="p"}', values: 7x90}
      - {series: 'probanda_replay_due{job="p"}', values: 0x90}
      - {series: 'probanda_tool_worse_timestamp_seconds{job="p", tool="pay"}', values: -86400x90}
      - {series: 'probanda_hypothesis_worse_timestamp_seconds{job="p", hypothesis="h"}', values: -86400x90}
      - {series: 'probanda_tool_calls_total{job="p", tool="test", outcome="failed"}', values: 0+8x90}
      - {series: 'probanda_tool_calls_total{job="p", tool="test", outcome="ok"}', values: 0+2x90}
      - {series: 'probanda_tool_calls_total{job="p", tool="rare", outcome="failed"}', values: 0+1x90}
      - {series: 'probanda_tool_calls_total{job="p", tool="rare", outcome="ok"}', values: 0x90}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: []}

  - name: a bad deploy
    interval: 1m
    input_series:
      - {series: 'probanda_store_healthy{job="p", instance="a"}', values: 1x30}
      - {series: 'probanda_tool_worse_timestamp_seconds{job="p", instance="a", tool="pay"}', values: 0x30}
      - {series: 'probanda_tool_worse_timestamp_seconds{job="p", instance="b", tool="pay"}', values: 0x30}
      - {series: 'probanda_hypothesis_worse_timestamp_seconds{job="p", hypothesis="h"}', values: 0x30}
      - {series: 'probanda_tool_calls_total{job="p", tool="pay", outcome="failed"}', values: 0+5x30}
      - {series: 'probanda_tool_calls_total{job="p", tool="pay", outcome="ok"}', values: 900x30}
      - {series: 'probanda_set_aside_total{job="p"}', values: 0x20 1x9}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ProbandaToolGotWorse"}', value: 1}
          - {labels: '{alertname="ProbandaHypothesisGotWorse"}', value: 1}
          - {labels: '{alertname="ProbandaToolFailing"}', value: 1}
          - {labels: '{alertname="ProbandaEventsSetAside"}', value: 1}
    alert_rule_test:
      - alertname: ProbandaToolGotWorse
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: p, tool: pay, severity: warning}
            exp_annotations:
              summary: The tool pay fails more than it did. `probanda changes` says since when, and which label changed.

  - name: the workers are gone, and one partition is stuck
    interval: 1m
    input_series:
      - {series: 'probanda_store_healthy{job="p", instance="a"}', values: 1x30}
      - {series: 'probanda_workers{job="p"}', values: 0x30}
      - {series: 'probanda_log_lag_records{job="p", partition="0"}', values: 6000x30}
      - {series: 'probanda_log_offset{job="p", partition="0"}', values: 0+10x30}
      - {series: 'probanda_log_lag_records{job="p", partition="1"}', values: 6000x30}
      - {series: 'probanda_log_offset{job="p", partition="1"}', values: 40x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ProbandaNoWorkers"}', value: 1}
          - {labels: '{alertname="ProbandaLagging"}', value: 1}
          - {labels: '{alertname="ProbandaPartitionStalled"}', value: 1}

  - name: one server loses the log after an upgrade, and then all go
    interval: 1m
    input_series:
      - {series: 'probanda_store_healthy{job="p", instance="a"}', values: 1x70}
      - {series: 'probanda_store_healthy{job="p", instance="b"}', values: 0x70}
      - {series: 'probanda_replay_due{job="p"}', values: 1x70}
    promql_expr_test:
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="ProbandaStoreUnhealthy"}', value: 1}
          - {labels: '{alertname="ProbandaReplayDue"}', value: 1}
      - expr: *firing
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="ProbandaMetricsAbsent"}', value: 1}
