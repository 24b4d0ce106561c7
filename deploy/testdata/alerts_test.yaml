# Each case compares the whole set of firing alerts, so it also shows that the
# others stay quiet. Pod a leads and pod b stands by.
rule_files: [../chart/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a healthy leader, and a standby that once led
    interval: 1m
    input_series:
      - &leader {series: 'zonekeel_leader{job="zonekeel", instance="a"}', values: 1x90}
      - &standby {series: 'zonekeel_leader{job="zonekeel", instance="b"}', values: 0x90}
      - {series: 'external_dns_controller_last_sync_timestamp_seconds{job="zonekeel", instance="a"}', values: 0+60x90}
      - {series: 'external_dns_controller_last_sync_timestamp_seconds{job="zonekeel", instance="b"}', values: 0x90}
      # An external-dns beside zonekeel exports the same name.
      - {series: 'external_dns_controller_last_sync_timestamp_seconds{job="external-dns", instance="c"}', values: 0x90}
      - {series: 'zonekeel_zone_data_age_seconds{job="zonekeel", instance="a", zone="example.com"}', values: 3500x90}
      - {series: 'zonekeel_oldest_kept_record_age_seconds{job="zonekeel", instance="a"}', values: 1700x90}
      - {series: 'zonekeel_held_deletes{job="zonekeel", instance="a", zone="example.com"}', values: 0x90}
      - {series: 'zonekeel_names{job="zonekeel", instance="a", verdict="Published"}', values: 40x90}
      - {series: 'zonekeel_api_requests_total{job="zonekeel", instance="a", account="x", outcome="success"}', values: 0+20x90}
      - {series: 'zonekeel_api_requests_total{job="zonekeel", instance="a", account="x", outcome="throttled"}', values: 0+1x90}
      - {series: 'zonekeel_source_view_age_seconds{job="zonekeel", instance="a"}', values: 60x90}
      - {series: 'zonekeel_unsafe_writes_total{job="zonekeel", instance="a"}', values: 0x10 1x80}
      - {series: 'zonekeel_plan_mismatches_total{job="zonekeel", instance="a"}', values: 0x10 1x80}
      # One error, shortly before the check.
      - {series: 'external_dns_registry_errors_total{job="zonekeel", instance="a"}', values: 0x77 1x12}
      - {series: 'external_dns_source_errors_total{job="zonekeel", instance="a"}', values: 0x90}
      - {series: 'zonekeel_zone_data_age_seconds{job="zonekeel", instance="b", zone="example.com"}', values: 9000x90}
      - {series: 'zonekeel_oldest_kept_record_age_seconds{job="zonekeel", instance="b"}', values: 9000x90}
      - {series: 'zonekeel_held_deletes{job="zonekeel", instance="b", zone="example.com"}', values: 12x90}
      - {series: 'zonekeel_withheld_deletes{job="zonekeel", instance="b", zone="example.com"}', values: 3x90}
      - {series: 'zonekeel_second_writer_names{job="zonekeel", instance="b", zone="example.com"}', values: 1x90}
      - {series: 'zonekeel_source_outages{job="zonekeel", instance="b", source="crd"}', values: 1x90}
      - {series: 'zonekeel_names{job="zonekeel", instance="b", verdict="Rejected"}', values: 2x90}
      - {series: 'zonekeel_frozen{job="zonekeel", instance="b"}', values: 1x90}
      - {series: 'zonekeel_state_failing{job="zonekeel", instance="b"}', values: 1x90}
      # The leader could not reach the store for a few minutes before the check.
      - {series: 'zonekeel_state_failing{job="zonekeel", instance="a"}', values: 0x76 1x4 0x9}
    promql_expr_test:
      - expr: &firing count by (alertname, zone, source, account) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples: []

  - name: the pods are gone
    interval: 1m
    input_series:
      - {series: 'zonekeel_leader{job="zonekeel", instance="a"}', values: 1x5 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 12m, exp_samples: []}
      - {expr: *firing, eval_time: 17m, exp_samples: [{labels: '{alertname="ZonekeelDown"}', value: 1}]}

  - name: nobody takes the Lease
    interval: 1m
    input_series: [*standby]
    promql_expr_test:
      - {expr: *firing, eval_time: 3m, exp_samples: []}
      - {expr: *firing, eval_time: 6m, exp_samples: [{labels: '{alertname="ZonekeelNoLeader"}', value: 1}]}

  - name: passes stop succeeding
    interval: 1m
    input_series:
      - *leader
      - {series: 'external_dns_controller_last_sync_timestamp_seconds{job="zonekeel", instance="a"}', values: 0+60x10 600x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 25m, exp_samples: []}
      - {expr: *firing, eval_time: 32m, exp_samples: [{labels: '{alertname="ZonekeelNoRecentSync"}', value: 1}]}

  - name: errors and throttling go on
    interval: 1m
    input_series:
      - *leader
      - {series: 'external_dns_registry_errors_total{job="zonekeel", instance="a"}', values: 0+1x30 30x60}
      - {series: 'external_dns_source_errors_total{job="zonekeel", instance="a"}', values: 0x50 1+1x40}
      - {series: 'zonekeel_api_requests_total{job="zonekeel", instance="a", account="x", outcome="success"}', values: 0+20x90}
      - {series: 'zonekeel_api_requests_total{job="zonekeel", instance="a", account="x", outcome="throttled"}', values: 0+5x30 150x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="ZonekeelErrors"}', value: 1}
          - {labels: '{alertname="ZonekeelThrottled", account="x"}', value: 1}
      - {expr: *firing, eval_time: 45m, exp_samples: []}
      - {expr: *firing, eval_time: 80m, exp_samples: [{labels: '{alertname="ZonekeelErrors"}', value: 1}]}

  - name: the leader reports trouble
    interval: 1m
    input_series:
      - *leader
      - *standby
      - {series: 'zonekeel_zone_data_age_seconds{job="zonekeel", instance="a", zone="example.com"}', values: 3700x90}
      - {series: 'zonekeel_oldest_kept_record_age_seconds{job="zonekeel", instance="a"}', values: 1900x90}
      - {series: 'zonekeel_held_deletes{job="zonekeel", instance="a", zone="example.com"}', values: 12x90}
      - {series: 'zonekeel_withheld_deletes{job="zonekeel", instance="a", zone="example.org"}', values: 3x90}
      - {series: 'zonekeel_second_writer_names{job="zonekeel", instance="a", zone="example.com"}', values: 1x90}
      - {series: 'zonekeel_source_outages{job="zonekeel", instance="a", source="crd"}', values: 1x90}
      - {series: 'zonekeel_names{job="zonekeel", instance="a", verdict="Rejected"}', values: 2x90}
      - {series: 'zonekeel_frozen{job="zonekeel", instance="a"}', values: 1x90}
      - {series: 'zonekeel_state_failing{job="zonekeel", instance="a"}', values: 1x90}
      - {series: 'zonekeel_source_view_age_seconds{job="zonekeel", instance="a"}', values: 100+60x90}
      - {series: 'zonekeel_unsafe_writes_total{job="zonekeel", instance="a"}', values: 0x55 1x35}
      - {series: 'zonekeel_plan_mismatches_total{job="zonekeel", instance="a"}', values: 0x55 1x35}
      - {series: 'zonekeel_contested_names{job="zonekeel", instance="a", zone="example.com"}', values: 0x40 1x10 0x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="ZonekeelZoneStale", zone="example.com"}', value: 1}
          - {labels: '{alertname="ZonekeelRecordKeptTooLong"}', value: 1}
          - {labels: '{alertname="ZonekeelDeletesHeld", zone="example.com"}', value: 1}
          - {labels: '{alertname="ZonekeelDeletesWithheld", zone="example.org"}', value: 1}
          - {labels: '{alertname="ZonekeelSecondWriter", zone="example.com"}', value: 1}
          - {labels: '{alertname="ZonekeelSourceOutage", source="crd"}', value: 1}
          - {labels: '{alertname="ZonekeelNamesRejected"}', value: 1}
          - {labels: '{alertname="ZonekeelFrozen"}', value: 1}
          - {labels: '{alertname="ZonekeelStateFailing"}', value: 1}
          - {labels: '{alertname="ZonekeelViewStale"}', value: 1}
          - {labels: '{alertname="ZonekeelUnsafeWrite"}', value: 1}
          - {labels: '{alertname="ZonekeelPlanMismatch"}', value: 1}
          - {labels: '{alertname="ZonekeelNamesContested", zone="example.com"}', value: 1}
    alert_rule_test:
      - alertname: ZonekeelDeletesHeld
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: zonekeel, zone: example.com, severity: warning}
            exp_annotations:
              summary: 12 deletes are held in example.com.
              description: Review them with zonekeel release --dry-run.
