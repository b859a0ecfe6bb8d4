// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/units.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "maps/address.h"

#define DIGITS "0123456789"

struct unit {
	const char *suffix;
	double factor;
};

/* Reads a plain decimal number, and returns what follows it less blanks; NULL if there is none. */
static const char *read_number(const char *text, double *value)
{
	char *end;

	if (!(isdigit((uint8_t)text[0]) || text[0] == '.') || !strncasecmp(text, "0x", 2))
		return NULL;
	*value = strtod(text, &end);
	return end > text && isfinite(*value) ? end + strspn(end, " ") : NULL;
}

const char *parse_count(const char *text, uint64_t *count)
{
	size_t digits = strspn(text, DIGITS);
	const char *rest;
	double value;

	if (digits && digits < 20 && !text[digits]) {
		for (*count = 0; *text; text++)
			*count = *count * 10 + (*text - '0');
		return NULL;
	}
	/* Programs that keep numbers as floats write 1e4 or 10000.0. */
	rest = read_number(text, &value);
	if (!rest || *rest || value != floor(value) || value >= 1e19)
		return "a whole number";
	*count = (uint64_t)value;
	return NULL;
}

const char *parse_duration(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "ns", 1 },   { "us", 1e3 },	{ "µs", 1e3 },	 { "ms", 1e6 },	   { "s", 1e9 },
		{ "m", 6e10 }, { "min", 6e10 }, { "h", 3.6e12 }, { "d", 8.64e13 },
	};
	double value;
	const char *suffix = read_number(text, &value);

	for (size_t i = 0; suffix && i < ARRAY_SIZE(units); i++)
		if (!strcmp(suffix, units[i].suffix) && value * units[i].factor < 9e18) {
			*ns = llround(value * units[i].factor);
			return NULL;
		}
	return "a duration with a unit, such as 250us, 1ms, 10s or 5m";
}

static bool is_rate_suffix(const char *text)
{
	static const char *const spellings[] = { "",	  "b",	  "bps", "b/s", "bit",
						 "bit/s", "bits", "bE",	 "E" };

	/* A capital B before "ps" or "/s" would be bytes. */
	if (text[0] == 'B' && (text[1] == 'p' || text[1] == '/'))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (!strcasecmp(text, spellings[i]))
			return true;
	return false;
}

const char *parse_speed(const char *text, uint64_t *bps)
{
	static const char prefixes[] = "KMGT";
	const char *expected = "a speed from 1M to 10T, such as 400G or 100M";
	double value;
	const char *suffix = read_number(text, &value);
	const char *prefix = suffix && *suffix ? strchr(prefixes, toupper((uint8_t)*suffix)) : NULL;

	if (!suffix || !is_rate_suffix(suffix + !!prefix))
		return expected;
	if (prefix)
		value *= pow(1000, (double)(prefix - prefixes + 1));
	else if (!*suffix && (value < 1000 || value > (double)MAX_SPEED_BPS / 1e6))
		return "a speed with a suffix, such as 400G or 100M";
	else if (!*suffix)
		value *= 1e6; /* as ethtool and SONiC write it */
	if (value < MIN_SPEED_BPS || value > MAX_SPEED_BPS)
		return expected;
	*bps = llround(value);
	return NULL;
}

const char *parse_fraction(const char *text, double *fraction)
{
	double value = 0;
	const char *suffix = read_number(text, &value);

	if (suffix && !strcmp(suffix, "%")) {
		value /= 100;
		suffix++;
	}
	if (!suffix || *suffix || value > 1)
		return "a fraction from 0 to 1 or a percentage, such as 0.01 or 1%";
	*fraction = value;
	return NULL;
}

const char *parse_bool(const char *text, bool *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcasecmp(text, words[i])) {
			*value = i % 2;
			return NULL;
		}
	return "true or false";
}

/* Unlike inet_pton(), takes the zero padding that spreadsheets add, as decimal. */
static bool read_ipv4(const char *text, uint8_t *bytes)
{
	for (int i = 0; i < 4; i++) {
		size_t digits = strspn(text, DIGITS);
		unsigned long value = strtoul(text, NULL, 10);

		if (!digits || digits > 3 || value > 255 || text[digits] != (i < 3 ? '.' : '\0'))
			return false;
		bytes[i] = value;
		text += digits + 1;
	}
	return true;
}

