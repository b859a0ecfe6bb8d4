// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/migrate.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <string.h>

struct place {
	const struct btf *btf;
	uint32_t type;
	uint32_t bit;
	uint32_t bits; /* of a bit field; else 0 */
};

struct move {
	uint32_t from, to; /* in bits */
	uint32_t from_bits, to_bits;
};

struct moves {
	struct move *items;
	size_t count;
};

static void moves_free(struct moves *moves)
{
	free(moves->items);
}

static const struct btf_type *type_at(const struct place *place)
{
	return btf__type_by_id(place->btf, btf__resolve_type(place->btf, place->type));
}

static uint32_t bits_at(const struct place *place)
{
	return place->bits ? place->bits : 8 * (uint32_t)btf__resolve_size(place->btf, place->type);
}

static bool is_plain(const struct move *move)
{
	return move->from_bits == move->to_bits && !((move->from | move->to | move->to_bits) % 8);
}

static void add_move(struct moves *moves, struct move move)
{
	struct move *last = moves->count ? &moves->items[moves->count - 1] : NULL;

	if (last && last->from_bits == last->to_bits && move.from_bits == move.to_bits &&
	    last->from + last->from_bits == move.from && last->to + last->to_bits == move.to) {
		last->from_bits = last->to_bits += move.to_bits;
		return;
	}
	moves->items = xrealloc(moves->items, moves->count + 1, sizeof(move));
	moves->items[moves->count++] = move;
}

static struct place member_at(const struct place *whole, uint16_t index)
{
	const struct btf_type *type = type_at(whole);

	return (struct place){ whole->btf, btf_members(type)[index].type,
			       whole->bit + btf_member_bit_offset(type, index),
			       btf_member_bitfield_size(type, index) };
}

static const char *member_name(const struct place *whole, uint16_t index)
{
	return btf__name_by_offset(whole->btf, btf_members(type_at(whole))[index].name_off);
}

static struct place element_at(const struct place *whole, uint32_t index)
{
	struct place element = { whole->btf, btf_array(type_at(whole))->type };

	element.bit = whole->bit + index * bits_at(&element);
	return element;
}

static void plan(struct place from, struct place to, struct moves *moves)
{
	const struct btf_type *old = type_at(&from), *new = type_at(&to);

	if (btf_is_struct(old) && btf_is_struct(new)) {
		for (uint16_t i = 0; i < btf_vlen(new); i++)
			for (uint16_t j = 0; j < btf_vlen(old); j++)
				if (!strcmp(member_name(&to, i), member_name(&from, j)))
					plan(member_at(&from, j), member_at(&to, i), moves);
	} else if (btf_is_array(old) && btf_is_array(new)) {
		for (uint32_t i = 0; i < MIN(btf_array(old)->nelems, btf_array(new)->nelems); i++)
			plan(element_at(&from, i), element_at(&to, i), moves);
	} else if (btf_is_union(old) && btf_is_union(new) ?
			   bits_at(&from) == bits_at(&to) :
			   (btf_is_int(old) || btf_is_enum(old)) &&
				   (btf_is_int(new) || btf_is_enum(new))) {
		add_move(moves, (struct move){ from.bit, to.bit, bits_at(&from), bits_at(&to) });
	}
}

/*
 * Bit 0 is the least significant, as on the little-endian machines that the objects are built for.
 */
static void apply(const struct moves *moves, const uint8_t *from, uint8_t *to)
{
	for (const struct move *move = moves->items; move < moves->items + moves->count; move++) {
		if (is_plain(move)) {
			memcpy(to + move->to / 8, from + move->from / 8, move->to_bits / 8);
			continue;
		}
		for (uint32_t i = 0; i < MIN(move->from_bits, move->to_bits); i++)
			to[(move->to + i) / 8] |=
				(from[(move->from + i) / 8] >> (move->from + i) % 8 & 1)
				<< (move->to + i) % 8;
	}
}

struct side {
	int fd;
	struct bpf_map_info info;
	struct btf *btf;
	uint8_t *value;
	size_t copies; /* of the value: one for each CPU, or just one */
};

static void side_close(struct side *side)
{
	btf__free(side->btf);
	free(side->value);
}

static int side_open(struct side *side)
{
	uint32_t info_len = sizeof(side->info);

	if (bpf_obj_get_info_by_fd(side->fd, &side->info, &info_len))
		return fail_errno("cannot inspect a map");
	side->btf = btf__load_from_kernel_by_id(side->info.btf_id);
	if (!side->btf)
		return fail_errno(
			"cannot read the layout of map %s; run `fabprobe detach`, then attach",
			side->info.name);
	side->copies = side->info.type == BPF_MAP_TYPE_PERCPU_ARRAY ?
			       MAX(libbpf_num_possible_cpus(), 1) :
			       1;
	side->value = xcalloc(side->copies, side->info.value_size);
	return 0;
}

int map_migrate(int from_fd, int to_fd)
{
	CLEANUP(side_close) struct side from = { from_fd }, to = { to_fd };
	CLEANUP(moves_free) struct moves moves = {};
	int err = side_open(&from);

	if (!err)
		err = side_open(&to);
	if (err)
		return err;
	plan((struct place){ from.btf, from.info.btf_value_type_id },
	     (struct place){ to.btf, to.info.btf_value_type_id }, &moves);
	for (uint32_t key = 0; key < MIN(from.info.max_entries, to.info.max_entries) && !err;
	     key++) {
		err = bpf_map_lookup_elem(from.fd, &key, from.value);
		memset(to.value, 0, to.copies * to.info.value_size);
		for (size_t i = 0; i < MIN(from.copies, to.copies); i++)
			apply(&moves, from.value + i * from.info.value_size,
			      to.value + i * to.info.value_size);
		if (!err)
			err = bpf_map_update_elem(to.fd, &key, to.value, BPF_ANY);
	}
	return err ? fail_errno("cannot migrate map %s", to.info.name) : 0;
}
