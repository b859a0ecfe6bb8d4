// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/lab_switch.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

#include "loader/instance/objects.h"
#include "loader/net/tc.h"

enum table {
	PORTS,
	NODES,
	SIDS,
	TAP,
	COPIES,
	TABLES
};

static const char *const table_names[TABLES] = { "fp_lab_ports", "fp_lab_nodes", "fp_lab_sids",
						 "fp_lab_tap", "fp_lab_copies" };

struct lab_switch {
	struct bpf_object *object; /* only while the lab is being built */
	int fds[TABLES];
	struct ring_buffer *copies;
};

int lab_switch_open(const char *folder, struct lab_switch **opened)
{
	CLEANUP(lab_switch_close) struct lab_switch *self = xcalloc(1, sizeof(*self));

	memset(self->fds, -1, sizeof(self->fds));
	for (enum table table = 0; table < TABLES; table++) {
		AUTO_FREE char *path = xasprintf("%s/%s", folder, table_names[table]);

		self->fds[table] = bpf_obj_get(path);
		if (self->fds[table] < 0)
			return fail_errno("cannot open %s", path);
	}
	*opened = TAKE(self, NULL);
	return 0;
}

int lab_switch_create(const char *folder, struct lab_switch **created)
{
	CLEANUP(object_close) struct bpf_object *object = NULL;
	int err = object_start(OBJECT_LAB_SWITCH, NULL, &object);

	for (enum table table = 0; table < TABLES && !err; table++) {
		AUTO_FREE char *path = xasprintf("%s/%s", folder, table_names[table]);

		if (bpf_obj_pin(bpf_object__find_map_fd_by_name(object, table_names[table]), path))
			err = fail_errno("cannot pin %s", path);
	}
	if (!err)
		err = lab_switch_open(folder, created);
	if (!err)
		(*created)->object = TAKE(object, NULL);
	return err;
}

void lab_switch_close(struct lab_switch **pointer)
{
	struct lab_switch *self = TAKE(*pointer, NULL);

	if (!self)
		return;
	if (self->copies)
		bpf_map_update_elem(self->fds[TAP], &(uint32_t){ 0 }, &(struct fp_lab_tap){},
				    BPF_ANY);
	ring_buffer__free(self->copies);
	for (enum table table = 0; table < TABLES; table++)
		close_fd(&self->fds[table]);
	object_close(&self->object);
	free(self);
}

static int store(struct lab_switch *self, enum table table, const void *key, const void *value)
{
	if (bpf_map_update_elem(self->fds[table], key, value, BPF_ANY))
		return fail_errno("cannot write to map %s", table_names[table]);
	return 0;
}

int lab_switch_add_port(struct lab_switch *self, uint32_t ifindex, const struct fp_lab_port *port,
			bool on_egress)
{
	uint32_t index = ifindex - FP_LAB_FIRST_IFINDEX;
	int err = store(self, PORTS, &index, port);

	if (!err)
		err = tc_attach(ifindex, TC_INGRESS, 1,
				object_program_fd(self->object, "fp_lab_ingress"));
	if (!err && on_egress)
		err = tc_attach(ifindex, TC_EGRESS, 1,
				object_program_fd(self->object, "fp_lab_egress"));
	return err;
}

int lab_switch_add_sid(struct lab_switch *self, uint32_t node, const union fp_addr *prefix,
		       uint32_t prefix_len, const struct fp_lab_sid *sid)
{
	struct fp_lab_sid_key key = { .prefix_bits = 32 + prefix_len, .node = node };

	memcpy(key.addr, prefix->bytes, sizeof(key.addr));
	return store(self, SIDS, &key, sid);
}

int lab_switch_port_fault(struct lab_switch *self, uint32_t ifindex,
			  const struct fp_lab_fault *fault)
{
	uint32_t index = ifindex - FP_LAB_FIRST_IFINDEX;
	struct fp_lab_port port;

	if (bpf_map_lookup_elem(self->fds[PORTS], &index, &port))
		return fail_errno("cannot read map %s", table_names[PORTS]);
	port.fault = *fault;
	return store(self, PORTS, &index, &port);
}

bool lab_switch_port_is_withdrawn(struct lab_switch *self, uint32_t ifindex)
{
	uint32_t index = ifindex - FP_LAB_FIRST_IFINDEX;
	struct fp_lab_port port;

	return !bpf_map_lookup_elem(self->fds[PORTS], &index, &port) && port.fault.withdrawn;
}

int lab_switch_node_fault(struct lab_switch *self, uint32_t node, const struct fp_lab_fault *fault)
{
	return store(self, NODES, &node, &(struct fp_lab_node){ *fault });
}

int lab_switch_tap(struct lab_switch *self, const struct fp_lab_tap *tap,
		   int (*each)(void *context, void *copy, size_t size), void *context)
{
	self->copies = ring_buffer__new(self->fds[COPIES], each, context, NULL);
	return self->copies ? store(self, TAP, &(uint32_t){ 0 }, tap) :
			      fail_errno("cannot read map %s", table_names[COPIES]);
}

void lab_switch_drain(struct lab_switch *self)
{
	if (self->copies)
		ring_buffer__consume(self->copies);
}
