// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/status.h"

void status_free(struct status *status)
{
	vec_free(&status->ports);
	vec_free(&status->agents);
	snapshot_free(&status->diagnosis);
	arena_free(&status->arena);
}

const char *send_result_name(enum fp_send_result result)
{
	static const char *const names[FP_SEND_RESULTS] = {
		[FP_SEND_OK] = "sent",
		[FP_SEND_NO_GATEWAY] = "no_gateway",
		[FP_SEND_NO_DEVICE] = "no_device",
		[FP_SEND_NO_CARRIER] = "no_carrier",
		[FP_SEND_QUEUE_FULL] = "queue_full",
		[FP_SEND_TOO_BIG] = "too_big",
		[FP_SEND_NO_MEMORY] = "no_memory",
	};

	return names[result];
}

const char *status_clock_source(const struct status *status)
{
	vec_for_each(port, &status->ports)
		if (port->nic_clock)
			return "the NIC's on receipt where it can, else software, CLOCK_MONOTONIC";
	return "software, CLOCK_MONOTONIC";
}
