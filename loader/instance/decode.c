// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/decode.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "loader/instance/objects.h"

struct walk {
	const struct btf *btf;
	const struct map_visitor *to;
};

static void visit(const struct walk *walk, const char *name, uint32_t type_id, const uint8_t *data);

static bool is_zero(const uint8_t *data, size_t size)
{
	return !size || (!data[0] && !memcmp(data, data + 1, size - 1));
}

static const char *name_of(const struct walk *walk, uint32_t offset)
{
	return btf__name_by_offset(walk->btf, offset);
}

static uint64_t read_integer(const uint8_t *data, size_t size, bool big_endian)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 |
			data[big_endian || BYTE_ORDER == BIG_ENDIAN ? i : size - 1 - i];
	return value;
}

static void visit_bytes(const struct walk *walk, const char *name, const uint8_t *data, size_t len)
{
	AUTO_FREE char *text = xcalloc(len + 1, 3);
	bool mac = len == FP_MAC_LEN;
	char *end = text;

	while (!mac && len && !data[len - 1])
		len--;
	for (size_t i = 0; i < len; i++)
		end += sprintf(end, "%s%02x", mac && i ? ":" : "", data[i]);
	walk->to->text(walk->to->context, name, text);
}

/* A character array may hold several strings. */
static void visit_characters(const struct walk *walk, const char *name, const uint8_t *data,
			     size_t len)
{
	AUTO_FREE char *text = xcalloc(len + 1, 1);

	while (len && !data[len - 1])
		len--;
	for (size_t i = 0; i < len; i++)
		text[i] = (char)(data[i] ? data[i] : ' ');
	walk->to->text(walk->to->context, name, text);
}

static void visit_array(const struct walk *walk, const char *name, const struct btf_array *array,
			const uint8_t *data)
{
	size_t size = btf__resolve_size(walk->btf, array->type);

	if (size == 1 && btf_is_typedef(btf__type_by_id(walk->btf, array->type))) {
		visit_bytes(walk, name, data, array->nelems);
		return;
	}
	if (size == 1) {
		visit_characters(walk, name, data, array->nelems);
		return;
	}
	walk->to->open(walk->to->context, name);
	for (uint32_t i = 0; i < array->nelems; i++) {
		char index[16];

		snprintf(index, sizeof(index), "%u", i);
		if (!is_zero(data + i * size, size))
			visit(walk, index, array->type, data + i * size);
	}
	walk->to->close(walk->to->context);
}

static uint64_t read_bits(const uint8_t *data, uint32_t first, uint32_t count)
{
	uint64_t value = 0;

	for (uint32_t bit = first; bit < first + count; bit++)
		if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
			value |= (uint64_t)(data[bit / 8] >> bit % 8 & 1) << (bit - first);
		else
			value = value << 1 | (data[bit / 8] >> (7 - bit % 8) & 1);
	return value;
}

static void visit_struct(const struct walk *walk, const char *name, const struct btf_type *type,
			 const uint8_t *data)
{
	bool config = !strcmp(name_of(walk, type->name_off), "fp_config");

	walk->to->open(walk->to->context, name);
	for (uint16_t i = 0; i < btf_vlen(type); i++) {
		const char *member = name_of(walk, btf_members(type)[i].name_off);

		/* Dumps get pasted into tickets, and the key would let anybody forge probes. */
		if (config && !strcmp(member, "key"))
			walk->to->text(walk->to->context, member, "withheld");
		else if (btf_member_bitfield_size(type, i))
			walk->to->number(walk->to->context, member,
					 read_bits(data, btf_member_bit_offset(type, i),
						   btf_member_bitfield_size(type, i)),
					 false);
		else if (strcmp(member, "reserved") != 0)
			visit(walk, member, btf_members(type)[i].type,
			      data + btf_member_bit_offset(type, i) / 8);
	}
	walk->to->close(walk->to->context);
}

static void visit_enum(const struct walk *walk, const char *name, const struct btf_type *type,
		       const uint8_t *data)
{
	uint64_t value = read_integer(data, type->size, false);

	for (uint16_t i = 0; i < btf_vlen(type); i++)
		if ((uint32_t)btf_enum(type)[i].val == value) {
			walk->to->text(walk->to->context, name,
				       name_of(walk, btf_enum(type)[i].name_off));
			return;
		}
	walk->to->number(walk->to->context, name, value, false);
}

static void visit(const struct walk *walk, const char *name, uint32_t type_id, const uint8_t *data)
{
	const char *declared = name_of(walk, btf__type_by_id(walk->btf, type_id)->name_off);
	const struct btf_type *type =
		btf__type_by_id(walk->btf, btf__resolve_type(walk->btf, type_id));

	if (!strcmp(declared, "fp_addr")) {
		walk->to->address(walk->to->context, name, (const union fp_addr *)data);
	} else if (btf_is_composite(type)) {
		visit_struct(walk, name, type, data);
	} else if (btf_is_array(type)) {
		visit_array(walk, name, btf_array(type), data);
	} else if (btf_is_enum(type)) {
		visit_enum(walk, name, type, data);
	} else {
		uint64_t value = read_integer(data, type->size, !strncmp(declared, "__be", 4));
		bool is_signed = !strcmp(declared, "__s32");

		walk->to->number(walk->to->context, name,
				 is_signed ? (uint64_t)(int32_t)value : value, is_signed);
	}
}

int map_decode(const struct instance *instance, enum map_id id, const struct map_visitor *visitor)
{
	CLEANUP(object_close) struct bpf_object *object = NULL;
	AUTO_FREE struct fp_cpu *cpus = NULL;
	const struct bpf_map *map;
	const uint8_t *values;
	size_t count, size;
	/* The layout version matched, so the embedded objects describe these maps. */
	int err = object_open(OBJECT_PACER, NULL, &object);

	if (err)
		return err;
	map = bpf_object__find_map_by_name(object, map_name(id));
	size = bpf_map__value_size(map);
	values = instance_map_values(instance, id, &count);
	if (id == MAP_cpu) {
		err = instance_read_cpus(instance, &cpus, &count);
		values = (const uint8_t *)cpus;
	}
	for (size_t i = 0; i < count && !err; i++) {
		if (is_zero(values + i * size, size))
			continue;
		visitor->open(visitor->context, NULL);
		visitor->number(visitor->context, id == MAP_cpu ? "cpu" : "index", i, false);
		visit(&(struct walk){ bpf_object__btf(object), visitor }, "value",
		      bpf_map__btf_value_type_id(map), values + i * size);
		visitor->close(visitor->context);
	}
	return err;
}
