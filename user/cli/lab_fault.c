// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `lab fault` and `lab heal`. */
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/lib/output/table.h"
#include "user/tools/lab/fault.h"

#define UNSET (-1.0)
#define ANY_CLASS 64
#define DEFAULT_BURST_PERIOD_NS (500 * FP_NS_PER_MS)

static struct {
	struct fault fault;
	uint64_t mtu, dscp, queue_bytes, counters;
	bool dead;
} args = { .fault.loss = UNSET, .dscp = ANY_CLASS };

static bool is_plain_loss(const struct fault *fault)
{
	return !(fault->corruption || fault->bit_error_rate || fault->mtu || fault->one_class ||
		 fault->one_way || fault->transit || fault->flows || fault->port_pairs ||
		 fault->burst_ns || fault->queue_bytes || fault->detour || fault->counters);
}

static void show(const struct invocation *call, const char *target, const struct fault *fault,
		 bool is_link)
{
	struct json json;

	if (call->json) {
		json = json_begin(stdout);
		json_text(&json, "target", target);
		json_number(&json, "loss", fault->loss);
		json_end(&json);
	} else if (!is_plain_loss(fault)) {
		say("%s now has that fault, in place of any other.", target);
	} else if (fault->loss == 1) {
		say("%s %s.", target,
		    is_link ? "now drops everything; it keeps its carrier" :
			      "now forwards nothing; its links stay up");
	} else if (fault->loss) {
		say("%s now loses %s.", target, format_percent(fault->loss).text);
	} else {
		say("%s is healthy again.", target ? target : "The lab");
	}
}

static int set_fault(const struct invocation *call, const struct fault *fault)
{
	AUTO_LAB struct lab lab = {};
	struct fault_target target;
	int err = lab_open(&lab, lab_name);

	if (!err && !call->operand_count) {
		err = faults_clear(&lab);
		if (!err)
			show(call, NULL, fault, false);
		return err;
	}
	if (!err)
		err = fault_find_target(&lab, call->operands[0], call->operands[1], &target);
	if (!err)
		err = fault_set(&lab, &target, fault);
	if (!err)
		show(call, fault_target_name(&lab, &target), fault, target.link != NONE);
	return err;
}

static int run_fault(const struct invocation *call)
{
	struct fault *fault = &args.fault;

	if (args.dead && fault->loss != UNSET)
		return fail_input("give --loss or --dead, not both");
	if (fault->loss == UNSET)
		fault->loss = args.dead || !(fault->corruption || fault->bit_error_rate ||
					     args.mtu || args.queue_bytes || args.counters);
	if (fault->period_ns && !fault->burst_ns)
		return fail_input("--every is the period of --burst; give that too");
	if (fault->burst_ns && !fault->period_ns)
		fault->period_ns = DEFAULT_BURST_PERIOD_NS;
	if (fault->burst_ns && fault->burst_ns >= fault->period_ns)
		return fail_input("--burst must be shorter than --every, which is %s",
				  format_duration(fault->period_ns).text);
	fault->queue_bytes = args.queue_bytes;
	fault->counters = args.counters;
	fault->mtu = args.mtu;
	fault->one_class = args.dscp != ANY_CLASS;
	fault->dscp = args.dscp;
	return set_fault(call, fault);
}

static const struct option options[] = {
	OPTION("loss", OPTION_FRACTION, &args.fault.loss, .argument = "LOSS",
	       .help = "of a round trip over the link, or of a pass through the switch"),
	OPTION("dead", OPTION_FLAG, &args.dead, .help = "lose everything (the default)"),
	OPTION("corrupt", OPTION_FRACTION, &args.fault.corruption, .argument = "SHARE",
	       .help = "flip a bit of the payload in so many frames"),
	OPTION("bit-errors", OPTION_FRACTION, &args.fault.bit_error_rate, .argument = "RATE",
	       .help = "lose frames by their length, as in 1e-6"),
	OPTION("mtu", OPTION_COUNT, &args.mtu, .argument = "BYTES", .min = 68, .max = 65535,
	       .help = "lose every longer packet"),
	OPTION("dscp", OPTION_COUNT, &args.dscp, .argument = "N", .max = 63,
	       .help = "only in this class"),
	OPTION("one-way", OPTION_FLAG, &args.fault.one_way,
	       .help = "only from the end of the link that is named first"),
	OPTION("transit", OPTION_FLAG, &args.fault.transit,
	       .help = "only uSID packets that go from one port of the switch to another"),
	OPTION("flows", OPTION_FRACTION, &args.fault.flows, .argument = "SHARE",
	       .help = "only so many of the flows: a black hole"),
	OPTION("port-pairs", OPTION_FRACTION, &args.fault.port_pairs, .argument = "SHARE",
	       .help = "only uSID packets between so many of the switch's pairs of ports"),
	OPTION("burst", OPTION_DURATION, &args.fault.burst_ns, .argument = "TIME",
	       .min = FP_NS_PER_US, .help = "only for so long at a time"),
	OPTION("every", OPTION_DURATION, &args.fault.period_ns, .argument = "TIME",
	       .min = FP_NS_PER_US, .help = "from one burst to the next (default 500ms)"),
	OPTION("queue", OPTION_COUNT, &args.queue_bytes, .argument = "BYTES", .min = 16384,
	       .max = 1 << 30,
	       .help = "shape the link to its speed, so that `lab traffic` overflows this buffer"),
	OPTION("detour", OPTION_FLAG, &args.fault.detour,
	       .help = "and route round the link, as if BGP had withdrawn it"),
	OPTION("counters", OPTION_CHOICE, &args.counters, .argument = COUNTER_FAULT_NAMES,
	       .help = "emulate this in the counters and modules, at the port that is named first"),
	{},
};

const struct command lab_fault_command = {
	.name = "fault",
	.summary = "make a link or a switch lose or damage packets, silently",
	.operands = "SWITCH | NODE:PORT | NODE NODE",
	.min_operands = 1,
	.max_operands = 2,
	.options = options,
	.more_options = lab_options,
	.examples = EXAMPLES("fabprobe lab fault leaf2 spine1 --loss 1%",
			     "fabprobe lab fault h3:eth1 --dead",
			     "fabprobe lab fault spine2 --flows 2%"),
	.run = run_fault,
};

static int run_heal(const struct invocation *call)
{
	return set_fault(call, &(struct fault){});
}

const struct command lab_heal_command = {
	.name = "heal",
	.summary = "undo one fault, or all",
	.operands = "[SWITCH | NODE:PORT | NODE NODE]",
	.max_operands = 2,
	.options = lab_options,
	.examples = EXAMPLES("fabprobe lab heal spine2", "fabprobe lab heal"),
	.run = run_heal,
};
