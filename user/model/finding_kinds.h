/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Every kind of finding, of `report`, `routes` and `doctor`. A test holds the manual to this list.
 *
 * X(name, subject, action, effects, next step). The action and the next step are defaults, which
 * the producer of a finding overrides where its evidence says more. The effects are DENIES,
 * REJECTS and FOLDS: `denies_paths`, `fails_acceptance` and `folds` in struct kind_info.
 */
#pragma once

#define NEXT_STEP_LOCALISE "pin its links with uAs, to learn which it is"
#define NEXT_STEP_REPAIR_LINK "drain the link; reseat or replace its cable and optics"
#define NEXT_STEP_ROUTER_LOGS "read both routers' logs; --report shows link findings of that time"
#define NEXT_STEP_CORRUPTION "drain it at once: its damage passes the Ethernet checksum"

/* clang-format off */
#define PROBE_FINDING_KINDS(X) \
	X(link_down, LINK, DRAIN, DENIES | REJECTS, NEXT_STEP_REPAIR_LINK) \
	X(link_flapping, LINK, DRAIN, DENIES | REJECTS, NEXT_STEP_REPAIR_LINK) \
	X(link_lossy, LINK, DRAIN, DENIES | REJECTS, \
	  "drain the link; clean and reseat its optics") \
	X(link_corrupting, LINK, DRAIN, DENIES | REJECTS, NEXT_STEP_CORRUPTION) \
	X(link_congested, LINK, NONE, REJECTS | FOLDS, \
	  "leave the link alone; look at the senders of the incast or collision there") \
	X(link_slow, LINK, INVESTIGATE, 0, \
	  "look for a standing queue or PFC pauses on it, and check its negotiated speed") \
	X(link_duplicating, LINK, INVESTIGATE, REJECTS, \
	  "look for a mirror session or a loop at its ends") \
	X(link_reordering, LINK, INVESTIGATE, REJECTS, \
	  "look for per-packet balancing or a retimer on it") \
	X(switch_not_forwarding, SWITCH, DRAIN, DENIES | REJECTS, \
	  "drain the switch, then reboot it") \
	X(switch_lossy, SWITCH, DRAIN, DENIES | REJECTS, \
	  "drain the switch and read its drop counters; reboot it if they show nothing") \
	X(switch_corrupting, SWITCH, DRAIN, DENIES | REJECTS, NEXT_STEP_CORRUPTION) \
	X(switch_black_hole, SWITCH, DRAIN, DENIES | REJECTS, \
	  "drain the switch, then reboot it: an entry of its tables or a path inside it is bad") \
	X(link_bypassed, LINK, INVESTIGATE, DENIES | REJECTS, \
	  "check the link and its routing session; if it is out on purpose, mark it drained") \
	X(switch_bypassed, SWITCH, INVESTIGATE, REJECTS, \
	  "check the switch and its routing sessions; if it is out on purpose, mark it drained") \
	X(switch_slow, SWITCH, INVESTIGATE, 0, \
	  "check that it forwards uSIDs in hardware, and look at its queues") \
	X(switch_duplicating, SWITCH, INVESTIGATE, REJECTS, \
	  "look for a mirror session on it; else drain and reboot it") \
	X(switch_reordering, SWITCH, INVESTIGATE, REJECTS, \
	  "check that it forwards in hardware, and how it balances") \
	X(host_lossy, HOST, INVESTIGATE, REJECTS | FOLDS, \
	  "leave its optics alone; read its receive drops with `ethtool -S`, and look at its load") \
	X(host_slow, HOST, INVESTIGATE, FOLDS, \
	  "leave its links alone; look at its CPUs' sleep states and its interrupt coalescing") \
	X(tier_lossy, FABRIC, INVESTIGATE, REJECTS, \
	  "drain no link; look at what they share: load, PFC and ECN settings, FEC mode, firmware") \
	X(tier_slow, FABRIC, INVESTIGATE, 0, \
	  "drain no link; look for standing queues, and at the ECN thresholds") \
	X(path_down, PATH, INVESTIGATE, DENIES | REJECTS, NEXT_STEP_LOCALISE) \
	X(path_lossy, PATH, INVESTIGATE, DENIES | REJECTS, NEXT_STEP_LOCALISE) \
	X(path_corrupting, PATH, INVESTIGATE, DENIES | REJECTS, NEXT_STEP_LOCALISE) \
	X(path_slow, PATH, INVESTIGATE, 0, NEXT_STEP_LOCALISE) \
	X(path_duplicating, PATH, INVESTIGATE, REJECTS, NEXT_STEP_LOCALISE) \
	X(path_reordering, PATH, INVESTIGATE, REJECTS, NEXT_STEP_LOCALISE) \
	X(mtu_black_hole, PART, CONFIGURE, DENIES | REJECTS, \
	  "raise its MTU to that of the hosts") \
	X(queue_stuck, PART, INVESTIGATE, DENIES | REJECTS, \
	  "look for a PFC pause storm in that priority, and check the class's queue and ACLs") \
	X(never_answered, PART, CONFIGURE, REJECTS, \
	  "check the cabling against the topology, and the SIDs and routes at both ends") \
	X(ambiguous, LINKS, INVESTIGATE, DENIES | REJECTS, \
	  "add the snapshots of other nodes, or read these links' error counters") \
	X(links_failing_together, LINKS, DRAIN, DENIES | REJECTS, \
	  "drain them; reseat the optic, breakout cable or line card that they share") \
	X(nic_failing, LINKS, DRAIN, DENIES | REJECTS, \
	  "drain the node; reseat the NIC's optic, then the NIC")

