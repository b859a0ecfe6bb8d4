// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Weighs findings, incidents, incasts and proofs into a verdict. */
#include <math.h>

#include "user/analysis/job/judge.h"
#include "user/analysis/recovery.h"
#include "user/lib/moment.h"

/* A bound that is looser than this clears no job: RDMA is already crawling at such a loss. */
#define CLEAN_LOSS 1e-2

const char *job_verdict_name(enum job_verdict verdict)
{
	static const char *const names[] = {
		[JOB_NETWORK] = "network",
		[JOB_CLEAN] = "clean",
		[JOB_UNKNOWN] = "unknown",
	};

	return names[verdict];
}

/* The other findings say that probing is not working, and so only that evidence is missing. */
static bool is_harm(const struct finding *finding)
{
	enum subject subject = finding_kinds[finding->kind].subject;

	if (subject == SUBJECT_HOST || finding->kind == KIND_never_answered)
		return false;
	return finding->harm || finding->counts.sent || finding->level == LEVEL_FAIL;
}

/* A drain makes a finding info, but the part harms a job that has no other way all the same. */
static bool is_excused(const struct finding *finding)
{
	const struct kind_info *kind = &finding_kinds[finding->kind];

	return finding->level == LEVEL_INFO &&
	       (!kind->denies_paths || kind->subject == SUBJECT_PATH);
}

static bool is_pause(const struct finding *finding)
{
	return finding->kind == KIND_pause_storm || finding->kind == KIND_pause_deadlock;
}

static void take_fault(struct judge *self, const struct finding *finding)
{
	struct job_fault fault = period_of_finding(self, finding);

	if (self->question->until_ms && fault.from_ms > self->question->until_ms)
		judge_adds(self, missing, "evidence without what began after the period, at %s: %s",
			   format_utc(fault.from_ms).text, finding->message);
	else
		vec_push(&self->answer->faults, fault);
}

static void take_finding(struct judge *self, const struct finding *finding)
{
	enum overlap overlap = reach_overlap(self, finding);

	if (overlap == OVERLAP_NONE || is_excused(finding))
		return;
	/* The job's own links may be proven better than the tier that they are not part of. */
	if (finding->tier && finding->has_loss && self->answer->loss_bound < finding->loss_low)
		return;
	if (overlap == OVERLAP_DRAINED)
		judge_adds(self, notes, "the job is taken to have kept off a drained part: %s",
			   finding->message);
	else if (overlap == OVERLAP_MAYBE)
		judge_adds(self, missing, "whether this fault is on one of the job's links: %s",
			   finding->message);
	else if (finding->kind == KIND_config_drift)
		judge_adds(self, notes, "%s", finding->message);
	else if (is_harm(finding))
		take_fault(self, finding);
	else
		judge_adds(self, missing, "%s", finding->message);
}

static void take_findings(struct judge *self)
{
	vec_for_each(finding, &self->report->findings) {
		if (!is_pause(finding))
			take_finding(self, finding);
		else if (pauses_take_storm(self, finding))
			take_fault(self, finding);
	}
}

static void take_incasts(struct judge *self)
{
	const struct job_question *question = self->question;

	vec_for_each(incast, &self->report->incasts) {
		bool met = reach_has_host(self, incast->destination_node);

		for (size_t i = 0; i < incast->source_count; i++)
			met |= reach_has_host(self, incast->sources[i].node);
		if (met &&
		    (double)incast->time_ms + incast->duration_ms >= (double)question->since_ms &&
		    (!question->until_ms || incast->time_ms <= question->until_ms))
			vec_push(&self->answer->incasts, *incast);
	}
}

/* The links that fall short in one way, and the first of them. */
struct lacking {
	size_t count;
	struct link_name example;
};

static void fall_short(struct lacking *lacking, struct link_name link)
{
	if (!lacking->count++)
		lacking->example = link;
}

static void say_lacking(struct judge *self, const struct lacking *lacking, const char *what)
{
	if (lacking->count)
		judge_adds(self, missing, "%s %s of the job's %s links, such as %s - %s", what,
			   format_count(lacking->count).text,
			   format_count(self->answer->links).text, lacking->example.ends[0],
			   lacking->example.ends[1]);
}

