// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/act/denial.h"

#include <string.h>

/*
 * Of the bad choices, a part that has recovered is the best, and one in maintenance next to dead.
 */
#define HELD_HARM 1e-9
#define DRAINED_HARM 0.99

static void deny(struct denial *denial, double harm, const char *reason)
{
	if (harm > denial->harm)
		*denial = (struct denial){ harm, reason };
}

/* `name` is a port, which stands for its link, or a switch. */
static struct denial *denial_named(const struct denials *denials, const char *name)
{
	const struct topology *topology = denials->topology;
	uint32_t port = topology_find_port(topology, name),
		 node = topology_find_node(topology, name);

	if (port != NONE && port_link(topology, port))
		return &denials->links[topology->ports.items[port].link];
	return node == NONE ? NULL : &denials->nodes[node];
}

static void deny_blamed(struct denials *denials, const char *name, const struct finding *finding,
			struct state_file *state_file, uint64_t time_ms)
{
	struct denial *denial = denial_named(denials, name);
	const struct state_entry *known = state_file ? state_file_get(state_file, name) : NULL;

	if (!denial) {
		denials_warn(denials,
			     "%s is faulty, but is not in the topology, so nothing avoids it",
			     name);
		return;
	}
	deny(denial, finding->harm, kind_name(finding->kind));
	if (state_file && (!known || known->time_ms < time_ms))
		state_file_put(state_file, name, time_ms, finding->harm);
}

/* A candidate is a link, a switch named twice, or two switches and whatever joins them. */
static void deny_candidate(struct denials *denials, const struct link_name *candidate,
			   const struct finding *finding, struct state_file *state_file,
			   uint64_t time_ms)
{
	const struct topology *topology = denials->topology;
	uint32_t node = topology_find_node(topology, candidate->ends[0]),
		 far = topology_find_node(topology, candidate->ends[1]);

	if (node == NONE || node == far) {
		deny_blamed(denials, candidate->ends[0], finding, state_file, time_ms);
		return;
	}
	for_each_cabled_port(port, topology, node)
		if (port_peer_node(topology, port) == far)
			deny_blamed(denials, port_name(topology, port), finding, state_file,
				    time_ms);
}

static void deny_findings(struct denials *denials, const struct report *report,
			  struct state_file *state_file)
{
	vec_for_each(finding, &report->findings) {
		if (!finding_kinds[finding->kind].denies_paths || !finding->harm)
			continue;
		for (size_t i = 0; i < finding->link_count; i++)
			deny_candidate(denials, &finding->links[i], finding, state_file,
				       report->time_ms);
		if (!finding->link_count && finding->unlocated)
			denials_warn(denials, "no part can be denied for this: %s",
				     finding->message);
		else if (!finding->link_count)
			deny_blamed(denials, finding->node ? finding->node : finding->link.ends[0],
				    finding, state_file, report->time_ms);
	}
}

/* A part that no probe got through has not been seen clean, so its time starts again. */
static void hold_unseen(struct denials *denials, const struct report *report,
			struct state_file *state_file)
{
	const struct topology *topology = denials->topology;
	AUTO_FREE bool *unseen = xcalloc(topology->links.count, sizeof(*unseen));

	vec_for_each(unknown, &report->unknown) {
		uint32_t port = topology_find_port(topology, unknown->link.ends[0]);

		if (port != NONE && port_link(topology, port) && !unknown->unprobed)
			unseen[topology->ports.items[port].link] = true;
	}
	for (uint32_t id = 0; id < state_file->entries.count; id++) {
		uint32_t port = topology_find_port(topology, names_text(&state_file->keys, id));
		struct state_entry *entry = &state_file->entries.items[id];

		if (port != NONE && port_link(topology, port) &&
		    unseen[topology->ports.items[port].link])
			entry->time_ms = MAX(entry->time_ms, report->time_ms);
	}
}

static void deny_held(struct denials *denials, struct state_file *state_file)
{
	for (uint32_t id = 0; id < state_file->entries.count; id++) {
		struct denial *denial = denial_named(denials, names_text(&state_file->keys, id));

		if (denial && !denial->harm && !state_file->entries.items[id].removed)
			deny(denial, HELD_HARM, "held");
	}
}

