// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/locate/heap.h"

static bool outranks(struct ranked a, struct ranked b)
{
	return a.score != b.score ? a.score > b.score : a.part < b.part;
}

void heap_push(heap_t *heap, struct ranked entry)
{
	size_t at = heap->count;

	vec_push(heap, entry);
	for (; at && outranks(entry, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = entry;
}

struct ranked heap_pop(heap_t *heap)
{
	struct ranked best = heap->items[0], last = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		if (child + 1 < heap->count && outranks(heap->items[child + 1], heap->items[child]))
			child++;
		if (!outranks(heap->items[child], last))
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
	return best;
}
