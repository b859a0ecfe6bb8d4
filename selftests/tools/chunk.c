// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* chunk NODE: prints its stdin as `fabprobe snapshot --chunked` prints a snapshot. */
#include "user/model/chunk.h"

int main(int argc, char **argv)
{
	struct chunk_writer writer;
	char buffer[BUFSIZ];

	if (argc != 2)
		return EXIT_BAD_INPUT;
	chunks_begin(&writer);
	for (size_t len; (len = fread(buffer, 1, sizeof(buffer), stdin));)
		fwrite(buffer, 1, len, writer.stream);
	chunks_end(&writer, argv[1], stdout);
	return EXIT_CLEAN;
}
