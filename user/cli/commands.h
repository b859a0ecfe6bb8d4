/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Every command; each is defined in the file of its name. */
#pragma once

#include "user/cli/command.h"

extern const struct command accept_command, attach_command, demo_command, denylist_command,
	detach_command, doctor_command, export_command, nics_command, dump_command, flows_command,
	generate_command, import_command, lab_command, metrics_command, ping_command, plan_command,
	replay_command, report_command, snapshot_command, status_command, tail_command,
	trace_command;

extern const struct command drain_command, incidents_command, job_command, undrain_command;

extern const struct command discover_command, links_command, routes_command, top_command;

extern const struct command complete_command, manual_command;

extern const struct command lab_fault_command, lab_heal_command, lab_traffic_command,
	lab_up_command;
