// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/collect/nic.h"
#include "user/lib/output/table.h"

static const char *root;

static void print_text(const nics_t *nics)
{
	struct table table =
		TABLE("DEVICE", "INTERFACE", ">ECN MARKS", ">CNPS SENT", ">CNPS RECEIVED",
		      ">SEQUENCE", ">TIME-OUTS", ">PAUSES", ">NO BUFFER", ">ICRC");

	vec_for_each(nic, nics) {
		table_text(&table, nic->device);
		table_text(&table, nic->interface ? nic->interface : "-");
		for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++)
			table_text(&table, nic->totals[counter] == NIC_ABSENT ?
						   "-" :
						   format_count(nic->totals[counter]).text);
	}
	if (nics->count)
		table_print(&table);
	else
		say("There is no RDMA device; `rdma link` lists them, and --rdma-root looks elsewhere.");
}

static int run(const struct invocation *call)
{
	CLEANUP(arena_free) struct arena arena = {};
	AUTO_VEC_FREE nics_t nics = {};
	struct json json;

	if (root && access(root, R_OK))
		return fail_input("cannot read %s: %m", root);
	nics_read(root, &arena, &nics);
	if (!call->json) {
		print_text(&nics);
		return 0;
	}
	json = json_begin(stdout);
	json_list(&json, "nics");
	vec_for_each(nic, &nics) {
		json_object(&json, NULL);
		nic_write_fields(nic, &json);
		json_object_end(&json);
	}
	json_list_end(&json);
	json_end(&json);
	return 0;
}

static const struct option options[] = {
	RDMA_ROOT_OPTION(&root),
	{},
};

const struct command nics_command = {
	.name = "nics",
	.summary = "show the RDMA NICs' own counts of ECN marks, CNPs, sequence errors and pauses",
	.options = options,
	.examples = EXAMPLES("fabprobe nics"),
	.run = run,
};
