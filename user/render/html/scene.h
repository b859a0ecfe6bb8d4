/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A small graph of named nodes in rows, and its drawing as SVG. */
#pragma once

#include "user/render/html/page.h"

#define SCENE_ROWS 10

struct scene_node {
	int row;	/* 0 is at the bottom */
	uint32_t group; /* those of one group stay together */
	uint32_t finding;
	bool is_host;
	bool is_target; /* of an incast */
	const char *note;
	double x, y, width;
};

/* In the order that they are painted. */
enum edge_kind {
	EDGE_LINK,
	EDGE_UNKNOWN,
	EDGE_FLOW,
	EDGE_UNSEEN_FLOW, /* no switch told which way it went */
	EDGE_FAULT,
	EDGE_KINDS,
};

struct scene_edge {
	uint32_t from, to;
	enum edge_kind kind;
	uint32_t finding; /* of a fault */
	double bps;	  /* of a flow */
	const char *title, *label;
};

struct scene {
	struct names names;
	VEC(struct scene_node) nodes;
	VEC(struct scene_edge) edges;
	struct arena arena;
};

/* NONE if it is not there. */
uint32_t scene_find(const struct scene *scene, const char *name);
uint32_t scene_add(struct scene *scene, const char *name, struct scene_node node);
/* If it is there. */
void scene_mark_target(struct scene *scene, const char *name, const char *note);
size_t scene_row_count(const struct scene *scene, int row);

/* It is at least `width` wide, and `about` describes it to those who cannot see it. */
void scene_draw(struct scene *scene, struct page *page, double width, const char *about);
void scene_free(struct scene *scene);
#define AUTO_SCENE CLEANUP(scene_free)
