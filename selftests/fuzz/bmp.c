// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* BMP, as a stream or within a capture. */
#include "selftests/fuzz/fuzz.h"
#include "user/tools/bmp/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	AUTO_RIB struct rib rib = {};

	routes_read_file(&rib, fuzz_file(data, len));
	rib_finish(&rib);
	return 0;
}
