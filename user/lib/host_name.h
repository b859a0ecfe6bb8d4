/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The one rule for when two names are the same machine's. Letter case does not count, and either
 * name may leave out the end of its domain: "GPU1", "gpu1.dc1" and "gpu1.dc1.example.net." match.
 * "gpu1.dc1" and "gpu1.dc2" do not, and an IPv4 address matches only itself.
 */
#pragma once

#include "user/lib/names.h"

bool host_names_match(const char *a, const char *b);
/* The same, for names that are the first `a_len` and `b_len` bytes, as of "node:port". */
bool host_names_match_n(const char *a, size_t a_len, const char *b, size_t b_len);
/* The length of the name without its domain. Names that match are alike up to there. */
size_t host_name_short_len(const char *name, size_t len);

struct host_key {
	uint32_t whole;	    /* the id of the name that is spelled so */
	uint32_t shortened; /* the id of the name that can be shortened to it */
};

/* Finds names by that rule in constant time. All zeros is an empty index. */
struct host_index {
	struct names keys;	     /* each name in lower case, and each way of shortening it */
	VEC(struct host_key) owners; /* indexed by the key's number */
};

/* Several names match equally well, as "gpu1" does "gpu1.dc1" and "gpu1.dc2". */
#define HOST_AMBIGUOUS (NONE - 1)

/* Files `name` under an id of the caller's choosing. One id may have several names. */
void host_index_add(struct host_index *index, const char *name, uint32_t id);
/*
 * Returns the id of the name that matches best, NONE or HOST_AMBIGUOUS. A name with the same
 * domain is best, then one with a longer domain, and then one with a shorter.
 */
uint32_t host_index_find(const struct host_index *index, const char *name);
void host_index_free(struct host_index *index);
