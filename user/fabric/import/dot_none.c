// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Takes the place of dot_cgraph.c in a build without Graphviz. */
#include "user/fabric/import/readers.h"

int read_dot(struct survey *survey, const struct source *source)
{
	return fail_system(
		-EOPNOTSUPP,
		"%s is DOT, and this fabprobe was built with GRAPHVIZ=no; import it with a full build",
		source->name);
}
