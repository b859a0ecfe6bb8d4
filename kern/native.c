// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "kern/env/env.h"

typedef const struct fp_native_frame fp_ctx;

FP_INLINE const void *frame_start(fp_ctx *ctx)
{
	return ctx->data;
}

FP_INLINE const void *frame_linear_end(fp_ctx *ctx)
{
	return ctx->data + ctx->len;
}

FP_INLINE __u32 frame_len(fp_ctx *ctx)
{
	return ctx->len;
}

/* Captures are often cut short with their recorded length cut too, so the IP header knows best. */
FP_INLINE __u32 frame_wire_len(fp_ctx *ctx, __u32 claimed)
{
	return claimed;
}

FP_INLINE __u64 frame_tai_ns(const struct fp_config *config)
{
	return fp_tai_ns();
}

FP_INLINE __u32 frame_ifindex(fp_ctx *ctx)
{
	return ctx->ifindex;
}

FP_INLINE __u32 frame_queue(fp_ctx *ctx)
{
	return 0;
}

FP_INLINE bool frame_copy(fp_ctx *ctx, __u32 offset, void *to, __u64 len)
{
	if (offset > ctx->len || len > ctx->len - offset)
		return false;
	memcpy(to, ctx->data + offset, len);
	return true;
}

FP_INLINE bool frame_store(fp_ctx *ctx, __u32 offset, const void *from, __u64 len)
{
	if (!ctx->writable || offset > ctx->len || len > ctx->len - offset)
		return false;
	memcpy(ctx->writable + offset, from, len);
	return true;
}

FP_INLINE __u64 frame_hardware_ns(fp_ctx *ctx)
{
	return ctx->hardware_ns;
}

#include "kern/rx/receive.h"

struct fp_native *fp_native_new(__u32 path_capacity, __u32 flow_capacity)
{
	struct fp_native *engine = calloc(1, sizeof(*engine));
	bool complete = true;

	if (!engine)
		return NULL;
	engine->maps.path_capacity = path_capacity;
	engine->maps.flow_capacity = flow_capacity;
	engine->maps.has_traces = true;
#define X(name, type, entries, flows)                                              \
	engine->maps.name = calloc(fp_entries(&engine->maps, name), sizeof(type)); \
	complete = complete && engine->maps.name;
	FP_ARRAYS(X)
#undef X
	if (!complete) {
		fp_native_free(engine);
		return NULL;
	}
	return engine;
}

void fp_native_free(struct fp_native *engine)
{
	if (!engine)
		return;
#define X(name, type, entries, flows) free(engine->maps.name);
	FP_ARRAYS(X)
#undef X
	free(engine);
}

enum fp_verdict fp_native_receive(struct fp_native *engine, const struct fp_native_frame *frame)
{
	fp_engine = engine;
	return receive(frame);
}
