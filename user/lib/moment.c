// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/moment.h"

#include <string.h>
#include <time.h>

#include "user/lib/units.h"

/* Unix times from 2001 to 2248 in seconds, and the same in milliseconds. */
#define FIRST_SECOND 1000000000ULL
#define LAST_SECOND 8790000000ULL

static bool read_ago(const char *text, uint64_t now_ms, uint64_t *wall_ms)
{
	AUTO_FREE char *copy = xstrdup(text + (text[0] == '-'));
	size_t len = strlen(copy);
	uint64_t ago_ns = 0;

	if (len > 4 && !strcmp(copy + len - 4, " ago"))
		copy[len - 4] = '\0';
	if (strcmp(text, "now") != 0 && parse_duration(copy, &ago_ns))
		return false;
	*wall_ms = now_ms - MIN(now_ms - 1, ago_ns / FP_NS_PER_MS);
	return true;
}

static bool read_unix(const char *text, uint64_t *wall_ms)
{
	if (parse_count(text + (text[0] == '@'), wall_ms))
		return false;
	if (*wall_ms <= LAST_SECOND)
		*wall_ms *= 1000;
	return *wall_ms >= 1000 * FIRST_SECOND && *wall_ms <= 1000 * LAST_SECOND;
}

/* Returns what follows the time of day, or NULL. Fractions of a second are dropped. */
static const char *read_clock(const char *text, struct tm *fields)
{
	fields->tm_sec = 0;
	text = strptime(text, "%H:%M", fields);
	if (text && *text == ':')
		text = strptime(text, ":%S", fields);
	return text && *text == '.' ? text + 1 + strspn(text + 1, "0123456789") : text;
}

static bool read_date(const char *text, uint64_t *wall_ms)
{
	struct tm fields = { .tm_isdst = -1 }, zone = {};
	time_t seconds;
	int day;

	text = strptime(text, "%Y-%m-%d", &fields);
	if (text && (*text == 'T' || *text == ' '))
		text = read_clock(text + 1, &fields);
	if (!text)
		return false;
	day = fields.tm_mday;
	if (*text) {
		text = strptime(text, " %z", &zone);
		seconds = timegm(&fields) - zone.tm_gmtoff;
	} else {
		seconds = mktime(&fields);
	}
	*wall_ms = (uint64_t)seconds * 1000;
	/* The library would take 30 February for a day in March. */
	return text && !*text && fields.tm_mday == day && seconds > 0 &&
	       (uint64_t)seconds <= LAST_SECOND;
}

static bool read_time_of_day(const char *text, uint64_t now_ms, uint64_t *wall_ms)
{
	time_t now = (time_t)(now_ms / 1000), seconds;
	struct tm fields;

	text = read_clock(text, localtime_r(&now, &fields));
	if (!text || *text)
		return false;
	fields.tm_isdst = -1;
	seconds = mktime(&fields);
	if (seconds > now) {
		fields.tm_mday--;
		fields.tm_isdst = -1;
		seconds = mktime(&fields);
	}
	*wall_ms = (uint64_t)seconds * 1000;
	return true;
}

const char *parse_moment(const char *text, uint64_t now_ms, uint64_t *wall_ms)
{
	if (read_ago(text, now_ms, wall_ms) || read_unix(text, wall_ms) ||
	    read_date(text, wall_ms) || read_time_of_day(text, now_ms, wall_ms))
		return NULL;
	return "a time such as 10m (ago), 14:03, 2026-12-25T14:03:00Z or Unix seconds";
}

struct short_text format_utc(uint64_t wall_ms)
{
	time_t seconds = (time_t)(MIN(wall_ms, MAX_TIME_MS) / 1000);
	AUTO_FREE char *text = NULL;
	struct short_text result;
	struct tm utc = {};

	gmtime_r(&seconds, &utc);
	text = xasprintf("%d-%02d-%02d %02d:%02d:%02d UTC", utc.tm_year + 1900, utc.tm_mon + 1,
			 utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec);
	COPY_TEXT(result.text, text);
	return result;
}
