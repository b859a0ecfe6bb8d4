// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/link/errors.h"

/* A healthy link loses a codeword now and then, and each one spoils several frames or symbols. */
#define LEAST_CODEWORDS 5
#define LEAST_FRAMES 10
#define LEAST_SYMBOLS 100
#define FRAMES_PER_CODEWORD 16
#define SYMBOLS_PER_CODEWORD 544
#define LEAST_PER_HOUR 120
/* At 400G this is a loss of 0.01% of full-sized frames. */
#define FAILING_PER_S 1000
#define LEAST_DOWNS 3

/* 400G is sent at 425 Gbit/s. */
#define FEC_OVERHEAD 1.0625
#define DOUBTFUL_RATIO 1e-5
#define BAD_RATIO 1e-4
/* From here up, a ratio is held against a link whose own past was a hundred times better. */
#define RISEN_RATIO 1e-6
#define RISE 100

/* Errors within a longer span than this may have ended long ago. */
#define LONG_SPAN_MS (15 * 60 * 1000ULL)

struct judge {
	const struct link_graph *graph;
	uint64_t window_ms;
	struct reception *receptions;
};

bool end_sees_errors(const struct link_end *end)
{
	return end_knows(end, LINK_lost_codewords) || end_knows(end, LINK_fcs_errors) ||
	       end_knows(end, LINK_input_errors);
}

/* A corrected codeword had at least one bad bit, and on a usable link seldom more. */
double pre_fec_ratio(const struct link_end *end, uint64_t speed_bps)
{
	double bits =
		MAX(end_rate(end, LINK_corrected_bits), end_rate(end, LINK_corrected_codewords));

	return speed_bps ? bits / (FEC_OVERHEAD * (double)speed_bps) : 0;
}

static bool grows(const struct link_end *end, enum link_counter counter, uint64_t least)
{
	return end_count(end, counter) >= least && 3600 * end_rate(end, counter) >= LEAST_PER_HOUR;
}

/* Returns the counter that best shows errors after FEC, or LINK_COUNTER_COUNT. */
static enum link_counter growing_errors(const struct link_end *end)
{
	uint64_t lost = MIN(end_count(end, LINK_lost_codewords), UINT32_MAX);

	if (grows(end, LINK_lost_codewords, LEAST_CODEWORDS))
		return LINK_lost_codewords;
	if (grows(end, LINK_symbol_errors, LEAST_SYMBOLS + SYMBOLS_PER_CODEWORD * lost))
		return LINK_symbol_errors;
	if (grows(end, LINK_fcs_errors, LEAST_FRAMES + FRAMES_PER_CODEWORD * lost))
		return LINK_fcs_errors;
	if (!end_knows(end, LINK_fcs_errors) &&
	    grows(end, LINK_input_errors, LEAST_FRAMES + FRAMES_PER_CODEWORD * lost))
		return LINK_input_errors;
	return LINK_COUNTER_COUNT;
}

static const char *counted_text(const struct judge *judge, uint32_t port, enum link_counter counter)
{
	static const char *const nouns[LINK_COUNTER_COUNT] = {
		[LINK_nearly_lost_codewords] = "codewords that FEC could barely correct",
		[LINK_lost_codewords] = "uncorrectable FEC codewords",
		[LINK_fcs_errors] = "FCS errors",
		[LINK_symbol_errors] = "symbol errors",
		[LINK_input_errors] = "input errors",
		[LINK_link_downs] = "link-downs",
	};
	const struct link_end *end = graph_end(judge->graph, port);

	return arena_printf(judge->graph->arena, "%s counted %s %s in %s",
			    graph_port(judge->graph, port)->name,
			    format_count(end_count(end, counter)).text, nouns[counter],
			    format_duration(end->recent_ms * FP_NS_PER_MS).text);
}

static void doubt(const struct judge *judge, struct reception *reception, enum grade grade,
		  const char *why)
{
	reception->grade = MIN(reception->grade, grade);
	reception->text = arena_printf(judge->graph->arena, "%s, %s", reception->text, why);
}

static bool fec_saw_nothing(const struct link_end *end)
{
	return end_knows(end, LINK_lost_codewords) && !end_count(end, LINK_lost_codewords) &&
	       (end_count(end, LINK_corrected_bits) || end_count(end, LINK_corrected_codewords));
}

static struct reception judge_errors(const struct judge *judge, uint32_t port,
				     enum link_counter counter)
{
	const struct link_end *end = graph_end(judge->graph, port);
	struct reception reception = {
		.errors_per_s = MAX(end_rate(end, counter), end_rate(end, LINK_fcs_errors)),
		.only_fcs = counter == LINK_fcs_errors || counter == LINK_input_errors,
		.noisy = true,
		.text = counted_text(judge, port, counter),
	};
	double frames_per_s = counter == LINK_symbol_errors ? end_rate(end, LINK_fcs_errors) :
							      reception.errors_per_s;

	reception.grade = frames_per_s >= FAILING_PER_S ? GRADE_FAILING : GRADE_BAD;
	if (counter == LINK_input_errors)
		doubt(judge, &reception, GRADE_DOUBTFUL, "which may be frames of a wrong length");
	else if (counter == LINK_fcs_errors && fec_saw_nothing(end))
		doubt(judge, &reception, GRADE_DOUBTFUL,
		      "though FEC lost no codeword, so they may have been sent damaged");
	else if (end->intervals > 1 && end->intervals_with_errors == 1)
		doubt(judge, &reception, GRADE_DOUBTFUL, "all in one burst so far");
	return reception;
}

