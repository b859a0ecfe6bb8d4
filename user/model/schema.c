// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Access to a structure's members through its table. */
#include "user/model/schema.h"

/* Every VEC has this layout. */
typedef VEC(char) any_vec_t;

static uint64_t load(const void *member, size_t size)
{
	switch (size) {
	case sizeof(uint8_t):
		return *(const uint8_t *)member;
	case sizeof(uint16_t):
		return *(const uint16_t *)member;
	case sizeof(uint32_t):
		return *(const uint32_t *)member;
	default:
		return *(const uint64_t *)member;
	}
}

uint64_t schema_get(const struct schema_field *field, const void *record)
{
	if (field->derive)
		return field->derive(record);
	return load(schema_member(field, record), field->size) ^ field->inverted;
}

void schema_set(const struct schema_field *field, void *record, uint64_t value)
{
	void *member = schema_member(field, record);

	value ^= field->inverted;
	switch (field->size) {
	case sizeof(uint8_t):
		*(uint8_t *)member = MIN(value, UINT8_MAX);
		break;
	case sizeof(uint16_t):
		*(uint16_t *)member = MIN(value, UINT16_MAX);
		break;
	case sizeof(uint32_t):
		*(uint32_t *)member = MIN(value, UINT32_MAX);
		break;
	default:
		*(uint64_t *)member = value;
	}
}

bool schema_is_empty(const struct schema_field *field, const void *record)
{
	const void *member = schema_member(field, record);

	switch (field->type) {
	case SCHEMA_NUMBER:
		return *(const double *)member == 0;
	case SCHEMA_TEXT:
		return !*(const char *const *)member;
	case SCHEMA_OBJECT:
		return schema_is_empty(field->schema->fields, member);
	case SCHEMA_LIST:
		return !schema_list_count(field, record);
	case SCHEMA_INFO:
	case SCHEMA_CUSTOM:
		return false;
	default:
		return !schema_get(field, record);
	}
}

uint64_t choice_named(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; name && i < count; i++)
		if (names[i] && !strcmp(names[i], name))
			return i;
	return 0;
}

bool schema_always(const void *record)
{
	return true;
}

/* Vectors are copied in and out, since each has a type of its own that ours must not alias. */
static any_vec_t list_load(const struct schema_field *list, const void *root)
{
	any_vec_t vec;

	memcpy(&vec, schema_member(list, root), sizeof(vec));
	return vec;
}

static void list_store(const struct schema_field *list, void *root, any_vec_t vec)
{
	memcpy(schema_member(list, root), &vec, sizeof(vec));
}

size_t schema_list_count(const struct schema_field *list, const void *root)
{
	return list_load(list, root).count;
}

void *schema_list_item(const struct schema_field *list, const void *root, size_t index)
{
	return list_load(list, root).items + index * list->schema->size;
}

void *schema_list_push(const struct schema_field *list, void *root)
{
	any_vec_t vec = list_load(list, root);
	size_t size = list->schema->size;
	void *record;

	if (vec.count == vec.capacity) {
		vec.capacity = 2 * vec.capacity + 1;
		vec.items = xrealloc(vec.items, vec.capacity, size);
	}
	record = memset(vec.items + vec.count++ * size, 0, size);
	list_store(list, root, vec);
	if (list->schema->init)
		list->schema->init(record);
	return record;
}

void schema_reset(const struct schema *schema, void *root)
{
	schema_for_each(field, schema) {
		if (field->type == SCHEMA_LIST) {
			any_vec_t vec = list_load(field, root);

			vec.count = 0;
			list_store(field, root, vec);
		} else {
			memset(schema_member(field, root), 0, field->size);
		}
	}
}

void schema_free(const struct schema *schema, void *root)
{
	schema_for_each(field, schema) {
		if (field->type != SCHEMA_LIST)
			continue;
		free(list_load(field, root).items);
		list_store(field, root, (any_vec_t){});
	}
}
