// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `lab fault` and `lab heal`. */
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/lab/fault.h"
#include "user/output/table.h"

#define UNSET (-1.0)

static struct {
	double loss;
	bool dead;
} args = { .loss = UNSET };

static void show(const struct invocation *call, const char *target, double loss, const char *dead)
{
	struct json json;

	if (call->json) {
		json = json_begin(stdout);
		json_text(&json, "target", target);
		json_number(&json, "loss", loss);
		json_end(&json);
	} else if (loss > 0 && loss < 1) {
		say("%s now loses %s.", target, format_percent(loss).text);
	} else {
		say("%s %s.", target ? target : "The lab", loss ? dead : "is healthy again");
	}
}

static int set_loss(const struct invocation *call, double loss)
{
	AUTO_LAB struct lab lab = {};
	struct fault_target target;
	int err = lab_open(&lab, lab_name);

	if (!err && !call->operand_count) {
		err = faults_clear(&lab);
		if (!err)
			show(call, NULL, 0, NULL);
		return err;
	}
	if (!err)
		err = fault_find_target(&lab, call->operands[0], call->operands[1], &target);
	if (!err)
		err = fault_set(&lab, &target, loss);
	if (!err)
		show(call, fault_target_name(&lab, &target), loss,
		     target.link == NONE ? "now forwards nothing; its links stay up" :
					   "now drops everything; it keeps its carrier");
	return err;
}

static int run_fault(const struct invocation *call)
{
	if (args.dead && args.loss != UNSET)
		return fail_input("give --loss or --dead, not both");
	return set_loss(call, args.loss == UNSET ? 1 : args.loss);
}

const struct command lab_fault_command = {
	.name = "fault",
	.summary = "make a link or a switch lose packets, silently",
	.operands = "SWITCH | NODE:PORT | NODE NODE",
	.min_operands = 1,
	.max_operands = 2,
	.options =
		(const struct option[]){
			{ "loss", "LOSS", OPTION_FRACTION, &args.loss,
			  "of a round trip over the link, or of a pass through the switch" },
			{ "dead", NULL, OPTION_FLAG, &args.dead, "lose everything (the default)" },
			{},
		},
	.more_options = lab_options,
	.examples = EXAMPLES("fabprobe lab fault leaf2 spine1 --loss 1%",
			     "fabprobe lab fault h3:eth1 --dead", "fabprobe lab fault spine2"),
	.run = run_fault,
};

static int run_heal(const struct invocation *call)
{
	return set_loss(call, 0);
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
