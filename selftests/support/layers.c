// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/support/layers.h"

#include "selftests/support/test.h"

size_t layers_build(const struct layer layers[MAX_LAYERS], size_t padding, uint8_t *frame)
{
	size_t starts[MAX_LAYERS], len = 0, count;

	for (count = 0; count < MAX_LAYERS && layers[count].hex; count++) {
		starts[count] = len;
		len += from_hex(layers[count].hex, frame + len);
	}
	for (size_t i = 0; i < padding; i++)
		frame[len++] = i * 7 + 1;
	for (size_t i = 0; i < count; i++)
		if (layers[i].length_at) {
			size_t length = len - starts[i] - layers[i].length_from;

			frame[starts[i] + layers[i].length_at] = length >> 8;
			frame[starts[i] + layers[i].length_at + 1] = length;
		}
	return len;
}

enum fp_reason layers_reason(const struct layer layers[MAX_LAYERS], size_t len,
			     enum fp_reason whole)
{
	uint8_t scratch[2048];
	size_t start = 0;

	for (size_t i = 0; i < MAX_LAYERS && layers[i].hex; i++) {
		if (layers[i].needed && len < start + layers[i].needed)
			return layers[i].cut;
		start += from_hex(layers[i].hex, scratch);
	}
	return whole;
}
