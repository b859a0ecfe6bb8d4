// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/output/exposition.h"

#include <string.h>

void exposition_begin(struct exposition *self, FILE *out, bool as_json)
{
	*self = (struct exposition){ out };
	if (!as_json)
		return;
	self->json = json_begin(out);
	json_list(&self->json, "metrics");
}

void exposition_end(struct exposition *self)
{
	if (!self->json.out)
		return;
	json_list_end(&self->json);
	json_end(&self->json);
}

void metric_family(struct exposition *self, const char *name, const char *help)
{
	self->name = name;
	self->help = help;
}

static void put_label(FILE *out, const char *const *label, char *separator)
{
	AUTO_FREE char *value = label[1] ? printable(label[1]) : NULL;

	if (!value)
		return;
	fprintf(out, "%c%s=\"", TAKE(*separator, ','), label[0]);
	for (const char *at = value; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		fputc(*at, out);
	}
	fputc('"', out);
}

static void put_text(struct exposition *self, double value, const char *const *labels)
{
	const char *suffix = strrchr(self->name, '_');
	char separator = '{';

	if (self->help)
		fprintf(self->out, "# HELP %s %s\n# TYPE %s %s\n", self->name,
			TAKE(self->help, NULL), self->name,
			!strcmp(suffix, "_total") ? "counter" : "gauge");
	fputs(self->name, self->out);
	put_label(self->out, self->common, &separator);
	for (; *labels; labels += 2)
		put_label(self->out, labels, &separator);
	fprintf(self->out, "%s %.15g\n", separator == ',' ? "}" : "", value);
}

void metric_sample_with(struct exposition *self, double value, const char *const *labels)
{
	if (!self->json.out) {
		put_text(self, value, labels);
		return;
	}
	json_object(&self->json, NULL);
	json_text(&self->json, "name", self->name);
	json_object(&self->json, "labels");
	json_text_if(&self->json, self->common[0], self->common[1]);
	for (; *labels; labels += 2)
		json_text_if(&self->json, labels[0], labels[1]);
	json_object_end(&self->json);
	if (value >= 0 && value < 1e19 && value == (double)(uint64_t)value)
		json_count(&self->json, "value", (uint64_t)value);
	else
		json_number(&self->json, "value", value);
	json_object_end(&self->json);
}
