#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs scenarios in the simulator, and holds `fabprobe report` on their snapshots to the truth.

The exit status is 1 if a scenario misses its criterion.
"""
import argparse
import collections
import concurrent.futures
import fnmatch
import json
import os
import pathlib
import subprocess
import sys
import tempfile

BUILD = pathlib.Path(__file__).resolve().parents[2] / "build"
SIMULATOR = BUILD / "selftests/sim/simulator"

# The share of faults that must be named.
NAMED_SHARE = {"healthy": 0.9, "named": 0.98, "black-hole": 0.9, "half-off": 0.9, "faint": 0.9}
DRAINING_REPORTS_SHARE = 0.05
MOST_OTHER_FINDINGS = 3
# The probes cannot show a fault that has hit fewer of them.
LEAST_PROBES_HIT = 5
# A report may have any number of these, as the text folds them.
FOLDED_KINDS = {"link_congested", "host_lossy", "host_slow", "node_silent"}

# What a node of release 0.1.0 writes of a path.
RELEASED_PATH_FIELDS = set("""
    route via turn directed dscp destination sent lost large_sent large_lost outage_lost outages
    no_carrier corrupt lost_back duplicated reordered state since_ms rtt episodes""".split())


def links_of(finding):
    links = finding.get("links", []) + ([finding["link"]] if "link" in finding else [])
    return {frozenset(link) for link in links}


def is_drain(finding):
    if "action" in finding:
        return finding["action"] == "drain"
    # Release 0.1.0 has no actions.
    hardware = finding["kind"].startswith(("link", "switch_", "nic_", "ambiguous"))
    harmless = finding["level"] == "info" or finding["kind"] in ("link_congested", "link_slow")
    return hardware and not harmless


class Cause:
    """One entry of the simulator's truth."""

    def __init__(self, truth):
        self.what, self.node, self.hardware = truth["what"], truth["node"], truth["hardware"]
        self.loss, self.probes_hit = truth["loss"], truth["probes_hit"]
        self.kinds = (truth["kinds"] or "").split()
        self.links = {frozenset(link) for link in truth["links"]}

    def __str__(self):
        places = [self.node] if self.node else ["-".join(sorted(link)) for link in self.links]
        loss = [f"loss {self.loss:.2g}"] if self.loss else []
        return " ".join([self.what] + places + loss + [f"({self.probes_hit} probes hit)"])

    def has_link(self, link):
        if self.links:
            return link in self.links
        return any(port.split(":")[0] == self.node for port in link)

    def is_subject_of(self, finding):
        """Whether the finding is about this cause or a part of it."""
        if not self.node and not self.links:
            return finding["kind"] in self.kinds
        if links_of(finding):
            return all(self.has_link(link) for link in links_of(finding)) or (
                self.node is not None and finding.get("node") == self.node)
        return self.node is not None and finding.get("node") == self.node

    def is_candidate_of(self, finding):
        return any(self.has_link(frozenset(link)) for link in finding.get("candidates", []))

    def is_named_by(self, finding):
        right_kind = self.kinds == ["*"] or finding["kind"] in self.kinds
        whole = self.node is None or finding.get("node") == self.node
        return right_kind and whole and finding["level"] != "info"


def findings_by_cause(causes, findings):
    """Gives each finding to the cause that it is most exactly about, or to None."""
    owners = collections.defaultdict(list)
    for finding in findings:
        subjects = [cause for cause in causes if cause.is_subject_of(finding)]
        owner = min(subjects, key=lambda cause: cause.node is not None, default=None)
        owners[owner].append(finding)
    return owners


def describe(finding):
    return f"{finding['level']} {finding['kind']} [{finding.get('action')}]: {finding['message']}"


class Score:
    """The tallies of one run, or of all the runs of a scenario."""

    def __init__(self):
        self.counts = collections.Counter()
        self.most_others = 0
        self.complaints = []

    def add(self, other):
        self.counts.update(other.counts)
        self.most_others = max(self.most_others, other.most_others)
        self.complaints += other.complaints


