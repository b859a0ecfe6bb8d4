# Links are alerted on from `fabprobe report --metrics`, never from single paths: one fault is then
# one alert, where a dead spine would raise one for every path across it.
groups:
  - name: fabprobe
    rules:
      - alert: FabricFault
        expr: max by (kind, where) (fabprobe_finding{level="fail", kind!="probing_stalled"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }}: {{ $labels.where }}"
      - alert: FabricDegraded
        expr: max by (kind, where) (fabprobe_finding{level="warn", kind!~"node_silent|evidence_incomplete"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }}: {{ $labels.where }}"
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
          summary: "Prometheus delivers only part of the probe results, which may hide a fault"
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