#define FLEET_FINDING_KINDS(X) \
	X(miscabled, LINK, CONFIGURE, REJECTS, \
	  "move the cable, or correct the topology and attach again") \
	X(name_clash, PART, CONFIGURE, REJECTS, \
	  "give each switch one name, here and on the switch, and check its cables") \
	X(probing_stalled, HOST, INVESTIGATE, 0, "run `fabprobe doctor` on the node") \
	X(evidence_incomplete, HOST, INVESTIGATE, 0, \
	  "gather the evidence again: what is missing may hide a fault") \
	X(coverage_lost, FABRIC, INVESTIGATE, 0, \
	  "bring the silent nodes back, or plan again with those that stay off marked drained") \
	X(node_silent, HOST, INVESTIGATE, FOLDS, \
	  "check that it is up, that its clock is right, and `fabprobe status` on it")

#define COUNTER_FINDING_KINDS(X) \
	X(link_marginal, LINK, DRAIN, REJECTS, "drain the link; clean and reseat its optics") \
	X(pause_storm, PORT, INVESTIGATE, REJECTS, \
	  "leave the victims alone; find out why the root does not take what it is sent") \
	X(pause_deadlock, PORT, INVESTIGATE, REJECTS, \
	  "flap one link of the cycle, look for the detour that made it, and turn on the PFC watchdog") \
	X(config_drift, HOST, CONFIGURE, FOLDS, "give the port the settings of its peers")

#define INFINIBAND_FINDING_KINDS(X) \
	X(ib_port_init, PORT, INVESTIGATE, REJECTS, \
	  "check that a subnet manager runs on the fabric that it is cabled to, and read its log") \
	X(ib_port_down, PORT, INVESTIGATE, REJECTS, \
	  "check its cable and its adapter with ibstat") \
	X(ib_no_master, PORT, INVESTIGATE, REJECTS, \
	  "unless a standby is taking over, start a manager: new connections fail without one") \
	X(ib_wrong_fabric, PORT, CONFIGURE, REJECTS, \
	  "move its cable, or correct the node's --ib-fabric") \
	X(ib_no_standby, FABRIC, CONFIGURE, REJECTS, \
	  "start a second manager, on another machine and with a lower priority") \
	X(ib_failover, FABRIC, INVESTIGATE, REJECTS, \
	  "find out why the old master stopped; jobs may have stalled during the change") \
	X(ib_master_disagreement, FABRIC, INVESTIGATE, REJECTS, \
	  "unless a failover was under way, the fabric is cut in two or its managers' keys differ") \
	X(ib_shared_prefix, FABRIC, CONFIGURE, REJECTS, \
	  "give each its own subnet_prefix: libraries take ports of one prefix to reach each other") \
	X(ib_fabric_split, FABRIC, CONFIGURE, REJECTS, \
	  "join the two fabrics, or give their nodes different names with --ib-fabric") \
	X(ib_fabrics_joined, FABRIC, CONFIGURE, REJECTS, \
	  "look for a cable between the two fabrics, or correct the nodes' --ib-fabric") \
	X(ib_unverified, FABRIC, NONE, 0, "`fabprobe doctor` on that node says why")

#define BGP_FINDING_KINDS(X) \
	X(session_reset, SWITCH, INVESTIGATE, 0, NEXT_STEP_ROUTER_LOGS) \
	X(session_down, SWITCH, INVESTIGATE, 0, NEXT_STEP_ROUTER_LOGS) \
	X(address_moved, SWITCH, CONFIGURE, 0, \
	  "if that was not meant, check the host's cabling and its address; else update the topology")

