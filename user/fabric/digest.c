// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/digest.h"

#include <sha2.h>

static ssize_t feed(void *hash, const char *bytes, size_t len)
{
	SHA256Update(hash, (const uint8_t *)bytes, len);
	return (ssize_t)len;
}

struct topology_digest topology_digest(const struct topology *topology)
{
	struct topology_digest digest = {};
	SHA2_CTX hash;
	FILE *stream = fopencookie(&hash, "w", (cookie_io_functions_t){ .write = feed });

	if (!stream)
		return digest;
	SHA256Init(&hash);
	topology_write(topology, true, stream);
	fclose(stream);
	SHA256End(&hash, digest.hex);
	return digest;
}
