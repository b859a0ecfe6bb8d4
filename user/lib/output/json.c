// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/output/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static void on_print(void *out, const char *text, size_t len)
{
	/* Most pieces are one quote, colon or comma. */
	if (len == 1)
		putc_unlocked(*text, (FILE *)out);
	else
		fwrite_unlocked(text, 1, len, out);
}

static void put_string(struct json *json, const char *text)
{
	AUTO_FREE char *clean = is_printable(text) ? NULL : printable(text);

	if (clean)
		text = clean;
	yajl_gen_string(json->generator, (const unsigned char *)text, strlen(text));
}

static yajl_gen after_key(struct json *json, const char *key)
{
	if (key)
		put_string(json, key);
	return json->generator;
}

struct json json_begin(FILE *out)
{
	struct json json = { yajl_gen_alloc(NULL), out };

	yajl_gen_config(json.generator, yajl_gen_print_callback, on_print, out);
	json_object(&json, NULL);
	return json;
}

void json_end(struct json *json)
{
	json_object_end(json);
	fputc('\n', json->out);
	yajl_gen_free(TAKE(json->generator, NULL));
}

void json_object(struct json *json, const char *key)
{
	yajl_gen_map_open(after_key(json, key));
}

void json_object_end(struct json *json)
{
	yajl_gen_map_close(json->generator);
}

void json_list(struct json *json, const char *key)
{
	yajl_gen_array_open(after_key(json, key));
}

void json_list_end(struct json *json)
{
	yajl_gen_array_close(json->generator);
}

void json_text(struct json *json, const char *key, const char *text)
{
	after_key(json, key);
	if (text)
		put_string(json, text);
	else
		yajl_gen_null(json->generator);
}

void json_texts(struct json *json, const char *key, const char *const *texts, size_t count)
{
	json_list(json, key);
	for (size_t i = 0; i < count; i++)
		json_text(json, NULL, texts[i]);
	json_list_end(json);
}

void json_count(struct json *json, const char *key, uint64_t count)
{
	char text[24];

	yajl_gen_number(after_key(json, key), text,
			snprintf(text, sizeof(text), "%" PRIu64, count));
}

void json_signed(struct json *json, const char *key, int64_t value)
{
	yajl_gen_integer(after_key(json, key), value);
}

void json_number(struct json *json, const char *key, double value)
{
	char text[32];
	/* Rates are large and whole; fractions need no more than six digits. */
	int len = snprintf(text, sizeof(text), "%.*g", fabs(value) >= 1e6 ? 15 : 6,
			   fabs(value) >= 1e6 ? round(value) : value);

	if (isfinite(value))
		yajl_gen_number(after_key(json, key), text, len);
	else
		json_text(json, key, NULL);
}

void json_bool(struct json *json, const char *key, bool value)
{
	yajl_gen_bool(after_key(json, key), value);
}

void json_address(struct json *json, const char *key, const union fp_addr *addr)
{
	json_text(json, key, format_address(addr).text);
}

void json_text_if(struct json *json, const char *key, const char *text)
{
	if (text)
		json_text(json, key, text);
}

void json_count_if(struct json *json, const char *key, uint64_t count)
{
	if (count)
		json_count(json, key, count);
}