const char *parse_address(const char *text, union fp_addr *addr, int *prefix_len)
{
	union fp_addr parsed = FP_ADDR_IPV4(0, 0, 0, 0);
	AUTO_FREE char *copy = xstrdup(text);
	char *slash = strchr(copy, '/');
	bool ipv6 = strchr(copy, ':');
	uint64_t len = 0;

	if (slash)
		*slash++ = '\0';
	if (ipv6 ? inet_pton(AF_INET6, copy, parsed.bytes) != 1 :
		   !read_ipv4(copy, parsed.bytes + 12))
		return "an IP address";
	if (slash && (parse_count(slash, &len) || len > (ipv6 ? 128 : 32)))
		return ipv6 ? "a prefix length of at most 128" : "a prefix length of at most 32";
	*addr = parsed;
	if (prefix_len)
		*prefix_len = slash ? (int)len : -1;
	return NULL;
}

const char *parse_mac(const char *text, uint8_t mac[FP_MAC_LEN])
{
	uint64_t value = 0;
	int digits = 0;

	/* The separators may be colons, dashes, or Cisco's dots. */
	for (; isxdigit((uint8_t)*text) || (*text && digits % 2 == 0 && strchr(":-.", *text));
	     text++)
		if (isxdigit((uint8_t)*text)) {
			value = value << 4 | strtoul((char[]){ *text, '\0' }, NULL, 16);
			digits++;
		}
	if (*text || digits != 2 * FP_MAC_LEN)
		return "a MAC address, such as 02:00:5e:10:00:01";
	for (int i = FP_MAC_LEN - 1; i >= 0; i--, value >>= 8)
		mac[i] = value;
	return NULL;
}

PRINTF_LIKE(1, 2) static struct short_text short_printf(const char *format, ...)
{
	struct short_text result;
	va_list args;

	va_start(args, format);
	vsnprintf(result.text, sizeof(result.text), format, args);
	va_end(args);
	return result;
}

struct short_text format_count(uint64_t count)
{
	if (count < 1000)
		return short_printf("%" PRIu64, count);
	return short_printf("%.40s,%03" PRIu64, format_count(count / 1000).text, count % 1000);
}

/* Three significant digits in the largest unit that gives at least 1. */
static struct short_text scaled(double value, const struct unit *units, size_t count)
{
	size_t i = count - 1;

	while (i && value < units[i].factor * 0.9995)
		i--;
	value /= units[i].factor;
	if (value >= 999.5)
		return short_printf("%.0f %s", value, units[i].suffix);
	return short_printf("%.3g %s", value, units[i].suffix);
}

struct short_text format_duration(uint64_t ns)
{
	static const struct unit units[] = {
		{ "ns", 1 },  { "us", 1e3 },   { "ms", 1e6 },
		{ "s", 1e9 }, { "min", 6e10 }, { "h", 3.6e12 },
	};

	return scaled((double)ns, units, ARRAY_SIZE(units));
}

struct short_text format_speed(double bps)
{
	static const struct unit units[] = {
		{ "bit/s", 1 },	   { "kbit/s", 1e3 },  { "Mbit/s", 1e6 },
		{ "Gbit/s", 1e9 }, { "Tbit/s", 1e12 },
	};

	return scaled(bps, units, ARRAY_SIZE(units));
}

struct short_text format_bytes(double bytes)
{
	static const struct unit units[] = {
		{ "B", 1 },	   { "KiB", 0x1p10 }, { "MiB", 0x1p20 },
		{ "GiB", 0x1p30 }, { "TiB", 0x1p40 },
	};

	return scaled(bytes, units, ARRAY_SIZE(units));
}

struct short_text format_percent(double fraction)
{
	double percent = 100 * fraction;
	int decimals = percent > 0 && percent < 9.95 ? 1 - (int)floor(log10(percent * 1.005)) : 0;

	/* A fraction just under 1 must not be rounded to 100%. */
	if (percent >= 99.5 && percent < 100)
		return short_printf("%.2f%%", MIN(percent, 99.99));
	return short_printf("%.*f%%", MIN(decimals, 12), percent);
}

struct short_text format_time(uint64_t wall_ms)
{
	time_t seconds = (time_t)(wall_ms / 1000), now = time(NULL);
	struct short_text result = {};
	struct tm then, today;

	if (!localtime_r(&seconds, &then) || !localtime_r(&now, &today))
		return short_printf("%" PRIu64 " ms", wall_ms);
	if (then.tm_year == today.tm_year && then.tm_yday == today.tm_yday)
		strftime(result.text, sizeof(result.text), "%T", &then);
	else
		strftime(result.text, sizeof(result.text), "%F %T", &then);
	return result;
}

struct short_text format_address(const union fp_addr *addr)
{
	struct short_text result;

	if (addr_is_ipv4(addr))
		inet_ntop(AF_INET, addr->bytes + 12, result.text, sizeof(result.text));
	else
		inet_ntop(AF_INET6, addr->bytes, result.text, sizeof(result.text));
	return result;
}

struct short_text format_mac(const uint8_t mac[FP_MAC_LEN])
{
	return short_printf("%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2], mac[3], mac[4],
			    mac[5]);
}