#define DOCTOR_FINDING_KINDS(X) \
	X(not_attached, HOST, CONFIGURE, 0, "run `fabprobe attach`") \
	X(unreadable, HOST, INVESTIGATE, 0, "run `fabprobe attach` again") \
	X(xdp_mode, PORT, CONFIGURE, 0, \
	  "for native XDP, clear what is in its way, then detach and attach again") \
	X(other_programs, PORT, CONFIGURE, 0, \
	  "load it through libxdp so that both share the hook; on tc we see only what it passes") \
	X(port_down, PORT, INVESTIGATE, 0, "bring it up, or reseat its cable and optics") \
	X(mtu, PORT, CONFIGURE, 0, "give all the fabric's ports one MTU") \
	X(offload, PORT, CONFIGURE, 0, "turn off LRO and hardware GRO with `ethtool -K`") \
	X(orphaned, HOST, CONFIGURE, 0, "run `fabprobe attach`, or `fabprobe detach --force`") \
	X(no_reseeding, HOST, CONFIGURE, 0, \
	  "tell the network manager to leave fabp* alone, and run `fabprobe attach` again") \
	X(port_not_attached, PORT, CONFIGURE, 0, "attach again with this topology") \
	X(undeclared_port, PORT, CONFIGURE, 0, "add its link to the topology, or take it down") \
	X(port_missing, PORT, CONFIGURE, 0, \
	  "name a host's ports in the topology as `ip link` does") \
	X(roce_bypasses_xdp, HOST, CONFIGURE, 0, \
	  "for flows and incasts, send this node the switches' sFlow (--sflow) or a mirror (--mirror); without them, reports use the NICs' counters") \
	X(rdma_port_down, PORT, INVESTIGATE, 0, \
	  "read the kernel's log for the NIC's firmware, and reload its RDMA driver") \
	X(gid_missing, PORT, CONFIGURE, 0, \
	  "add the address again; if that makes no GID, turn RoCE on and see that the table has room") \
	X(rdma_mtu, PORT, CONFIGURE, 0, "raise the MTU to 4200 or more, here and on the switches") \
	X(pcie_degraded, PORT, INVESTIGATE, 0, \
	  "check that the slot can do more, and then reseat the NIC") \
	X(sflow_falls_short, HOST, CONFIGURE, 0, \
	  "the manual's page on sFlow has each vendor's commands") \
	X(sflow_unanswered, HOST, CONFIGURE, 0, "attach with --sflow-consume") \
	X(no_privilege, HOST, CONFIGURE, 0, \
	  "run as root, or with CAP_SYS_ADMIN, CAP_NET_ADMIN and CAP_NET_RAW") \
	X(no_bpffs, HOST, CONFIGURE, 0, \
	  "mount one: `mount -t bpf bpf /sys/fs/bpf`; `ip netns exec` hides it, so use `nsenter --net`") \
	X(kernel, HOST, CONFIGURE, 0, \
	  "boot Linux 6.1 or later with BTF, veth, tbf, clsact and cls_bpf") \
	X(over_budget, HOST, CONFIGURE, 0, "raise --budget or --interval") \
	X(pacer_unpinned, HOST, CONFIGURE, 0, \
	  "keep it on a housekeeping core with `attach --cpu`") \
	X(one_name_two_fabrics, HOST, CONFIGURE, 0, \
	  "give each plane a block of its own, or add the links that join them") \
	X(two_names_one_fabric, HOST, CONFIGURE, 0, \
	  "look for a link between two planes, or a switch with the wrong locator") \
	X(no_plan, HOST, CONFIGURE, 0, "`fabprobe import` lists all that is missing") \
	X(vrf, PORT, CONFIGURE, 0, \
	  "if its probes never return, leak the block of SIDs into that VRF") \
	X(trust_mode, PORT, CONFIGURE, 0, \
	  "map RoCE's DSCP to its priority, as with `dcb app add dev IF dscp-prio 26:3`") \
	X(pfc_mismatch, PORT, CONFIGURE, 0, \
	  "turn PFC on for that priority with `dcb pfc`, or correct the APP table") \
	X(pfc_off, PORT, NONE, 0, "none, if the fabric is meant to be lossy") \
	X(priority_mismatch, PORT, CONFIGURE, 0, "attach again, without --priority") \
	X(no_dscp, HOST, CONFIGURE, 0, "set `dscp` to the class that RoCE uses") \
	X(other_name, PORT, CONFIGURE, 0, "use the switch's own name in the topology")

#define FINDING_KINDS(X) \
	PROBE_FINDING_KINDS(X) \
	FLEET_FINDING_KINDS(X) \
	COUNTER_FINDING_KINDS(X) \
	INFINIBAND_FINDING_KINDS(X) \
	BGP_FINDING_KINDS(X) \
	DOCTOR_FINDING_KINDS(X)
/* clang-format on */