def score_false_findings(score, causes, owners):
    """Counts drains of healthy hardware, and findings that no fault accounts for."""
    faults = [cause for cause in causes if cause.hardware]
    faulty_links = {link for fault in faults for link in fault.links}

    def is_innocent(finding):
        if links_of(finding) and links_of(finding) <= faulty_links:
            return False
        return not any(fault.is_candidate_of(finding) for fault in faults)

    innocent = [finding for cause, found in owners.items() if cause not in faults
                for finding in found if is_innocent(finding)]
    drains = [finding for finding in innocent if is_drain(finding)]
    others = [finding for finding in innocent if finding["kind"] not in FOLDED_KINDS]
    score.counts.update(reports=1, draining_reports=int(bool(drains)), drains=len(drains))
    score.most_others = max(score.most_others, len(others))
    score.complaints += ["false drain: " + describe(finding) for finding in drains]
    if len(others) > MOST_OTHER_FINDINGS:
        score.complaints += ["one of many: " + describe(each) for each in others
                             if each not in drains]


def is_admitted_unknown(cause, report):
    unknown = {frozenset(entry["link"]) for entry in report["unknown"]}
    kinds = {finding["kind"] for finding in report["findings"]}
    return cause.links <= unknown and "coverage_lost" in kinds


def score_cause(score, cause, criterion, reports, owners_by_round):
    """A cause is named if, in some round, exactly one finding is about it and that one is right."""
    if criterion in ("healthy", "named") and cause.probes_hit < LEAST_PROBES_HIT:
        score.counts.update(invisible=1)
        return
    score.counts.update(faults=1)
    for owners in owners_by_round:
        found = owners[cause]
        if len(found) == 1 and cause.is_named_by(found[0]):
            score.counts.update(named=1)
            if cause.loss and "loss_low" in found[0]:
                covered = found[0]["loss_low"] <= cause.loss <= found[0]["loss_high"]
                score.counts.update(intervals=1, covered=int(covered))
            return
    if criterion == "half-off" and is_admitted_unknown(cause, reports[-1]):
        score.counts.update(admitted=1)
        return
    vague = list(filter(cause.is_candidate_of, reports[-1]["findings"]))
    found = owners_by_round[-1][cause] + vague
    lines = [f"not named: {cause}"] + [describe(finding) for finding in found[:4]]
    score.complaints.append("\n      ".join(lines))


def as_released(path):
    """A copy of the snapshots without the fields that release 0.1.0 lacks."""
    copy = path.with_suffix(".released")
    with open(path) as lines, open(copy, "w") as out:
        for line in lines:
            snapshot = json.loads(line)
            snapshot["paths"] = [{key: each[key] for key in each if key in RELEASED_PATH_FIELDS}
                                 for each in snapshot["paths"]]
            print(json.dumps(snapshot), file=out)
    return copy


def make_report(options, scenario, folder, number):
    snapshots = folder / f"round-{number}.jsonl"
    command = [options.fabprobe, "report", "--json", "-t", folder / "topology.json",
               as_released(snapshots) if options.released_fields else snapshots]
    if "min_loss" in scenario:
        command += ["--min-loss", scenario["min_loss"]]
    result = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if result.returncode not in (0, 1):
        raise subprocess.CalledProcessError(result.returncode, command)
    return json.loads(result.stdout)


def folder_of(options, scenario, seed):
    return options.keep / f"{scenario['name']}-{options.size}-{seed}"


def simulate(options, scenarios, seed):
    """One process runs all that are missing, as they share their undisturbed hosts."""
    names = [each["name"] for each in sorted(scenarios, key=lambda each: -each["rounds"])
             if not (folder_of(options, each, seed) / "truth.json").exists()]
    if names:
        options.keep.mkdir(parents=True, exist_ok=True)
        subprocess.run([SIMULATOR, options.size, str(seed), options.keep, *names], check=True)


def score_run(options, scenario, seed):
    folder = folder_of(options, scenario, seed)
    causes = [Cause(truth) for truth in json.loads((folder / "truth.json").read_text())["causes"]]
    reports = [make_report(options, scenario, folder, number + 1)
               for number in range(scenario["rounds"])]
    owners_by_round = [findings_by_cause(causes, report["findings"]) for report in reports]
    score = Score()
    for owners in owners_by_round:
        score_false_findings(score, causes, owners)
    for cause in causes:
        if cause.kinds:
            score_cause(score, cause, scenario["criterion"], reports, owners_by_round)
    score.complaints = [f"seed {seed}: {complaint}" for complaint in score.complaints]
    return score


