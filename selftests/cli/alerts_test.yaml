# For `promtool test rules`.
rule_files: [../../docs/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'fabprobe_finding{level="fail", kind="switch_not_forwarding", where="spine2"}', values: 1x20}
      - {series: 'fabprobe_finding{level="warn", kind="link_lossy", where="a:1 - b:1"}', values: 1x20}
      - {series: 'fabprobe_finding{level="info", kind="link_down", where="c:1 - d:1"}', values: 1x20}
      - {series: 'fabprobe_finding{level="warn", kind="node_silent", where="h1"}', values: 1x20}
      - {series: 'fabprobe_finding{level="warn", kind="node_silent", where="h2"}', values: 1x20}
      - {series: 'fabprobe_probing_stalled{prober="h3", message="m", cure="bring it up"}', values: 1x20}
      - {series: 'fabprobe_timestamp_seconds{prober="h3"}', values: 0+60x20}
      - {series: 'fabprobe_timestamp_seconds{prober="h4"}', values: 0x20}
      - {series: fabprobe_report_timestamp_seconds, values: 0+60x20}
      - {series: 'fabprobe_incast_start_timestamp_seconds{prober="h3", id="1", kind="incast", device="leaf1", port="swp1", destination="10.0.0.1"}', values: 10x20}
      - {series: 'fabprobe_incast_end_timestamp_seconds{prober="h3", id="1", kind="incast", device="leaf1", port="swp1", destination="10.0.0.1"}', values: 40x20}
      - {series: 'fabprobe_incast_start_timestamp_seconds{prober="h3", id="2", kind="incast", device="leaf1", port="swp2", destination="10.0.0.2"}', values: 38x20}
      - {series: 'fabprobe_incast_end_timestamp_seconds{prober="h3", id="2", kind="incast", device="leaf1", port="swp2", destination="10.0.0.2"}', values: 40x20}
    alert_rule_test:
      - eval_time: 1m
        alertname: FabricIncast
        exp_alerts:
          - exp_labels: {severity: warning, device: leaf1, port: swp1, destination: 10.0.0.1}
            exp_annotations: {summary: "An incast of over 10 s to 10.0.0.1 at leaf1:swp1"}
      - {eval_time: 7m, alertname: FabricIncast, exp_alerts: []}
      - {eval_time: 1m, alertname: FabricDegraded, exp_alerts: []}
      - {eval_time: 20m, alertname: FabprobeReportStale, exp_alerts: []}
      - eval_time: 1m
        alertname: FabricFault
        exp_alerts:
          - exp_labels: {severity: critical, kind: switch_not_forwarding, where: spine2}
            exp_annotations: {summary: "switch_not_forwarding: spine2"}
      - eval_time: 6m
        alertname: FabricDegraded
        exp_alerts:
          - exp_labels: {severity: warning, kind: link_lossy, where: "a:1 - b:1"}
            exp_annotations: {summary: "link_lossy: a:1 - b:1"}
      - eval_time: 16m
        alertname: FabprobeNodesSilent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 2 nodes send no probe results}
      - eval_time: 6m
        alertname: FabprobeStalled
        exp_alerts:
          - exp_labels: {severity: warning, prober: h3, cure: bring it up}
            exp_annotations: {summary: "h3 cannot probe: bring it up"}
      - eval_time: 12m
        alertname: FabprobeMetricsStale
        exp_alerts:
          - exp_labels: {severity: warning, prober: h4}
            exp_annotations: {summary: h4 has stopped writing its metrics}
      - eval_time: 40m
        alertname: FabprobeReportStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No recent fabprobe report, so faults raise no alert"}
