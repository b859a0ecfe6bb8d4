/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What other tools' files say about a fabric, before it is reconciled. Each reader only takes down
 * cables and facts, under the names that its file uses; survey_build() makes a topology of them.
 */
#pragma once

#include "user/fabric/topology.h"
#include "user/lib/input/doc.h"

struct origin {
	const char *file;
	uint32_t line;
};

/* What a cable is plugged into. */
enum termination {
	TERMINATION_INTERFACE,
	TERMINATION_FRONT, /* of a patch panel */
	TERMINATION_REAR,
	TERMINATION_UNKNOWN, /* any of those: the file does not say */
};

struct cable_end {
	const char *node, *port;
	uint32_t position; /* from 1: the port's place in a SONiC switch's list of ports */
	enum termination kind;
	struct cable_end *next; /* a further connector on the same end of the cable */
};

/* What else LLDP has said of a cable's second end. */
struct lldp_report {
	const char *chassis_id;
	const char *role;	/* "host", "switch" or NULL */
	const char *other_name; /* of the port: its ID or description, whichever is not `port` */
	bool anonymous;		/* the neighbour has no name, or its factory's */
	bool nameless;
	bool interface_name; /* the port's ID is said to be its interface's name */
};

struct cable {
	struct cable_end ends[2];
	uint64_t speed_bps;
	const char *label;
	bool drained;
	bool guessed; /* its far end is made up, and any other source knows better */
	bool dropped; /* by a stage that resolves the cables */
	const struct lldp_report *lldp; /* NULL for a cable that is declared, and not heard */
	struct origin origin;
};

enum fact_kind {
	FACT_NODE,	    /* the node exists; `text` may be its group, type or role */
	FACT_SWITCH,	    /* the node is not a host; `text` may be its operating system */
	FACT_RACK,	    /* `text` */
	FACT_CHASSIS,	    /* `text` is the node's LLDP chassis ID */
	FACT_PORT,	    /* one of a SONiC switch's; `text` is its alias */
	FACT_FRONT,	    /* `port` of a patch panel is at `position` of the rear port `text` */
	FACT_UN,	    /* `sid`, in the locator `text`, after a block of `block_bits` */
	FACT_USD,	    /* the node's uN decapsulates */
	FACT_DECAP,	    /* `sid`; `text` is its VRF */
	FACT_PORT_SID,	    /* `sid`, and for a uA perhaps `next_hop` */
	FACT_ADDRESS,	    /* `sid` has it, with the length of its subnet */
	FACT_VRF,	    /* `text` */
	FACT_SPEED,	    /* `speed_bps` */
	FACT_IFINDEX,	    /* `ifindex` */
	FACT_AGENT,	    /* `sid` has the sFlow agent's address */
	FACT_ROUTE,	    /* static, to `sid`, by `next_hop` or `port`, in the VRF `text` */
	FACT_REDISTRIBUTES, /* BGP is given every static IPv6 route */
};

struct fact {
	enum fact_kind kind;
	const char *node, *port, *text;
	struct sid sid;
	union fp_addr next_hop;
	union {
		uint64_t speed_bps, ifindex, position, block_bits;
		bool advertised; /* a route goes into BGP */
	};
	struct origin origin;
};

/* A list that NetBox's API delivers in pages. */
struct paged_list {
	const char *name, *file;
	uint64_t announced, read;
};

enum remark_kind {
	REMARK_CONFLICT,
	REMARK_WARNING,
	REMARK_MISSING,
	REMARK_LEFT_OUT,
	REMARK_KINDS,
};

struct survey {
	VEC(struct cable) cables;
	VEC(struct fact) facts;
	VEC(struct paged_list) lists;
	VEC(const char *) remarks[REMARK_KINDS];
	struct topology *native; /* a file of ours among the rest, which they add to */
	struct arena arena;
};

#define survey_remark(survey, kind, ...) \
	((void)vec_push(&(survey)->remarks[kind], arena_printf(&(survey)->arena, __VA_ARGS__)))

/* These take down a cable or a fact. They copy the names, and refuse impossible ones. */
int survey_cable(struct survey *survey, struct cable cable);
int survey_fact(struct survey *survey, struct fact fact);
/* Parses `text` into the fact's `sid` first. An address without a length has all its bits. */
int survey_prefix(struct survey *survey, struct fact fact, const char *text);
void survey_free(struct survey *survey);

static inline struct origin origin_of(const struct doc *doc)
{
	return (struct origin){ doc->file, doc->line };
}

#define origin_remark(survey, kind, origin, format, ...) \
	survey_remark(survey, kind, "%s:%u: " format, (origin).file, (origin).line, ##__VA_ARGS__)
#define origin_fail(origin, format, ...) \
	fail_input("%s:%u: " format, (origin).file, (origin).line, ##__VA_ARGS__)

/* Whether it is the host name of a machine that nobody has named yet. */
bool is_factory_name(const char *name);

/* Reconciles the survey into a topology, which `name` stands for in messages. */
int survey_build(struct survey *survey, const char *name, struct topology **topology);