def passes(criterion, score):
    counts = score.counts
    if criterion == "half-off" and counts["named"] + counts["admitted"] < counts["faults"]:
        return False
    return (counts["named"] >= NAMED_SHARE[criterion] * counts["faults"]
            and counts["draining_reports"] <= DRAINING_REPORTS_SHARE * counts["reports"]
            and score.most_others <= MOST_OTHER_FINDINGS)


COLUMNS = """Columns: reports that drain healthy hardware; such findings; the most findings in one
report that no fault accounts for, apart from congested links, hosts and silent nodes; faults named
as one finding; faults that hit under five probes; and intervals of loss that hold the truth."""
ROW = "{:<20} {:>9} {:>7} {:>7} {:>11} {:>7} {:>10}  {}"


def print_row(name, score, verdict):
    counts = score.counts

    def ratio(part, whole):
        return f"{counts[part]}/{counts[whole]}" if counts[whole] else "-"

    print(ROW.format(name, ratio("draining_reports", "reports"), counts["drains"],
                     score.most_others, ratio("named", "faults"), counts["invisible"],
                     ratio("covered", "intervals"), verdict), flush=True)


def judge(options, scenarios):
    totals = collections.defaultdict(Score)
    all_pass = True
    seeds = range(options.seed, options.seed + options.seeds)
    print(f"size {options.size}, seeds {seeds[0]} to {seeds[-1]}")
    print(ROW.format(*"scenario draining drains others named unseen intervals verdict".split()))
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(lambda seed: simulate(options, scenarios, seed), seeds))
        runs = [[pool.submit(score_run, options, scenario, seed) for seed in seeds]
                for scenario in scenarios]
        for scenario, futures in zip(scenarios, runs):
            score = Score()
            for future in futures:
                score.add(future.result())
            passed = passes(scenario["criterion"], score)
            all_pass &= passed
            totals[scenario["criterion"]].add(score)
            print_row(scenario["name"], score, "ok" if passed else "MISSED")
            for complaint in score.complaints[:options.complaints]:
                print("    " + complaint)
    for criterion, score in totals.items():
        print_row("all " + criterion, score, "")
    return all_pass


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, epilog=COLUMNS)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="SCENARIO",
                        help="names or criteria, with wildcards (default: all)")
    parser.add_argument("--list", action="store_true", help="only list the scenarios")
    parser.add_argument("--size", default="small", choices=["tiny", "small", "medium", "full"],
                        help="32, 128, 512 or 2,048 links (default: small)")
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--seeds", type=int, default=1, help="how many")
    parser.add_argument("--keep", type=pathlib.Path, metavar="FOLDER",
                        help="keep the snapshots there, and use those that are there already")
    parser.add_argument("--released-fields", action="store_true",
                        help="leave out the fields of paths that release 0.1.0 does not write")
    parser.add_argument("--fabprobe", default=BUILD / "fabprobe", help="the command to judge")
    parser.add_argument("--complaints", type=int, default=0, metavar="N",
                        help="show up to N false findings and missed faults of each scenario")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def main():
    options = parse_options()
    listing = subprocess.run([SIMULATOR], stdout=subprocess.PIPE, check=True).stdout
    scenarios = [json.loads(line) for line in listing.splitlines()]

    def matches(scenario, pattern):
        return fnmatch.fnmatch(scenario["name"], pattern) or scenario["criterion"] == pattern

    for pattern in options.patterns:
        if not any(matches(scenario, pattern) for scenario in scenarios):
            sys.exit(f"no scenario matches {pattern}")
    scenarios = [each for each in scenarios
                 if any(matches(each, pattern) for pattern in options.patterns)]
    if options.list:
        for scenario in scenarios:
            print("{name:<20} {criterion:<11} {description}".format(**scenario))
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        options.keep = options.keep or pathlib.Path(scratch)
        return 0 if judge(options, scenarios) else 1


if __name__ == "__main__":
    sys.exit(main())
