#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""metric_history.py END: prints OpenMetrics of the 30 minutes before END.

Two hosts on one leaf probe their own links 1,000 times a second, and are
scraped every 15 s. The label `case` says what befalls h1; h2 is healthy.
Times are in seconds from END, and the tests ask for -900 to 0.
"""
import sys

END = int(sys.argv[1])
LONG_AGO = -86400


def node(name, now, attached=LONG_AGO, lossy=(0, 0), old_lost=0):
    """Returns {(metric, labels): value}. In `lossy`, 10% of probes are lost."""
    start, stop = max(lossy[0], attached), min(lossy[1], now)
    port = f"leaf1:swp{name[1]}"
    path = f',route="{name}:eth1 {port} {port} {name}:eth1",slot="0",dscp="0"'
    return {
        ("timestamp_seconds", ""): END + now,
        ("attached_timestamp_seconds", ""): END + attached,
        ("paths", ""): 1,
        ("port_carrier", f',port="{name}:eth1"'): 1,
        ("path_state", path): 1,
        ("path_sent_total", path): 1000 * (now - attached),
        ("path_lost_total", path): old_lost + 100 * max(stop - start, 0),
    }


def edit(series, metric, value):
    """Sets a metric's value, or for None leaves it out."""
    return {key: value if key[0] == metric else old
            for key, old in series.items()
            if key[0] != metric or value is not None}


def relabel(series, metric, labels):
    return {(name, old + labels if name == metric else old): value
            for (name, old), value in series.items()}


def restart(now):
    return node("h1", now, LONG_AGO if now < -60 else -70, (-600, -300))


def reboots(now):
    """Down for longer than a server looks back, and later restarted again."""
    if now <= -750:
        return node("h1", now, LONG_AGO, (-840, -780))
    if now < -300:
        return {}
    return node("h1", now, -310 if now < -90 else -100, (-240, -180))


def counter_falls(now):
    """As after a link flap that the node has since put down to itself."""
    series = node("h1", now, old_lost=5000000)
    path = next(labels for name, labels in series if name == "path_state")
    series["path_no_carrier_total", path] = 7 if now < -450 else 0
    return series


def path_readded(now):
    series = node("h1", now, old_lost=5000000)
    if now >= -450:
        series = edit(series, "path_sent_total", 1000 * (now + 455))
        series = edit(series, "path_lost_total", 0)
    return series


def lossy(now):
    return node("h1", now, lossy=(-600, -300))


def with_incast(start, stop):
    """Probes are lost from -600 to -570, and h1's link has this incast."""
    labels = (',id="1",kind="incast",seen_by="sflow",device="leaf1",'
              'port="swp1",destination="10.0.0.1"')

    def make(now):
        series = node("h1", now, lossy=(-600, -570))
        if now > start:
            series |= {(f"incast_{metric}", labels): value for metric, value in {
                "start_timestamp_seconds": END + start,
                "end_timestamp_seconds": END + min(now, stop),
                "time_error_seconds": 1,
                "utilization_ratio": 0.95,
                "port_speed_bytes_per_second": 50e9,
                "sources": 7}.items()}
        return series
    return make


def without_paths(series):
    return {key: value for key, value in series.items() if "route" not in key[1]}


# Each case gives h1's series at a time, for each of its targets' labels.
CASES = {
    "healthy": {"": lambda now: node("h1", now, old_lost=5000000)},
    "lossy": {"": lossy},
    "added_label": {
        "": lambda now: relabel(lossy(now), "path_lost_total", ',rail="1"')},
    "restart": {"": restart},
    "reboots": {"": reboots},
    "counter_falls": {"": counter_falls},
    "path_readded": {"": path_readded},
    "late": {"": lambda now: {} if now < -450 else
             node("h1", now, lossy=(-300, -150))},
    "no_lost": {"": lambda now: edit(lossy(now), "path_lost_total", None)},
    "nan_lost": {"": lambda now: edit(lossy(now), "path_lost_total", "NaN")},
    "no_paths": {"": lambda now: without_paths(lossy(now))},
    "late_paths": {"": lambda now: lossy(now) if now > -200 else
                   without_paths(lossy(now))},
    "frozen": {"": lambda now: lossy(-1000)},
    "gone": {"": lambda now: lossy(now) if now < -600 else {}},
    "loss_in_incast": {"": with_incast(-605, -565)},
    "loss_before_incast": {"": with_incast(-300, -260)},
    "replicas": {',replica="a"': lossy,
                 ',replica="b"': lambda now: lossy(now - 5)},
    "namesakes": {',cluster="east"': lambda now: node("h1", now),
                  ',cluster="west"': lossy},
}


def main():
    lines = []
    for case, targets in CASES.items():
        hosts = [("h1", labels, make) for labels, make in targets.items()]
        hosts.append(("h2", "", lambda now: node("h2", now)))
        for name, target, make in hosts:
            for now in range(-1800, 1, 15):
                for (metric, labels), value in make(now).items():
                    series = (f'fabprobe_{metric}{{case="{case}",'
                              f'prober="{name}"{target}{labels}}}')
                    lines.append((series, END + now, value))
    for series, time, value in sorted(lines):
        print(series, value, time)
    print("# EOF")


main()
