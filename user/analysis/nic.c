// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/nic.h"

/* Congestion control marks a few packets and sends a few CNPs even on a quiet fabric. */
#define LEAST_PER_SECOND 100

double nic_rate(const struct nic *nic, enum nic_counter counter)
{
	return nic->recent_ms ? 1e3 * (double)nic->recent[counter] / (double)nic->recent_ms : 0;
}

static double victim_rate(const struct nic *nic)
{
	return MAX(nic_rate(nic, NIC_ecn_marks), nic_rate(nic, NIC_cnps_sent));
}

static double retransmit_rate(const struct nic *nic)
{
	return nic_rate(nic, NIC_timeouts) + nic_rate(nic, NIC_sequence_errors);
}

bool nic_has_role(const struct nic *nic)
{
	return MAX(victim_rate(nic), nic_rate(nic, NIC_cnps_received)) >= LEAST_PER_SECOND ||
	       retransmit_rate(nic) > 0;
}

void nic_roles_add(struct nic_roles *roles, const struct nic *nic)
{
	if (victim_rate(nic) >= LEAST_PER_SECOND)
		vec_push(&roles->victims, *nic);
	if (nic_rate(nic, NIC_cnps_received) >= LEAST_PER_SECOND)
		vec_push(&roles->contributors, *nic);
	if (retransmit_rate(nic) > 0)
		vec_push(&roles->retransmitting, *nic);
}

static int by_victim_rate(const void *a, const void *b)
{
	return COMPARE(victim_rate(b), victim_rate(a));
}

static int by_cnps_received(const void *a, const void *b)
{
	return COMPARE(nic_rate(b, NIC_cnps_received), nic_rate(a, NIC_cnps_received));
}

static int by_retransmit_rate(const void *a, const void *b)
{
	return COMPARE(retransmit_rate(b), retransmit_rate(a));
}

void nic_roles_sort(struct nic_roles *roles)
{
	vec_sort(&roles->victims, by_victim_rate);
	vec_sort(&roles->contributors, by_cnps_received);
	vec_sort(&roles->retransmitting, by_retransmit_rate);
}

void nic_roles_free(struct nic_roles *roles)
{
	vec_free(&roles->victims);
	vec_free(&roles->contributors);
	vec_free(&roles->retransmitting);
}
