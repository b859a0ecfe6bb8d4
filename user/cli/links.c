// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <limits.h>
#include <net/if.h>

#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/collect/link/port.h"
#include "user/lib/output/table.h"
#include "user/render/text/link.h"

static const char *root;

static int read_port(const char *name, const struct rdma_ports *rdma, struct arena *arena,
		     link_ends_t *ends)
{
	char host[HOST_NAME_MAX + 1] = "";
	struct fp_module module = {};
	struct link_end *end;
	struct link link;

	if (link_by_name(name, &link))
		return fail_input("there is no interface %s; `ip link` lists them", name);
	gethostname(host, sizeof(host) - 1);
	end = vec_push(ends, link_end_named(arena_printf(arena, "%s:%s", host, name), END_HOST));
	port_read_end(&link, rdma, arena, end);
	port_read_module(&link, &module);
	link_end_set_module(end, &module, arena);
	return 0;
}

/* Virtual interfaces have neither a module nor a count of bad frames. */
static void read_physical_ports(const struct rdma_ports *rdma, struct arena *arena,
				link_ends_t *ends)
{
	struct if_nameindex *all = if_nameindex();

	for (const struct if_nameindex *each = all; each && each->if_index; each++) {
		const struct link_end *end;

		if (read_port(each->if_name, rdma, arena, ends)) {
			error_clear();
			continue;
		}
		end = &ends->items[ends->count - 1];
		if (!end->serial && end->totals[LINK_fcs_errors] == TOTAL_UNKNOWN &&
		    end->totals[LINK_lost_codewords] == TOTAL_UNKNOWN)
			ends->count--;
	}
	if (all)
		if_freenameindex(all);
}

static int run(const struct invocation *call)
{
	CLEANUP(rdma_ports_free) struct rdma_ports rdma = {};
	AUTO_SNAPSHOT struct snapshot found = {};
	struct json json;

	if (root && access(root, R_OK))
		return fail_input("cannot read %s: %m", root);
	rdma_ports_list(root, &rdma);
	for (size_t i = 0; i < call->operand_count; i++) {
		int err = read_port(call->operands[i], &rdma, &found.arena, &found.link_ends);

		if (err)
			return err;
	}
	if (!call->operand_count)
		read_physical_ports(&rdma, &found.arena, &found.link_ends);
	if (geteuid())
		notice("without root, modules cannot be read");
	if (call->json) {
		json = json_begin(stdout);
		json_list(&json, "link_ends");
		vec_for_each(end, &found.link_ends) {
			json_object(&json, NULL);
			schema_write(&link_end_schema, end, &json);
			json_object_end(&json);
		}
		json_list_end(&json);
		json_end(&json);
	} else if (found.link_ends.count) {
		link_ends_print(&found.link_ends);
	} else {
		say("No interface has a module or counts bad frames; name one to see its settings.");
	}
	return 0;
}

static const struct option options[] = {
	RDMA_ROOT_OPTION(&root),
	{},
};

const struct command links_command = {
	.name = "links",
	.summary = "show this node's FEC, error and pause counters, and its modules' lanes",
	.operands = "[INTERFACE]...",
	.max_operands = ANY_NUMBER,
	.options = options,
	.examples = EXAMPLES("fabprobe links", "fabprobe links eth1 --json"),
	.run = run,
};
