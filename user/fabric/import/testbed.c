// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* sonic-mgmt's virtual testbeds: a device under test, and the SONiC machines round it. */
#include "user/fabric/import/readers.h"

/* The testbed counts ports from 0. */
static struct cable_end end_at(const char *node, const char *index)
{
	return (struct cable_end){
		.node = node,
		.port = index,
		.position = index ? strtoul(index, NULL, 10) % 65536 + 1 : 0,
	};
}

/* Links name a machine by its offset. */
static const char *machine_at(const struct doc *machines, const char *offset)
{
	doc_for_each(machine, machines)
		if (offset && doc_text(machine, "vm_offset") &&
		    !strcmp(doc_text(machine, "vm_offset"), offset))
			return machine->key;
	return NULL;
}

static int add_switch(struct survey *survey, const char *name, const struct doc *doc)
{
	return survey_fact(survey, (struct fact){ .kind = FACT_SWITCH,
						  .node = name,
						  .text = "sonic",
						  .origin = origin_of(doc) });
}

/* A machine's `vlans` are the device's ports that its own ports lead to, in order. */
static int read_machine(struct survey *survey, const char *device, const struct doc *machine)
{
	struct cable cable = { .ends[1] = { .node = machine->key, .port = "port" } };
	int err = add_switch(survey, machine->key, machine);

	doc_for_each(vlan, doc_find(machine, "vlans")) {
		cable.ends[0] = end_at(device, vlan->text);
		cable.ends[1].position++;
		cable.origin = origin_of(vlan);
		err = err ? err : survey_cable(survey, cable);
	}
	return err;
}

static int read_link(struct survey *survey, const struct doc *machines, const struct doc *link)
{
	struct cable cable = { .origin = origin_of(link) };

	cable.ends[0] = end_at(machine_at(machines, doc_text(link, "start_vm_offset")),
			       doc_text(link, "start_vm_port_idx"));
	cable.ends[1] = end_at(machine_at(machines, doc_text(link, "end_vm_offset")),
			       doc_text(link, "end_vm_port_idx"));
	return survey_cable(survey, cable);
}

int read_testbed(struct survey *survey, const struct source *source)
{
	const struct doc *topology = doc_find(source->top, "topology");
	const struct doc *machines = doc_find(topology, "VMs");
	const char *profile = doc_text(source->top, "init_cfg_profile");
	const char *device = profile && strrchr(profile, '_') ? strrchr(profile, '_') + 1 : "dut";
	int err = add_switch(survey, device, machines);

	doc_for_each(machine, machines)
		err = err ? err : read_machine(survey, device, machine);
	doc_for_each(link, doc_find(topology, "VM_LINKs"))
		err = err ? err : read_link(survey, machines, link);
	doc_for_each(link, doc_find(topology, "OVS_LINKs"))
		err = err ? err : read_link(survey, machines, link);
	return err;
}
