// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/host_name.h"

#include <ctype.h>

/* A fully qualified name may end in the dot of the DNS root. */
static size_t without_root(const char *name, size_t len)
{
	return len > 1 && name[len - 1] == '.' ? len - 1 : len;
}

static bool is_numeric(const char *name, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (!isdigit((uint8_t)name[i]) && name[i] != '.')
			return false;
	return true;
}

size_t host_name_short_len(const char *name, size_t len)
{
	const char *dot = memchr(name, '.', len);

	if (!dot || dot == name || is_numeric(name, len))
		return without_root(name, len);
	return dot - name;
}

/* Whether the first `prefix_len` bytes of `name` are that name with less of its domain. */
static bool can_shorten(const char *name, size_t len, size_t prefix_len)
{
	return name[prefix_len] == '.' && prefix_len >= host_name_short_len(name, len);
}

bool host_names_match_n(const char *a, size_t a_len, const char *b, size_t b_len)
{
	a_len = without_root(a, a_len);
	b_len = without_root(b, b_len);
	if (strncasecmp(a, b, MIN(a_len, b_len)) != 0)
		return false;
	if (a_len < b_len)
		return can_shorten(b, b_len, a_len);
	return a_len == b_len || can_shorten(a, a_len, b_len);
}

bool host_names_match(const char *a, const char *b)
{
	return host_names_match_n(a, strlen(a), b, strlen(b));
}

static char *key_of(const char *name)
{
	char *key = xstrdup(name);

	key[without_root(key, strlen(key))] = '\0';
	for (char *at = key; *at; at++)
		*at = (char)tolower((uint8_t)*at);
	return key;
}

static struct host_key *add_key(struct host_index *index, const char *key, size_t len)
{
	uint32_t number = names_add(&index->keys, key, len);

	if (number == index->owners.count)
		vec_push(&index->owners, { .whole = NONE, .shortened = NONE });
	return &index->owners.items[number];
}

static void claim(uint32_t *owner, uint32_t id)
{
	*owner = *owner == NONE || *owner == id ? id : HOST_AMBIGUOUS;
}

void host_index_add(struct host_index *index, const char *name, uint32_t id)
{
	AUTO_FREE char *key = key_of(name);
	size_t len = strlen(key);

	claim(&add_key(index, key, len)->whole, id);
	for (size_t prefix_len = 1; prefix_len < len; prefix_len++)
		if (can_shorten(key, len, prefix_len))
			claim(&add_key(index, key, prefix_len)->shortened, id);
}

uint32_t host_index_find(const struct host_index *index, const char *name)
{
	AUTO_FREE char *key = key_of(name);
	size_t len = strlen(key);
	uint32_t number = names_find(&index->keys, key, len);

	if (number != NONE) {
		const struct host_key *owner = &index->owners.items[number];

		return owner->whole != NONE ? owner->whole : owner->shortened;
	}
	for (size_t prefix_len = len; prefix_len--;) {
		if (!can_shorten(key, len, prefix_len))
			continue;
		number = names_find(&index->keys, key, prefix_len);
		if (number != NONE && index->owners.items[number].whole != NONE)
			return index->owners.items[number].whole;
	}
	return NONE;
}

void host_index_free(struct host_index *index)
{
	names_free(&index->keys);
	vec_free(&index->owners);
}
