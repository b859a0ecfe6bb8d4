// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <curl/curl.h>
#include <time.h>

#include "loader/base/clock.h"
#include "user/collect/prometheus/query.h"
#include "user/lib/input/input.h"
#include "user/lib/input/json.h"
#include "user/lib/vec.h"

#define MAX_REPLY_BYTES (256U << 20)
#define MAX_TOKEN_BYTES 65536
#define MAX_RETRIES 5
#define FIRST_BACKOFF_MS 200

#define HTTP_OK 200
#define HTTP_BAD_REQUEST 400
#define HTTP_UNAUTHORIZED 401
#define HTTP_FORBIDDEN 403
#define HTTP_NOT_FOUND 404
#define HTTP_UNPROCESSABLE 422
#define HTTP_TOO_MANY_REQUESTS 429
#define HTTP_SERVER_ERROR 500
#define HTTP_UNAVAILABLE 503

struct query_client {
	CURL *curl;
	char *server; /* for messages: the URL without a password */
	struct curl_slist *headers;
	uint64_t timeout_ms;
	char why[CURL_ERROR_SIZE];

	/* The latest reply. */
	VEC(char) reply;
	long status;
	const struct doc *doc; /* NULL unless it is JSON */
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

/* The URL without its password and query, which may be secrets. The caller frees it. */
static char *url_to_show(const char *text)
{
	CLEANUP(url_free) CURLU *url = curl_url();
	CLEANUP(curl_text_free) char *shown = NULL;

	if (!text || curl_url_set(url, CURLUPART_URL, text, 0) ||
	    curl_url_set(url, CURLUPART_PASSWORD, NULL, 0) ||
	    curl_url_set(url, CURLUPART_QUERY, NULL, 0) ||
	    curl_url_get(url, CURLUPART_URL, &shown, 0))
		return xstrdup("an address that is no URL");
	return xstrdup(shown);
}

static int set_url(struct query_client *client, const char *text)
{
	CLEANUP(curl_text_free) char *path = NULL, *full = NULL;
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
	    curl_url_get(url, CURLUPART_URL, &full, 0))
		return fail_system(-ENOMEM, "libcurl cannot build the URL");
	client->server = url_to_show(full);
	curl_easy_setopt(client->curl, CURLOPT_URL, full);
	return 0;
}

/* The token comes from a file, since every user can read a command line. */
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

static int add_header(struct query_client *client, const char *header)
{
	size_t name_len = strcspn(header, " \t:");
	const char *value = header + name_len + (header[name_len] == ':');

	/* The header is not quoted back, since it may be a secret. */
	if (!name_len || header[name_len] != ':' || !value[strspn(value, " ")] ||
	    !is_printable(header))
		return fail_input(
			"--header needs a name, a colon and a value, as in 'X-Scope-OrgID: gpu'");
	client->headers = curl_slist_append(client->headers, header);
	if (!client->headers)
		return fail_system(-ENOMEM, "libcurl cannot add the header");
	curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, client->headers);
	return 0;
}

static int set_file(struct query_client *client, CURLoption option, const char *path)
{
	if (path && access(path, R_OK))
		return fail_input("cannot read %s: %m", path);
	if (path)
		curl_easy_setopt(client->curl, option, path);
	return 0;
}

static int set_certificates(struct query_client *client, const struct query_options *options)
{
	int err = set_file(client, CURLOPT_CAINFO, options->ca_file);

	if (options->key_file && !options->cert_file)
		return fail_input("--key-file goes with --cert-file");
	if (!err)
		err = set_file(client, CURLOPT_SSLCERT, options->cert_file);
	return err ? err : set_file(client, CURLOPT_SSLKEY, options->key_file);
}

int query_open(const struct query_options *options, struct query_client **opened)
{
	CLEANUP(query_close) struct query_client *client = xcalloc(1, sizeof(*client));
	int err;

	client->parser = json_parser_new();
	client->curl = curl_easy_init();
	if (!client->curl)
		return fail_system(-ENOMEM, "libcurl does not start");
	client->timeout_ms = options->timeout_ns / FP_NS_PER_MS;
	curl_easy_setopt(client->curl, CURLOPT_TIMEOUT_MS, (long)client->timeout_ms);
	curl_easy_setopt(client->curl, CURLOPT_ACCEPT_ENCODING, "");
	curl_easy_setopt(client->curl, CURLOPT_USERAGENT, "fabprobe/" FABPROBE_VERSION);
	curl_easy_setopt(client->curl, CURLOPT_ERRORBUFFER, client->why);
	curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, client);
	err = set_url(client, options->url);
	if (!err)
		err = set_certificates(client, options);
	for (size_t i = 0; i < options->header_count && !err; i++)
		err = add_header(client, options->headers[i]);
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
	curl_slist_free_all(client->headers);
	json_parser_free(&client->parser);
	vec_free(&client->reply);
	free(client->server);
	free(client);
}

static const char *transfer_cure(const struct query_client *client, CURLcode code)
{
	switch (code) {
	case CURLE_OPERATION_TIMEDOUT:
		return "; --timeout allows longer";
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE: /* also where the system has no certificates */
		return "; give its authority's certificate, in PEM, with --ca-file";
	case CURLE_SSL_CERTPROBLEM:
		return "; --cert-file and --key-file take a certificate and its key, in PEM";
	default:
		/* A server that wants a client certificate ends the handshake with an alert. */
		if (strstr(client->why, "alert") && strstr(client->why, "certificate"))
			return "; give a client certificate that it trusts with --cert-file";
		return "";
	}
}

