/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The ways in which fabprobe learns of traffic. */
#pragma once
#include <string.h>

/* In rising order of how much they tell about an incast. */
enum sample_source {
	SAMPLE_SOURCE_TRIMMING, /* MRC NACKs for packets that were trimmed at the last hop */
	SAMPLE_SOURCE_PORT,	/* packets that reach one of this node's own ports */
	SAMPLE_SOURCE_MIRROR,
	SAMPLE_SOURCE_SFLOW,
	SAMPLE_SOURCES
};

/* Its name in JSON and in metric labels. */
static inline const char *sample_source_name(enum sample_source source)
{
	static const char *const names[SAMPLE_SOURCES] = { "trimming", "port", "mirror", "sflow" };

	return names[source];
}

/* The source of that name. One that is missing or unknown is taken for a port. */
static inline enum sample_source sample_source_named(const char *name)
{
	for (enum sample_source source = 0; name && source < SAMPLE_SOURCES; source++)
		if (!strcmp(name, sample_source_name(source)))
			return source;
	return SAMPLE_SOURCE_PORT;
}
