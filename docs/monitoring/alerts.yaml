# Links are alerted on from `fabprobe report --metrics`, never from single paths: one fault is then
# one alert, where a dead spine would raise one for every path across it.
# alertmanager.yaml has the rules by which one alert holds back those that follow from it.
groups:
  - name: fabprobe
    rules:
      # What changes from one report to the next is in annotations, since labels are an alert's identity.
      - alert: FabricFault
        expr: >-
          max by (kind, where, action, device, peer_device) (
            fabprobe_finding_info{level="fail", kind!="probing_stalled"})
        labels: {severity: critical}
        annotations: &finding
          summary: "{{ $labels.kind }}: {{ $labels.where }}"
          loss: >-
            {{ with printf "max(fabprobe_finding_loss_ratio{kind=%q, where=%q})" $labels.kind $labels.where | query -}}
            {{ . | first | value | humanizePercentage }}{{ end }}
          next_step: >-
            {{ with printf "fabprobe_finding_info{kind=%q, where=%q}" $labels.kind $labels.where | query -}}
            {{ . | first | label "next_step" }}{{ end }}
          incident: >-
            {{ with printf "fabprobe_finding_info{kind=%q, where=%q}" $labels.kind $labels.where | query -}}
            {{ . | first | label "incident" }}{{ end }}
      - alert: FabricDegraded
        expr: >-
          max by (kind, where, action, device, peer_device) (
            fabprobe_finding_info{level="warn", kind!~"node_silent|evidence_incomplete|config_drift|host_slow"})
        for: 5m
        labels: {severity: warning}
        annotations: *finding
      - alert: FabricHostsDiffer
        expr: count by (kind) (max by (kind, where) (fabprobe_finding{level="warn", kind=~"config_drift|host_slow"}))
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.kind }} in {{ $value }} places"
          next_step: "read the report for the places and their settings"
      - alert: FabricIncast
        expr: >-
          count by (device, port, destination) (
            time() - fabprobe_incast_end_timestamp_seconds{kind="incast"} < 300
            and fabprobe_incast_end_timestamp_seconds - fabprobe_incast_start_timestamp_seconds > 10)
        labels: {severity: warning}
        annotations:
          summary: "An incast of over 10 s to {{ $labels.destination }} at {{ $labels.device }}:{{ $labels.port }}"
      - alert: FabprobeNodesSilent
        expr: count(max by (where) (fabprobe_finding{level="warn", kind="node_silent"}))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} nodes send no probe results"
      - alert: FabprobeEvidenceIncomplete
        expr: count(fabprobe_finding{level="warn", kind="evidence_incomplete"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Only part of the probe results arrives, which may hide a fault"
      - alert: FabprobeStalled
        expr: max by (prober, cure) (fabprobe_probing_stalled)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.prober }} cannot probe: {{ $labels.cure }}"
      - alert: FabprobeMetricsStale
        expr: time() - max by (prober) (fabprobe_timestamp_seconds) > 600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.prober }} has stopped writing its metrics"
      - alert: FabprobeReportStale
        expr: time() - max(fabprobe_report_timestamp_seconds) > 900 or absent(fabprobe_report_timestamp_seconds)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No recent fabprobe report, so faults raise no alert"