static struct reception judge_margin(const struct judge *judge, uint32_t id)
{
	const struct graph_port *port = graph_port(judge->graph, id);
	double ratio = pre_fec_ratio(port->end, port->speed_bps);
	double earlier = port->end->earlier_corrections;
	double rise = earlier ? end_rate(port->end, LINK_corrected_bits) / earlier : 0;
	struct arena *arena = judge->graph->arena;
	struct reception reception = { .grade = GRADE_DOUBTFUL, .noisy = true };

	if (ratio < DOUBTFUL_RATIO && (ratio < RISEN_RATIO || rise < RISE)) {
		if (!grows(port->end, LINK_nearly_lost_codewords, LEAST_FRAMES))
			return (struct reception){};
		reception.text = counted_text(judge, id, LINK_nearly_lost_codewords);
		return reception;
	}
	if (ratio >= BAD_RATIO)
		reception.grade = GRADE_BAD;
	reception.text = arena_printf(
		arena, "%s has a bit error ratio of %.1e before FEC, whose limit is %.1e",
		port->name, ratio, FEC_LIMIT);
	if (rise >= 2)
		reception.text =
			arena_printf(arena, "%s, and that is %s times what it had", reception.text,
				     format_count((uint64_t)MIN(rise, 1e18)).text);
	return reception;
}

/* A switch also counts each time that its host restarts, which is no fault of the link's. */
static bool flaps(const struct link_graph *graph, uint32_t port)
{
	const struct link_end *end = graph_end(graph, port);
	uint32_t peer = graph_port(graph, port)->peer;

	if (end->source != END_HOST && (peer == NONE || graph_owner(graph, peer)->is_host))
		return false;
	return end_count(end, LINK_link_downs) >= LEAST_DOWNS &&
	       3600 * end_rate(end, LINK_link_downs) >= 1;
}

static struct reception judge_port(const struct judge *judge, uint32_t port)
{
	const struct link_graph *graph = judge->graph;
	const struct link_end *end = graph_end(graph, port);
	enum link_counter counter = growing_errors(end);
	struct reception reception;

	if (flaps(graph, port))
		return (struct reception){ .grade = GRADE_DOUBTFUL,
					   .text = counted_text(judge, port, LINK_link_downs) };
	if (graph_link_was_down(graph, port))
		return (struct reception){};
	reception = counter == LINK_COUNTER_COUNT ? judge_margin(judge, port) :
						    judge_errors(judge, port, counter);
	if (!reception.grade)
		return reception;
	if (end_count(end, LINK_link_downs) ||
	    end_count(graph_far_end(graph, port), LINK_link_downs))
		doubt(judge, &reception, GRADE_EXCUSED,
		      "but the link also went down, which makes such errors");
	else if (end->recent_ms > MAX(LONG_SPAN_MS, 2 * judge->window_ms))
		doubt(judge, &reception, GRADE_DOUBTFUL, "and no reading since says when");
	return reception;
}

/* How fast the switch behind the port's link receives bad frames, which it could send on. */
static double errors_upstream(const struct judge *judge, uint32_t port)
{
	const struct link_graph *graph = judge->graph;
	uint32_t peer = graph_port(graph, port)->peer;
	double sum = 0;

	if (peer == NONE || graph_owner(graph, peer)->is_host)
		return 0;
	for_each_port_of(other, graph, graph_port(graph, peer)->node) {
		uint32_t sender = graph_port(graph, *other)->peer;

		if (sender == NONE ||
		    graph_port(graph, sender)->node != graph_port(graph, port)->node)
			sum += judge->receptions[*other].errors_per_s;
	}
	return sum;
}

static bool may_be_passed_on(const struct judge *judge, uint32_t port)
{
	const struct reception *reception = &judge->receptions[port];

	return reception->only_fcs && 2 * errors_upstream(judge, port) >= reception->errors_per_s &&
	       !light_is_out_of_line(&graph_end(judge->graph, port)->light, SCRUTINY_ALONE);
}

/*
 * A cut-through switch has begun to send a frame before it sees the bad checksum, so every later
 * link counts the frame too. Errors are followed from the links where they must have begun, so that
 * links never excuse each other in a ring.
 */
static void follow_bad_frames(const struct judge *judge)
{
	const struct link_graph *graph = judge->graph;
	AUTO_FREE bool *suspect = xcalloc(graph->ports.count + 1, sizeof(*suspect));
	AUTO_VEC(uint32_t) queue = {};

	for (uint32_t port = 0; port < graph->ports.count; port++) {
		suspect[port] = may_be_passed_on(judge, port);
		if (judge->receptions[port].errors_per_s && !suspect[port])
			vec_push(&queue, port);
	}
	for (size_t head = 0; head < queue.count; head++) {
		uint32_t node = graph_port(graph, queue.items[head])->node;

		for_each_port_of(port, graph, node) {
			uint32_t next = graph_port(graph, *port)->peer;

			if (next == NONE || !TAKE(suspect[next], false))
				continue;
			judge->receptions[next].grade = GRADE_PASSED_ON;
			vec_push(&queue, next);
		}
	}
	for (uint32_t port = 0; port < graph->ports.count; port++)
		if (suspect[port])
			doubt(judge, &judge->receptions[port], GRADE_DOUBTFUL,
			      "which a cut-through switch may have passed on from another link");
}

struct reception *receptions_judge(const struct link_graph *graph, uint64_t window_ms)
{
	struct judge judge = { graph, window_ms,
			       xcalloc(graph->ports.count + 1, sizeof(struct reception)) };

	for (uint32_t port = 0; port < graph->ports.count; port++)
		if (graph_end(graph, port))
			judge.receptions[port] = judge_port(&judge, port);
	follow_bad_frames(&judge);
	return judge.receptions;
}
