// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/nic.h"

#include "user/lib/output/table.h"

#define NICS_SHOWN 10

static void add_rows(struct table *table, const char *role, const nics_t *nics)
{
	for (const struct nic *nic = nics->items;
	     nic && nic < nics->items + MIN(nics->count, NICS_SHOWN); nic++) {
		table_text(table, role);
		table_printf(table, "%s %s", nic->node, nic->device);
		/* The counters after these are not about congestion. */
		for (enum nic_counter counter = 0; counter <= NIC_pauses; counter++)
			table_text(table,
				   nic->totals[counter] == NIC_ABSENT ?
					   "-" :
					   format_count((uint64_t)MIN(nic_rate(nic, counter), 1e18))
						   .text);
	}
}

static struct short_text recent_text(const struct nic *nic, enum nic_counter counter)
{
	if (nic->totals[counter] == NIC_ABSENT)
		return (struct short_text){ "-" };
	return format_count(nic->recent[counter]);
}

void nic_retransmits_print(const nics_t *nics)
{
	struct table table = TABLE("RETRANSMITTING NIC", ">TIME-OUTS", ">SEQUENCE ERRORS", ">IN");

	if (!nics->count)
		return;
	for (const struct nic *nic = nics->items; nic < nics->items + MIN(nics->count, NICS_SHOWN);
	     nic++) {
		table_printf(&table, "%s %s", nic->node, nic->device);
		table_text(&table, recent_text(nic, NIC_timeouts).text);
		table_text(&table, recent_text(nic, NIC_sequence_errors).text);
		table_text(&table, format_duration(nic->recent_ms * FP_NS_PER_MS).text);
	}
	table_print(&table);
	if (nics->count > NICS_SHOWN)
		say("And %s more; --json lists them all.",
		    format_count(nics->count - NICS_SHOWN).text);
	say_blank();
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
