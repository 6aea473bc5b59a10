// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "serve/exposition.h"
#include "util/clock.h"
#include "util/text.h"

static void begin_family(struct exposition *out, const char *name, const char *type,
			 const char *help)
{
	snprintf(out->family, sizeof(out->family), "iospan_%s", name);
	fprintf(out->file, "# HELP %s %s\n# TYPE %s %s\n", out->family, help, out->family, type);
	out->suffix = "";
}

void metric(struct exposition *out, const char *name, const char *help)
{
	const char *last = strrchr(name, '_');

	begin_family(out, name, last && !strcmp(last, "_total") ? "counter" : "gauge", help);
}

void metric_histogram(struct exposition *out, const char *name, const char *help)
{
	begin_family(out, name, "histogram", help);
}

/* The format takes any UTF-8.  Other bytes, and controls but for newline, read as \xNN. */
static void put_escaped(FILE *file, const char *text)
{
	while (*text) {
		uint32_t character;
		size_t size = utf8_decode(text, &character);

		if (*text == '\n') {
			fputs("\\n", file);
		} else if (!size || is_control(character)) {
			fprintf(file, "\\\\x%02x", (unsigned char)*text);
			size = 1;
		} else {
			if (*text == '"' || *text == '\\')
				fputc('\\', file);
			fwrite(text, 1, size, file);
		}
		text += size;
	}
}

void metric_label(struct exposition *out, const char *name, const char *value)
{
	if (!value)
		return;
	if (out->labelled)
		fprintf(out->file, ",%s=\"", name);
	else
		fprintf(out->file, "%s%s{%s=\"", out->family, out->suffix, name);
	out->labelled = true;
	put_escaped(out->file, value);
	fputc('"', out->file);
}

void metric_number_label(struct exposition *out, const char *name, uint64_t value)
{
	metric_label(out, name, text_format("%" PRIu64, value).s);
}

static FILE *end_labels(struct exposition *out)
{
	if (out->labelled)
		fputs("} ", out->file);
	else
		fprintf(out->file, "%s%s ", out->family, out->suffix);
	out->labelled = false;
	return out->file;
}

/* In integers: exact, and with a point whatever the locale. */
static struct text seconds(uint64_t ns)
{
	struct text text;
	int end = snprintf(text.s, sizeof(text.s), "%" PRIu64 ".%09" PRIu64, ns / NS_PER_S,
			   ns % NS_PER_S);

	while (text.s[end - 1] == '0')
		end--;
	text.s[end - (text.s[end - 1] == '.')] = '\0';
	return text;
}

void metric_count(struct exposition *out, uint64_t value)
{
	fprintf(end_labels(out), "%" PRIu64 "\n", value);
}

void metric_seconds(struct exposition *out, uint64_t ns)
{
	fprintf(end_labels(out), "%s\n", seconds(ns).s);
}

void metric_real(struct exposition *out, double value)
{
	fprintf(end_labels(out), "%.15g\n", value);
}

void metric_buckets(struct exposition *out, const char *label, const char *value,
		    const struct iospan_row *row, struct powers bounds, double sum)
{
	uint64_t count = 0;
	size_t next = 0;

	out->suffix = "_bucket";
	for (int power = bounds.first; power <= bounds.last + 1; power++) {
		uint64_t bound = power <= bounds.last ? UINT64_C(1) << power : UINT64_MAX;

		while (next < row->n_buckets && row->buckets[next].high_ns <= bound)
			count += row->buckets[next++].count;
		metric_label(out, label, value);
		metric_label(out, "le", power <= bounds.last ? seconds(bound).s : "+Inf");
		metric_count(out, count);
	}
	out->suffix = "_sum";
	metric_label(out, label, value);
	metric_real(out, sum);
	out->suffix = "_count";
	metric_label(out, label, value);
	metric_count(out, count);
}
