// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/reflector_table.h"

#include <string.h>

static void add_known(struct fp_known *table, const union fp_addr *addr, uint64_t role)
{
	struct fp_known *known = &table[fp_known_slot(addr) % FP_KNOWN_SLOTS];

	while (known->roles && memcmp(&known->addr, addr, sizeof(*addr)) != 0)
		known = &table[(known - table + 1) % FP_KNOWN_SLOTS];
	known->addr = *addr;
	known->roles |= role;
}

int reflector_table_check(const struct reflection *reflection)
{
	if (reflection->own_count + reflection->sender_count > FP_KNOWN_MAX)
		return fail_input(
			"this host has %zu addresses and %zu peers; the reflector's limit is %d in all",
			reflection->own_count, reflection->sender_count, FP_KNOWN_MAX);
	return 0;
}

/* The reflector keeps running, so an entry that does not change must never be cleared. */
void reflector_table_write(struct fp_reflector *reflector, const struct reflection *reflection)
{
	AUTO_FREE struct fp_known *table = xcalloc(FP_KNOWN_SLOTS, sizeof(*table));
	uint64_t limit = DIV_ROUND_UP(reflection->rate << FP_REFLECT_WINDOW_SHIFT, FP_NS_PER_S);

	for (size_t i = 0; i < reflection->own_count; i++)
		add_known(table, &reflection->own[i], FP_KNOWN_OWN);
	for (size_t i = 0; i < reflection->sender_count; i++)
		add_known(table, &reflection->senders[i], FP_KNOWN_SENDER);
	memcpy(reflector->known, table, sizeof(reflector->known));
	memcpy(reflector->senders, reflection->prefixes,
	       reflection->prefix_count * sizeof(struct fp_prefix));
	memcpy(reflector->blocks, reflection->blocks,
	       reflection->block_count * sizeof(struct fp_prefix));
	reflector->prefix_count = reflection->prefix_count;
	reflector->block_count = reflection->block_count;
	reflector->stateless = reflection->stateless;
	reflector->limited_ns = 0;
	reflector->window_limit = reflection_is_on(reflection) ? limit : 0;
}

struct fp_prefix prefix_of(const union fp_addr *addr, unsigned int bits)
{
	struct fp_prefix prefix = { *addr };

	for (unsigned int bit = 0; bit < MIN(bits, 128); bit++)
		prefix.mask.bytes[bit / 8] |= 0x80 >> bit % 8;
	return prefix;
}
