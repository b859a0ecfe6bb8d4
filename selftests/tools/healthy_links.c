// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * healthy_links SEED REPORTS: prints the findings on so many healthy fleets of 32,768 links, each
 * drawn afresh, and then how many of 100 dirty connectors are found in one more.
 */
#include <math.h>
#include <stdio.h>

#include "selftests/support/random.h"
#include "selftests/support/read_fabric.h"

#define LANES 4
#define LINE_BITS (425e9 * READ_WINDOW_MS / 1000)
#define DIRTY_LINKS 100

static double normal(double mean, double deviation)
{
	return mean + deviation * sqrt(-2 * log(random_unit())) * cos(2 * M_PI * random_unit());
}

static uint32_t nanowatts(double dbm)
{
	return (uint32_t)(1e6 * pow(10, dbm / 10));
}

static uint64_t poisson(double mean)
{
	uint64_t count = 0;
	double sum = -log(random_unit());

	if (mean > 50)
		return (uint64_t)MAX(normal(mean, sqrt(mean)), 0);
	for (; sum < mean; count++)
		sum -= log(random_unit());
	return count;
}

/*
 * Modules send 1.5 dBm with a deviation of 0.6 dB, and their lanes differ by 0.5 dB more, within
 * the limits that a factory tests. A fibre loses 0.5 to 2.5 dB, and its lanes differ by 0.4 dB.
 * Each reading has wandered by 0.25 dB since the first.
 */
static void draw_light(struct fp_light *sender, struct fp_light *receiver)
{
	double module_dbm = normal(1.5, 0.6), loss_db = 0.5 + 2 * random_unit();
	double bias_ua = normal(60000, 6000);

	for (size_t lane = 0; lane < LANES; lane++) {
		double drawn = normal(module_dbm, 0.5), sent = MAX(MIN(drawn, 3.5), -1.5);
		double lost = normal(loss_db, 0.4), received = sent - MAX(lost, 0.2);

		sender->first[FP_GAUGE_TX][lane] = nanowatts(sent);
		sender->now[FP_GAUGE_TX][lane] = nanowatts(normal(sent, 0.25));
		receiver->first[FP_GAUGE_RX][lane] = nanowatts(received);
		receiver->now[FP_GAUGE_RX][lane] = nanowatts(normal(received, 0.25));
		sender->first[FP_GAUGE_BIAS][lane] = (uint32_t)(bias_ua * normal(1, 0.05));
		sender->now[FP_GAUGE_BIAS][lane] =
			(uint32_t)(sender->first[FP_GAUGE_BIAS][lane] * normal(1, 0.04));
	}
	sender->temperature_mc = (uint32_t)normal(50000, 3500);
}

/*
 * Ratios before FEC spread from 1e-12 to 1e-6, and vary twofold with time. The tail is that of a
 * real histogram: one error in a million begins a burst of four symbols, and each further symbol
 * halves the count. A burst that FEC loses takes two interleaved codewords and up to eight frames.
 */
static void draw_errors(struct link_end *end)
{
	double usual = LINE_BITS * pow(10, -12 + 6 * random_unit());
	double bits = usual * exp(normal(0, 0.35)), bursts = 1e-6 * bits;
	uint64_t lost = poisson(bursts / (1 << 11));

	end->recent[LINK_corrected_bits] = poisson(bits);
	end->earlier_corrections = usual * 1000 / READ_WINDOW_MS;
	end->recent[LINK_nearly_lost_codewords] = poisson(bursts * 15 / (1 << 11));
	end->recent[LINK_lost_codewords] = 2 * lost;
	end->recent[LINK_fcs_errors] = lost * random_below(9);
	end->totals[LINK_fcs_errors] = random_chance(0.1) ? random_below(1000000) : 0;
	end->recent[LINK_pauses_sent] = random_below(5000);
	end->recent[LINK_pauses_received] = random_below(5000);
}

static void draw_fleet(struct read_fabric *fabric)
{
	struct link_end *ends = fabric->snapshot.link_ends.items;

	for (uint32_t port = 0; port < fabric->topology->ports.count; port++) {
		draw_light(&ends[port].light, &ends[port_peer(fabric->topology, port)].light);
		draw_errors(&ends[port]);
	}
}

static size_t find_dirty_links(struct read_fabric *fabric)
{
	size_t step = fabric->snapshot.link_ends.count / DIRTY_LINKS, found = 0;

	for (size_t i = 0; i < DIRTY_LINKS; i++) {
		struct link_end *end = &fabric->snapshot.link_ends.items[i * step];

		end->light.now[FP_GAUGE_RX][random_below(LANES)] /= 3;
		end->recent[LINK_lost_codewords] = 20;
	}
	read_fabric_report(fabric);
	vec_for_each(finding, &fabric->report.findings)
		found += finding->repair == REPAIR_CLEAN_CONNECTOR;
	return found;
}

int main(int argc, char **argv)
{
	AUTO_READ_FABRIC struct read_fabric fabric = {};
	size_t findings = 0, lost = 0;

	if (argc != 3)
		return EXIT_BAD_INPUT;
	random_seed(strtoull(argv[1], NULL, 10));
	read_fabric_make(&fabric, (struct read_shape){ 16, 32, 16, 32, 32 });
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
		draw_fleet(&fabric);
		vec_for_each(end, &fabric.snapshot.link_ends)
			lost += !!end->recent[LINK_lost_codewords];
		read_fabric_report(&fabric);
		vec_for_each(finding, &fabric.report.findings) {
			fprintf(stderr, "%s\n", finding->message);
			findings++;
		}
	}
	printf("{\"links\": %zu, \"findings\": %zu, \"ends_that_lost_codewords\": %zu, \"cleaned\": %zu}\n",
	       fabric.topology->links.count, findings, lost, find_dirty_links(&fabric));
	return 0;
}
