# For `promtool test rules`.
rule_files: [../../docs/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'fabprobe_finding_info{level="fail", kind="switch_not_forwarding", where="spine2", action="drain", device="spine2", peer_device="spine2", next_step="reboot it"}', values: 1x20}
      - {series: 'fabprobe_finding_info{level="fail", kind="pause_deadlock", where="e:1", action="investigate", device="e", next_step="flap it"}', values: 1x20}
      - {series: 'fabprobe_finding_info{level="warn", kind="link_lossy", where="a:1 - b:1", action="drain", device="a", peer_device="b", next_step="clean it", incident="7"}', values: 1x3 stale}
      - {series: 'fabprobe_finding_info{level="warn", kind="link_lossy", where="a:1 - b:1", action="drain", device="a", peer_device="b", next_step="replace it", incident="7"}', values: _x4 1x16}
      - {series: 'fabprobe_finding_loss_ratio{level="warn", kind="link_lossy", where="a:1 - b:1"}', values: 0.001+0.001x20}
      - {series: 'fabprobe_finding_info{level="warn", kind="link_marginal", where="f:1 - g:1", action="drain", device="f", peer_device="g", next_step="reseat it"}', values: 1x20}
      - {series: 'fabprobe_finding_info{level="warn", kind="pause_storm", where="h:1", action="investigate", device="h", next_step="look"}', values: 1x20}
      - {series: 'fabprobe_finding_info{level="info", kind="link_down", where="c:1 - d:1"}', values: 1x20}
      - {series: 'fabprobe_finding_info{level="warn", kind="config_drift", where="h5:eth1"}', values: 1x70}
      - {series: 'fabprobe_finding{level="warn", kind="config_drift", where="h5:eth1"}', values: 1x70}
      - {series: 'fabprobe_finding{level="warn", kind="config_drift", where="h6:eth1"}', values: 1x70}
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
          - exp_labels: {severity: critical, kind: switch_not_forwarding, where: spine2, action: drain, device: spine2, peer_device: spine2}
            exp_annotations: {summary: "switch_not_forwarding: spine2", next_step: reboot it, loss: "", incident: ""}
          - exp_labels: {severity: critical, kind: pause_deadlock, where: "e:1", action: investigate, device: e}
            exp_annotations: {summary: "pause_deadlock: e:1", next_step: flap it, loss: "", incident: ""}
      # A loss and a next step that change do not start the five minutes again.
      - eval_time: 6m
        alertname: FabricDegraded
        exp_alerts:
          - exp_labels: {severity: warning, kind: link_lossy, where: "a:1 - b:1", action: drain, device: a, peer_device: b}
            exp_annotations: {summary: "link_lossy: a:1 - b:1", next_step: replace it, loss: 0.7%, incident: "7"}
          - exp_labels: {severity: warning, kind: link_marginal, where: "f:1 - g:1", action: drain, device: f, peer_device: g}
            exp_annotations: {summary: "link_marginal: f:1 - g:1", next_step: reseat it, loss: "", incident: ""}
          - exp_labels: {severity: warning, kind: pause_storm, where: "h:1", action: investigate, device: h}
            exp_annotations: {summary: "pause_storm: h:1", next_step: look, loss: "", incident: ""}
      - eval_time: 61m
        alertname: FabricHostsDiffer
        exp_alerts:
          - exp_labels: {severity: info, kind: config_drift}
            exp_annotations: {summary: config_drift in 2 places, next_step: read the report for the places and their settings}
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
