/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A small graph of named nodes in rows, and its drawing as SVG. */
#pragma once

#include "user/render/html/page.h"

#define SCENE_ROWS 10

struct scene_node {
	int row;	/* 0 is at the bottom */
	uint32_t group; /* the nodes of one group stay together */
	uint32_t finding;
	bool is_host;
	bool is_target; /* an incast goes to this node */
	const char *note;
	double x, y, width;
};

/* In the order that they are painted. */
enum edge_kind {
	EDGE_LINK,
	EDGE_UNKNOWN,
	EDGE_FLOW,
	EDGE_UNSEEN_FLOW, /* no switch sampled this hop of the flow */
	EDGE_FAULT,
	EDGE_KINDS,
};

struct scene_edge {
	uint32_t from, to;
	enum edge_kind kind;
	uint32_t finding; /* for EDGE_FAULT */
	double bps;	  /* for the two kinds of flow */
	const char *title, *label;
};

struct scene {
	struct names names;
	VEC(struct scene_node) nodes;
	VEC(struct scene_edge) edges;
	struct arena arena;
};

/* Returns the node's number, or NONE if the scene lacks it. */
uint32_t scene_find(const struct scene *scene, const char *name);
uint32_t scene_add(struct scene *scene, const char *name, struct scene_node node);
/* Marks the node as the target of an incast, if the scene has it. */
void scene_mark_target(struct scene *scene, const char *name, const char *note);
size_t scene_row_count(const struct scene *scene, int row);

/* Draws the scene at least `width` pixels wide. `about` describes it to screen readers. */
void scene_draw(struct scene *scene, struct page *page, double width, const char *about);
void scene_free(struct scene *scene);
#define AUTO_SCENE CLEANUP(scene_free)
