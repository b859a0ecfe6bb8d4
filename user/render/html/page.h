/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The sections of the page, each in the file of its name, and what they share. */
#pragma once

#include "user/render/html/fabric.h"
#include "user/render/html/markup.h"

struct page {
	struct markup to;
	struct fabric fabric;
	const struct report *report;
	const struct fleet *fleet;
	uint32_t findings_shown; /* only a finding that is shown can be linked to */
	struct arena arena;
};

#define emit(page, ...) markup(&(page)->to, __VA_ARGS__)

void findings_section(struct page *page);
void drawing_section(struct page *page);
void incasts_section(struct page *page);
void heat_section(struct page *page);
void rails_section(struct page *page);
void timeline_section(struct page *page);
void rtt_section(struct page *page);

/* These draw a finding's link or its pause storm, if it has one. */
void lanes_figure(struct page *page, const struct finding *finding);
void storm_figure(struct page *page, const struct finding *finding);

struct scene;
/* Adds an incast's flows between the nodes that a scene of the fabric has. */
void incast_overlay(const struct incast *incast, struct scene *scene);
/* "Incast to 10.0.0.8 (h8)" */
const char *incast_title(const struct incast *incast, struct arena *arena);

/* Each level has a shape, for those who cannot see its colour. */
static inline const char *level_sign(enum level level)
{
	static const char *const signs[] = {
		[LEVEL_FAIL] = "✖",
		[LEVEL_WARN] = "▲",
		[LEVEL_INFO] = "●",
	};

	return signs[level];
}

static inline const struct finding *page_finding(const struct page *page, uint32_t id)
{
	return &page->report->findings.items[id];
}

/* The anchor of a finding; or that of the list of findings, if this one is not shown. */
const char *finding_anchor(struct page *page, uint32_t finding);
/* Writes a finding's sign and number, as a link to the finding. */
void emit_badge(struct page *page, uint32_t finding);
/* Writes a finding's next step, impact, location, modules and earlier incidents. */
void emit_ticket(struct page *page, uint32_t finding);
/* Writes one link's cell of a heat map of loss. */
void emit_link_cell(struct page *page, uint32_t link);
/* Says how many things were left out, if any were. */
void emit_rest(struct page *page, size_t count, const char *things);
