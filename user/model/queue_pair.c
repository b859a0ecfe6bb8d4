// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/queue_pair.h"

#include "user/lib/moment.h"

/* Addresses are compared as text, so each gets one spelling. */
static const char *check_owner(void *record, struct arena *arena)
{
	struct queue_pair_owner *owner = record;
	union fp_addr address;

	if (parse_address(owner->address, &address, NULL))
		return "the address of these queue pairs is no IP address";
	if (owner->numbers[strspn(owner->numbers, "0123456789,-")])
		return "the numbers of these queue pairs are no ranges, as in 17-20,33";
	owner->address = arena_strdup(arena, format_address(&address).text);
	return NULL;
}

#define RECORD struct queue_pair_owner
static const struct schema_field owner_fields[] = {
	{ "address", AS(TEXT, address), .required = true },
	{ "numbers", AS(TEXT, numbers), .required = true },
	{ "job", AS(TEXT, job) },
	{ "command", AS(TEXT, command) },
	{ "pid", AS(COUNT, pid) },
	{ "since_ms", AS(MS, since_ms), .max = MAX_TIME_MS },
};
#undef RECORD

const struct schema queue_pair_owner_schema = {
	SCHEMA_OF(struct queue_pair_owner, owner_fields),
	.check = check_owner,
};

const char *queue_pair_numbers(const uint32_t *numbers, size_t count, struct arena *arena)
{
	size_t size = count * sizeof("4294967295,") + 1, len = 0;
	char *text = arena_alloc(arena, size);

	for (size_t first = 0, last; first < count; first = last + 1) {
		for (last = first; last + 1 < count && numbers[last + 1] == numbers[last] + 1;)
			last++;
		len += snprintf(text + len, size - len, "%s%u", len ? "," : "", numbers[first]);
		if (last > first)
			len += snprintf(text + len, size - len, "-%u", numbers[last]);
	}
	return text;
}

static bool has_number(const struct queue_pair_owner *owner, uint64_t number)
{
	for (char *at = (char *)owner->numbers; *at; at += *at != '\0') {
		uint64_t first = strtoull(at, &at, 10);
		uint64_t last = *at == '-' ? strtoull(at + 1, &at, 10) : first;

		if (first <= number && number <= last)
			return true;
	}
	return false;
}

static int by_address_then_latest(const void *first, const void *second)
{
	const struct queue_pair_owner *a = first, *b = second;
	int order = strcmp(a->address, b->address);

	return order ? order : COMPARE(b->since_ms, a->since_ms);
}

void queue_pair_owners_sort(queue_pair_owners_t *owners)
{
	vec_sort(owners, by_address_then_latest);
}

const struct queue_pair_owner *queue_pair_owner_find(const queue_pair_owners_t *owners,
						     const union fp_addr *address, uint64_t number,
						     uint64_t time_ms)
{
	struct short_text wanted = format_address(address);
	size_t low = 0, high = owners->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(owners->items[middle].address, wanted.text) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < owners->count && !strcmp(owners->items[low].address, wanted.text); low++)
		if (owners->items[low].since_ms <= time_ms &&
		    has_number(&owners->items[low], number))
			return &owners->items[low];
	return NULL;
}
