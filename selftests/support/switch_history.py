#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""switch_history.py END: prints OpenMetrics of switches, as gnmic names them.

They are those of docs/examples/leaf-spine.yaml, scraped every 15 s for the ten
minutes before END. The label `case` says what befalls leaf1's Ethernet0 and its
peer. Lanes are numbered from 0.
"""
import sys

END = int(sys.argv[1])
COUNTERS = "gnmic_sub_interfaces_interface_ethernet_state_counters_"
MODULE = "gnmic_sub_components_component_transceiver_"
CHANNEL = MODULE + "physical_channels_channel_state_"
CRC = COUNTERS + "in_crc_errors"
CASES = {
    "healthy": (CRC, lambda now: 123456),
    "dirty": (CRC, lambda now: 1000 + now),
    "burst": (CRC, lambda now: 900 * (now > -60)),
    "reset": (CRC, lambda now: 9000 + now if now < -100 else 100 + now),
    "wrapped": (CRC, lambda now: (100 + now) % 2**32),
    "absurd": (CRC, lambda now: 2**63 * (now > -60)),
    "missing": (CRC, lambda now: 9000 if now > -60 else None),
    "own_name": ("acme_bad_frames", lambda now: 1000 + now),
}


def series(case, now):
    """Yields (name, labels, value)."""
    for node in ("leaf1.example.net", "spine1", "office9"):
        ours = node.startswith("leaf1")
        source = f'case="{case}",instance="gnmic:9804",source="{node}:57400"'
        module = f'{source},component_name="Ethernet0"'
        name, count = CASES[case if ours else "healthy"]
        label = "interface_name" if name == CRC else "jack"
        yield name, f'{source},{label}="Ethernet0"', count(now)
        for lane in range(4):
            channel = f'{module},channel_index="{lane}"'
            dim = ours and case == "dirty" and lane == 2
            yield CHANNEL + "input_power_instant", channel, -7.5 if dim else -3
            yield CHANNEL + "output_power_instant", channel, 1.25
        for severity, low in (("WARNING", -7), ("CRITICAL", -10)):
            name = MODULE + "thresholds_threshold_state_input_power_"
            labels = f'{module},threshold_severity="{severity}"'
            yield name + "lower", labels, low
            yield name + "upper", labels, 4.5


samples = sorted(
    (name, labels, now, value)
    for case in CASES
    for now in range(-600, 1, 15)
    for name, labels, value in series(case, now)
    if value is not None
)
for name, labels, now, value in samples:
    print(f"{name}{{{labels}}} {value} {END + now}")
print("# EOF")