/* Half a minute's outage kills a job, and is lost in the average of a week. */
static void prove_links(struct judge *self)
{
	const struct topology *topology = self->topology;
	struct lacking unproven = {}, interrupted = {};
	AUTO_PROOF struct proof proof = {};

	proof_begin(&proof, self->fleet, &self->report->findings);
	vec_for_each(link, &topology->links) {
		struct link_name name = { { port_name(topology, link->ends[0]),
					    port_name(topology, link->ends[1]) } };
		struct loss_bound bound = { .loss = 1 };
		uint32_t part;

		if (self->link_reach[link - topology->links.items] != REACH_USED)
			continue;
		part = fleet_find_link(self->fleet, name.ends[0], name.ends[1]);
		if (part != NONE && !proof.troubled[part])
			bound = proof_bound(&proof, part);
		self->answer->links++;
		self->answer->loss_bound = fmax(self->answer->loss_bound, bound.loss);
		if (bound.loss > CLEAN_LOSS)
			fall_short(&unproven, name);
		else if (bound.counts.outages)
			fall_short(&interrupted, name);
	}
	say_lacking(self, &unproven, "probes prove nothing of");
	say_lacking(self, &interrupted, "a shorter period, to locate an outage of the probes over");
}

/* Returns false for an incident that says nothing of the job's traffic. */
static bool as_finding(const struct incident *incident, struct finding *finding)
{
	*finding = (struct finding){
		.level = strcmp(incident->level, "fail") != 0 ? LEVEL_WARN : LEVEL_FAIL,
		.link = incident->link,
		.node = incident->node,
		.links = incident->links.items,
		.link_count = incident->links.count,
		.harm = incident->worst_loss,
	};
	if (!incident_kind(incident, &finding->kind))
		return false;
	finding->ambiguous = finding->kind == KIND_ambiguous;
	/* The journal does not know a storm's victims, so only its root can count. */
	if (is_pause(finding))
		finding->node = incident->place;
	return finding_kinds[finding->kind].subject != SUBJECT_FABRIC &&
	       (finding->node || finding->link.ends[0] || finding->link_count) &&
	       (is_harm(finding) || is_pause(finding));
}

/*
 * An incident is seen up to a report's window after its fault has gone. So near the period's start
 * the evidence decides, where it is complete.
 */
static bool was_met(const struct judge *self, const struct incident *incident)
{
	uint64_t since_ms = self->question->since_ms;

	if (incident->first_ms > since_ms + REPAIR_SHADOW_MS)
		return true;
	return self->answer->missing.count &&
	       (incident->first_ms >= since_ms || incident->last_ms > since_ms + REPAIR_SHADOW_MS);
}

static bool has_fault_of(const struct judge *self, const struct incident *incident)
{
	CLEANUP(arena_free) struct arena arena = {};

	vec_for_each(fault, &self->answer->faults)
		if (!strcmp(finding_where(fault->finding, &arena), incident->place))
			return true;
	return false;
}

static void take_incidents(struct judge *self)
{
	vec_for_each(incident, &self->question->incidents->list) {
		struct finding finding;

		if (as_finding(incident, &finding) &&
		    reach_overlap(self, &finding) == OVERLAP_SURE &&
		    (was_met(self, incident) || has_fault_of(self, incident)))
			vec_push(&self->answer->incidents, incident);
	}
}

static void weigh_evidence(struct judge *self)
{
	const char *why = self->question->no_evidence;

	if (!self->report->nodes) {
		judge_adds(self, missing, "%s",
			   why ? why : "no snapshot is of those nodes and that time");
		return;
	}
	prove_links(self);
	if (!self->answer->links)
		judge_adds(self, missing, "the topology has no link for those nodes");
	period_check(self);
	take_findings(self);
	take_incasts(self);
	pauses_take_nics(self);
}

void job_judge(const struct job_question *question, const struct fleet *fleet,
	       const struct report *report, struct job_answer *answer)
{
	CLEANUP(reach_free)
	struct judge self = { .question = question,
			      .topology = question->topology,
			      .fleet = fleet,
			      .report = report,
			      .answer = answer };

	if (question->doubt)
		judge_adds(&self, missing, "%s", question->doubt);
	reach_find(&self);
	weigh_evidence(&self);
	take_incidents(&self);
	if (!answer->links)
		answer->loss_bound = 1;
	if (answer->faults.count || answer->incidents.count || answer->incasts.count)
		answer->verdict = JOB_NETWORK;
	else
		answer->verdict = answer->missing.count ? JOB_UNKNOWN : JOB_CLEAN;
}

void job_answer_free(struct job_answer *answer)
{
	vec_free(&answer->faults);
	vec_free(&answer->incidents);
	vec_free(&answer->incasts);
	vec_free(&answer->pauses);
	vec_free(&answer->missing);
	vec_free(&answer->notes);
	arena_free(&answer->arena);
}