static void deny_drained(struct denials *denials)
{
	const struct topology *topology = denials->topology;

	for (size_t link = 0; link < topology->links.count; link++)
		if (topology->links.items[link].drained)
			deny(&denials->links[link], DRAINED_HARM, "drained");
	for (size_t node = 0; node < topology->nodes.count; node++)
		if (topology->nodes.items[node].drained &&
		    topology->nodes.items[node].role != ROLE_HOST)
			deny(&denials->nodes[node], DRAINED_HARM, "drained");
}

struct denial denial_beyond(const struct denials *denials, uint32_t port)
{
	struct denial link = denials->links[denials->topology->ports.items[port].link];
	struct denial node = denials->nodes[port_peer_node(denials->topology, port)];

	return node.harm >= link.harm ? node : link;
}

/* NONE if the leaf has none. */
static uint32_t best_uplink(const struct denials *denials, uint32_t leaf)
{
	uint32_t best = NONE;

	for_each_cabled_port(port, denials->topology, leaf) {
		if (port_is_host(denials->topology, port_peer(denials->topology, port)))
			continue;
		if (!denial_beyond(denials, port).harm)
			return port;
		if (best == NONE ||
		    denial_beyond(denials, port).harm < denial_beyond(denials, best).harm)
			best = port;
	}
	return best;
}

struct denial denial_of_plane(const struct denials *denials, uint32_t host_port)
{
	uint32_t uplink = best_uplink(denials, port_peer_node(denials->topology, host_port));
	struct denial own = denial_beyond(denials, host_port);

	return uplink != NONE && denial_beyond(denials, uplink).harm > own.harm ?
		       denial_beyond(denials, uplink) :
		       own;
}

static void spare_beyond(struct denials *denials, uint32_t port, const char *host)
{
	const struct topology *topology = denials->topology;
	struct denial link =
		TAKE(denials->links[topology->ports.items[port].link], (struct denial){});
	struct denial node =
		TAKE(denials->nodes[port_peer_node(topology, port)], (struct denial){});

	if (link.harm)
		denials_warn(denials,
			     "%s - %s (%s) is not denied: it is on the last working path of %s",
			     port_name(topology, port),
			     port_name(topology, port_peer(topology, port)), link.reason, host);
	if (node.harm)
		denials_warn(denials, "%s (%s) is not denied: it is on the last working path of %s",
			     node_name(topology, port_peer_node(topology, port)), node.reason,
			     host);
}

/* A bad path is better than none. */
static void spare_last_path(struct denials *denials, uint32_t host)
{
	const char *name = node_name(denials->topology, host);
	uint32_t best = NONE, uplink;
	double least = 2;

	for_each_cabled_port(port, denials->topology, host) {
		double harm = denial_of_plane(denials, port).harm;

		if (!harm)
			return;
		if (harm < least)
			best = port;
		least = MIN(least, harm);
	}
	if (least == 1)
		denials_warn(denials,
			     "%s has no working path left: every one of its ports is denied", name);
	if (least >= 1)
		return;
	spare_beyond(denials, best, name);
	uplink = best_uplink(denials, port_peer_node(denials->topology, best));
	if (uplink != NONE)
		spare_beyond(denials, uplink, name);
}

void denials_make(const struct topology *topology, const struct report *report,
		  struct state_file *state_file, uint64_t hold_ms, struct denials *denials)
{
	*denials =
		(struct denials){ topology, xcalloc(topology->links.count, sizeof(struct denial)),
				  xcalloc(topology->nodes.count, sizeof(struct denial)) };
	deny_drained(denials);
	deny_findings(denials, report, state_file);
	if (state_file) {
		hold_unseen(denials, report, state_file);
		state_file_expire_before(state_file,
					 report->time_ms - MIN(report->time_ms, hold_ms));
		deny_held(denials, state_file);
	}
	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (topology->nodes.items[node].role == ROLE_HOST &&
		    !topology->nodes.items[node].drained)
			spare_last_path(denials, node);
}

void denials_free(struct denials *denials)
{
	free(denials->links);
	free(denials->nodes);
	vec_free(&denials->warnings);
	arena_free(&denials->arena);
}
