// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <curl/curl.h>
#include <string.h>

#include "user/collect/prometheus/query.h"
#include "user/lib/input/input.h"
#include "user/lib/input/json.h"
#include "user/lib/vec.h"

#define MAX_REPLY_BYTES (256U << 20)
#define MAX_TOKEN_BYTES 65536

struct query_client {
	CURL *curl;
	char *server; /* for messages: the URL without a password */
	char why[CURL_ERROR_SIZE];
	VEC(char) reply;
	struct json_parser *parser;
};

static size_t on_data(const char *data, size_t size, size_t count, void *context)
{
	struct query_client *client = context;

	if (client->reply.count + count > MAX_REPLY_BYTES)
		return 0;
	vec_reserve(&client->reply, client->reply.count + count + 1);
	*(char *)mempcpy(client->reply.items + client->reply.count, data, count) = '\0';
	client->reply.count += count;
	return count;
}

static void url_free(CURLU **url)
{
	curl_url_cleanup(*url);
}

static void curl_text_free(char **text)
{
	curl_free(*text);
}

static int set_url(struct query_client *client, const char *text)
{
	CLEANUP(curl_text_free) char *path = NULL, *full = NULL, *shown = NULL;
	CLEANUP(url_free) CURLU *url = curl_url();
	AUTO_FREE char *endpoint = NULL;
	size_t len;

	if ((strncasecmp(text, "http://", 7) != 0 && strncasecmp(text, "https://", 8) != 0) ||
	    curl_url_set(url, CURLUPART_URL, text, 0) ||
	    curl_url_get(url, CURLUPART_PATH, &path, 0))
		return fail_input(
			"--prometheus is not a URL; write one such as http://prometheus:9090");
	for (len = strlen(path); len && path[len - 1] == '/';)
		path[--len] = '\0';
	/* People give the server, its API or the endpoint itself. */
	if (strstr(path, "/api/v1"))
		*strstr(path, "/api/v1") = '\0';
	endpoint = xasprintf("%s/api/v1/query", path);
	if (curl_url_set(url, CURLUPART_PATH, endpoint, 0) ||
	    curl_url_get(url, CURLUPART_URL, &full, 0) ||
	    curl_url_set(url, CURLUPART_PASSWORD, NULL, 0) ||
	    curl_url_set(url, CURLUPART_QUERY, NULL, 0) ||
	    curl_url_get(url, CURLUPART_URL, &shown, 0))
		return fail_system(-ENOMEM, "libcurl cannot build the URL");
	client->server = xstrdup(shown);
	curl_easy_setopt(client->curl, CURLOPT_URL, full);
	return 0;
}

/* From a file, since a command line is there for every user to read. */
static int set_token(struct query_client *client, const char *path)
{
	AUTO_INPUT struct input *input = NULL;
	int result = input_open_text(path, MAX_TOKEN_BYTES, &input);
	char *line = NULL;
	size_t len;

	if (!result)
		result = input_line(input, MAX_TOKEN_BYTES, &line, &len);
	if (result < 0)
		return result;
	line = result ? strtok(line, " \t") : NULL;
	if (!line || strtok(NULL, " \t") || !is_printable(line))
		return fail_input(
			"%s holds no bearer token; write the token alone on its first line", path);
	curl_easy_setopt(client->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
	curl_easy_setopt(client->curl, CURLOPT_XOAUTH2_BEARER, line);
	return 0;
}

int query_open(const struct query_options *options, struct query_client **opened)
{
	CLEANUP(query_close) struct query_client *client = xcalloc(1, sizeof(*client));
	int err;

	client->parser = json_parser_new();
	client->curl = curl_easy_init();
	if (!client->curl)
		return fail_system(-ENOMEM, "libcurl does not start");
	if (options->ca_file && access(options->ca_file, R_OK))
		return fail_input("cannot read %s: %m", options->ca_file);
	if (options->ca_file)
		curl_easy_setopt(client->curl, CURLOPT_CAINFO, options->ca_file);
	curl_easy_setopt(client->curl, CURLOPT_TIMEOUT_MS,
			 (long)(options->timeout_ns / FP_NS_PER_MS));
	curl_easy_setopt(client->curl, CURLOPT_ACCEPT_ENCODING, "");
	curl_easy_setopt(client->curl, CURLOPT_USERAGENT, "fabprobe/" FABPROBE_VERSION);
	curl_easy_setopt(client->curl, CURLOPT_ERRORBUFFER, client->why);
	curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, client);
	err = set_url(client, options->url);
	if (!err && options->token_file)
		err = set_token(client, options->token_file);
	if (!err)
		*opened = TAKE(client, NULL);
	return err;
}

void query_close(struct query_client **pointer)
{
	struct query_client *client = TAKE(*pointer, NULL);

	if (!client)
		return;
	curl_easy_cleanup(client->curl);
	json_parser_free(&client->parser);
	vec_free(&client->reply);
	free(client->server);
	free(client);
}

static const char *transfer_cure(CURLcode code)
{
	switch (code) {
	case CURLE_OPERATION_TIMEDOUT:
		return "; --timeout allows longer";
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE: /* also where the system has no certificates */
		return "; give its authority's certificate, in PEM, with --ca-file";
	default:
		return "";
	}
}

static int fail_transfer(const struct query_client *client, CURLcode code)
{
	if (code == CURLE_WRITE_ERROR)
		return fail_system(-E2BIG, "the reply of %s is over the limit of 256 MiB",
				   client->server);
	return fail_system(-EIO, "cannot query %s: %s%s", client->server,
			   client->why[0] ? client->why : curl_easy_strerror(code),
			   transfer_cure(code));
}

static int read_reply(struct query_client *client, const struct doc **series)
{
	const char *words = client->reply.count ? client->reply.items : "";
	const struct doc *doc = NULL;
	long status = 0;

	curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
	json_parser_begin(client->parser, client->server, 1);
	if (json_parser_feed(client->parser, words, client->reply.count, &doc) <= 0)
		doc = NULL;
	error_clear();
	*series = doc_find(doc_find(doc, "data"), "result");
	if (status == 200 && *series && (*series)->kind == DOC_LIST)
		return 0;
	if (doc_text(doc, "error"))
		words = doc_text(doc, "error");
	/* Sample and series limits are answered with 422, and a query that ran too long with 503.
	 */
	return fail_system(status == 422 || status == 503 ? -E2BIG : -EIO,
			   "%s answered with status %ld, \"%.*s\"%s", client->server, status,
			   (int)MIN(strcspn(words, "\r\n"), 300), words,
			   status == 401 || status == 403 ?
				   "; give a valid bearer token with --token-file" :
			   status < 400 || status == 404 ? "; that is not Prometheus's query API" :
							   "");
}

int query_instant(struct query_client *client, const char *selector, uint64_t time_ms,
		  const struct doc **series)
{
	CLEANUP(curl_text_free) char *escaped = curl_easy_escape(client->curl, selector, 0);
	/* Without `nocache`, VictoriaMetrics answers for 30 s ago. */
	AUTO_FREE char *form =
		xasprintf("nocache=1&time=%.3f&query=%s", (double)time_ms / 1e3, escaped);
	CURLcode code;

	client->reply.count = 0;
	client->why[0] = '\0';
	curl_easy_setopt(client->curl, CURLOPT_COPYPOSTFIELDS, form);
	code = curl_easy_perform(client->curl);
	return code ? fail_transfer(client, code) : read_reply(client, series);
}
