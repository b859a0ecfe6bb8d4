# Goes with alerts.yaml. Copy `inhibit_rules` into your own configuration, or give this one a receiver.
route:
  receiver: fabric
  group_by: [alertname, where]
receivers:
  - name: fabric
inhibit_rules:
  # A failed switch holds back the alerts of its links, whichever of their ends it is.
  - source_matchers: [alertname = FabricFault, kind =~ "switch_.*"]
    target_matchers: [kind =~ "link_.*|path_.*|queue_stuck|never_answered"]
    equal: [device]
  - source_matchers: [alertname = FabricFault, kind =~ "switch_.*"]
    target_matchers: [kind =~ "link_.*|path_.*|queue_stuck|never_answered"]
    equal: [peer_device]
  # One part raises one alert: its failure before its warnings, and its loss before its counters.
  - source_matchers: [alertname = FabricFault, where != ""]
    target_matchers: [alertname = FabricDegraded]
    equal: [where]
  - source_matchers: [alertname = FabricDegraded, kind = link_lossy]
    target_matchers: [alertname = FabricDegraded, kind = link_marginal]
    equal: [where]
  - source_matchers: [alertname = FabricFault, kind =~ "link_(down|flapping|lossy|corrupting)"]
    target_matchers: [kind = link_marginal]
    equal: [where]
