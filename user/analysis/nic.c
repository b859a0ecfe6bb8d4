// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/nic.h"

#include "user/lib/output/table.h"

/* Congestion control sends a few at any time. */
#define LEAST_PER_SECOND 100
#define NICS_SHOWN 10

static double rate_of(const struct nic *nic, enum nic_counter counter)
{
	return nic->recent_ms ? 1e3 * (double)nic->recent[counter] / (double)nic->recent_ms : 0;
}

static double suffering(const struct nic *nic)
{
	return MAX(rate_of(nic, NIC_ecn_marks), rate_of(nic, NIC_cnps_sent));
}

bool nic_is_congested(const struct nic *nic)
{
	return MAX(suffering(nic), rate_of(nic, NIC_cnps_received)) >= LEAST_PER_SECOND;
}

void nic_roles_add(struct nic_roles *roles, const struct nic *nic)
{
	if (suffering(nic) >= LEAST_PER_SECOND)
		vec_push(&roles->victims, *nic);
	if (rate_of(nic, NIC_cnps_received) >= LEAST_PER_SECOND)
		vec_push(&roles->contributors, *nic);
}

static int by_suffering(const void *a, const void *b)
{
	return COMPARE(suffering(b), suffering(a));
}

static int by_blame(const void *a, const void *b)
{
	return COMPARE(rate_of(b, NIC_cnps_received), rate_of(a, NIC_cnps_received));
}

void nic_roles_sort(struct nic_roles *roles)
{
	vec_sort(&roles->victims, by_suffering);
	vec_sort(&roles->contributors, by_blame);
}

void nic_roles_free(struct nic_roles *roles)
{
	vec_free(&roles->victims);
	vec_free(&roles->contributors);
}

void nic_roles_write(const struct nic_roles *roles, struct json *json)
{
	for (int blamed = 0; blamed < 2; blamed++) {
		json_list(json, blamed ? "contributors" : "victims");
		vec_for_each(nic, blamed ? &roles->contributors : &roles->victims) {
			json_object(json, NULL);
			nic_write_fields(nic, json);
			json_object_end(json);
		}
		json_list_end(json);
	}
}

static void add_rows(struct table *table, const char *role, const nics_t *nics)
{
	for (const struct nic *nic = nics->items;
	     nic && nic < nics->items + MIN(nics->count, NICS_SHOWN); nic++) {
		table_text(table, role);
		table_printf(table, "%s %s", nic->node, nic->device);
		for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++)
			table_text(table,
				   nic->totals[counter] == NIC_ABSENT ?
					   "-" :
					   format_count((uint64_t)MIN(rate_of(nic, counter), 1e18))
						   .text);
	}
}

bool nic_roles_print(const struct nic_roles *roles)
{
	struct table table = TABLE("CONGESTION", "NIC", ">ECN/S", ">CNPS OUT/S", ">CNPS IN/S",
				   ">SEQUENCE/S", ">TIME-OUTS/S", ">PAUSES/S");

	add_rows(&table, "victim", &roles->victims);
	add_rows(&table, "contributor", &roles->contributors);
	if (!table.cells.count)
		return false;
	table_print(&table);
	say("By the NICs' counters: %zu victim%s and %zu contributor%s. They do not say who sent to whom.",
	    roles->victims.count, plural(roles->victims.count), roles->contributors.count,
	    plural(roles->contributors.count));
	return true;
}
