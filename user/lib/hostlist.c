// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/hostlist.h"

#include <stdio.h>
#include <string.h>

#include "maps/types.h"
#include "user/lib/units.h"

#define SEPARATORS ", \t\r\n"
#define MAX_DIGITS 9

struct expansion {
	const char *list;
	struct names *names;
	size_t made;
	char name[FP_NAME_LEN + MAX_DIGITS + 1];
};

static int fail_list(const struct expansion *self, const char *problem)
{
	return fail_input("the host list \"%.200s\" %s; write it like gpu[001-004,010],login1",
			  self->list, problem);
}

/* Reads a number and steps over it. Returns how many digits it has. */
static size_t read_number(const char **text, unsigned long *value)
{
	size_t digits = strspn(*text, "0123456789");

	*value = strtoul(*text, NULL, 10);
	*text += digits;
	return digits <= MAX_DIGITS ? digits : 0;
}

/* The name so far is `len` bytes long, and `text` is the rest of its pattern. */
static int expand(struct expansion *self, size_t len, const char *text)
{
	size_t plain = strcspn(text, "[]" SEPARATORS);
	const char *rest = strchr(text + plain, ']');

	if (len + plain >= FP_NAME_LEN)
		return fail_list(self, "has a name that is too long");
	memcpy(self->name + len, text, plain);
	len += plain;
	text += plain;
	if (*text == ']' || (*text == '[' && !rest))
		return fail_list(self, "has an unmatched bracket");
	if (*text != '[') {
		names_add(self->names, self->name, len);
		return ++self->made > HOSTLIST_MAX ? fail_list(self, "names over a million hosts") :
						     0;
	}

	while (text++ < rest) {
		unsigned long first, last;
		size_t width = read_number(&text, &first);
		int err = 0;

		last = first;
		if (width && *text == '-' && (text++, !read_number(&text, &last)))
			width = 0;
		if (!width || last < first || (*text != ',' && text != rest))
			return fail_list(self, "has a range that is not rising numbers");
		for (; first <= last && !err; first++)
			err = expand(self,
				     len + sprintf(self->name + len, "%0*lu", (int)width, first),
				     rest + 1);
		if (err)
			return err;
	}
	return 0;
}

int hostlist_expand(const char *list, struct names *names)
{
	struct expansion self = { .list = list, .names = names };

	for (const char *text = list; *(text += strspn(text, SEPARATORS));) {
		int err = expand(&self, 0, text);

		if (err)
			return err;
		while (*(text += strcspn(text, "[" SEPARATORS)) == '[')
			text = strchr(text, ']');
	}
	return self.made ? 0 : fail_list(&self, "is empty");
}