static int transfer(struct query_client *client)
{
	CURLcode code;

	client->reply.count = 0;
	client->why[0] = '\0';
	code = curl_easy_perform(client->curl);
	if (code == CURLE_WRITE_ERROR)
		return fail_system(-E2BIG, "the reply of %s is over the limit of 256 MiB",
				   client->server);
	if (code)
		return fail_system(-EIO, "cannot query %s: %s%s", client->server,
				   client->why[0] ? client->why : curl_easy_strerror(code),
				   transfer_cure(client, code));
	curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &client->status);
	json_parser_begin(client->parser, client->server, 1);
	if (!client->reply.count || json_parser_feed(client->parser, client->reply.items,
						     client->reply.count, &client->doc) <= 0)
		client->doc = NULL;
	error_clear();
	return 0;
}

static bool reply_says(const struct query_client *client, const char *key, const char *value)
{
	return doc_text(client->doc, key) && !strcmp(doc_text(client->doc, key), value);
}

/* The query hit a limit on samples or series, or ran for too long. */
static bool was_too_large(const struct query_client *client)
{
	return client->status == HTTP_UNPROCESSABLE || reply_says(client, "errorType", "timeout");
}

static bool is_busy(const struct query_client *client)
{
	return !was_too_large(client) &&
	       (client->status == HTTP_TOO_MANY_REQUESTS || client->status >= HTTP_SERVER_ERROR);
}

/* Doubles with each retry, and has a random part so that clients do not come back together. */
static uint64_t backoff_ms(const struct query_client *client, int retries)
{
	uint64_t own_ms = (uint64_t)FIRST_BACKOFF_MS << retries;
	curl_off_t asked_s = 0;

	curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &asked_s);
	own_ms += monotonic_ns() % (own_ms / 2);
	return asked_s > 0 ? MAX(own_ms, MIN((uint64_t)asked_s, UINT32_MAX) * 1000) : own_ms;
}

static int transfer_patiently(struct query_client *client)
{
	uint64_t waited_ms = 0;
	int err = transfer(client);

	for (int retries = 0; !err && is_busy(client) && retries < MAX_RETRIES; retries++) {
		uint64_t wait_ms = backoff_ms(client, retries);

		waited_ms += wait_ms;
		if (waited_ms > client->timeout_ms)
			break;
		nanosleep(&(struct timespec){ wait_ms / 1000, wait_ms % 1000 * FP_NS_PER_MS },
			  NULL);
		err = transfer(client);
	}
	return err;
}

static const char *status_cure(const struct query_client *client, const char *words)
{
	if (strstr(words, "no org id"))
		return "; name the tenant with --header 'X-Scope-OrgID: NAME'";
	if (client->status == HTTP_UNAUTHORIZED || client->status == HTTP_FORBIDDEN)
		return "; give a valid bearer token with --token-file, or a --header";
	if (client->status < HTTP_BAD_REQUEST || client->status == HTTP_NOT_FOUND)
		return "; that is not Prometheus's query API";
	if (is_busy(client))
		return "; it did not recover within the retries that --timeout allows";
	return "";
}

static int fail_status(const struct query_client *client)
{
	const char *words = client->reply.count ? client->reply.items : "";
	char *location = NULL;

	/* Following a redirect would hand the token and headers to whoever it names. */
	curl_easy_getinfo(client->curl, CURLINFO_REDIRECT_URL, &location);
	if (location) {
		AUTO_FREE char *shown = url_to_show(location);

		return fail_system(
			-EIO,
			"%s redirects to %.300s (status %ld), which is not followed; if that is the server, give it as --prometheus, and if it is a login page, give --token-file or --header",
			client->server, shown, client->status);
	}
	if (doc_text(client->doc, "error"))
		words = doc_text(client->doc, "error");
	/* A server that stays unavailable may be giving up on the size of the query. */
	return fail_system(
		was_too_large(client) || client->status == HTTP_UNAVAILABLE ? -E2BIG : -EIO,
		"%s answered with status %ld, \"%.*s\"%s", client->server, client->status,
		(int)MIN(strcspn(words, "\r\n"), 300), words, status_cure(client, words));
}

/* Prometheus, Thanos and Mimir give warnings, and VictoriaMetrics a flag. */
static const char *why_partial(const struct query_client *client)
{
	const struct doc *warning = doc_first(doc_find(client->doc, "warnings"));

	if (warning)
		return warning->text ? warning->text : "warnings";
	return reply_says(client, "isPartial", "true") ? "isPartial" : NULL;
}

int query_instant(struct query_client *client, const char *selector, uint64_t time_ms,
		  struct query_answer *answer)
{
	CLEANUP(curl_text_free) char *escaped = curl_easy_escape(client->curl, selector, 0);
	/* Without `nocache`, VictoriaMetrics answers for 30 s ago. */
	AUTO_FREE char *form =
		xasprintf("nocache=1&time=%.3f&query=%s", (double)time_ms / 1e3, escaped);
	const struct doc *series;
	int err;

	curl_easy_setopt(client->curl, CURLOPT_COPYPOSTFIELDS, form);
	err = transfer_patiently(client);
	if (err)
		return err;
	series = doc_find(doc_find(client->doc, "data"), "result");
	if (client->status != HTTP_OK || !series || series->kind != DOC_LIST ||
	    reply_says(client, "status", "error"))
		return fail_status(client);
	*answer = (struct query_answer){ series, why_partial(client) };
	return 0;
}
