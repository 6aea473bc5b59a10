// SPDX-License-Identifier: GPL-2.0
#include <sys/sysmacros.h>

#include "output/jsonl.h"
#include "output/settings.h"
#include "util/text.h"

static void print_names(FILE *file, const char *option, uint32_t bits,
			const char *(*name)(unsigned int))
{
	const char *separator = " ";

	fprintf(file, " --%s%s", option, bits ? "" : " none");
	for (unsigned int i = 0; name(i); i++) {
		if (bits & 1U << i) {
			fprintf(file, "%s%s", separator, name(i));
			separator = ",";
		}
	}
}

static void print_string(FILE *file, const char *option, const char *value)
{
	if (value)
		fprintf(file, " --%s %s", option, text_escape(value).s);
}

static struct text text_dev(uint32_t dev)
{
	return text_format("%u:%u", major(dev), minor(dev));
}

void print_settings(FILE *file, const struct iospan_settings *settings)
{
	struct text slower = text_time(settings->slower_ns);
	char *space = strchr(slower.s, ' ');

	memmove(space, space + 1, strlen(space));
	fprintf(file, " --slower %s", settings->slower_ns >= INT64_MAX ? "never" :
		settings->slower_ns ? slower.s : "0");
	for (size_t i = 0; i < IOSPAN_FILTER_MAX && settings->pids[i]; i++)
		fprintf(file, "%s%u", i ? "," : " --pid ", settings->pids[i]);
	print_string(file, "comm", settings->comm);
	print_string(file, "cgroup", settings->cgroup);
	print_string(file, "path", settings->path);
	for (size_t i = 0; i < IOSPAN_FILTER_MAX && settings->devs[i]; i++)
		print_string(file, "device", text_dev(settings->devs[i]).s);
	if (settings->ops)
		print_names(file, "op", settings->ops, iospan_op_name);
	if (settings->categories != IOSPAN_CATEGORY_ALL)
		print_names(file, "categories", settings->categories, iospan_category_name);
	if (settings->counters)
		print_names(file, "counters", settings->counters, iospan_counter_name);
}

void json_names(struct json *json, const char *key, uint32_t bits, const char *(*name)(unsigned int))
{
	json_array(json, key);
	for (unsigned int i = 0; name(i); i++)
		if (bits & 1U << i)
			json_string(json, NULL, name(i));
	json_array_end(json);
}

static void json_filter(struct json *json, const struct iospan_settings *settings)
{
	json_object(json, "filter");
	if (settings->pids[0]) {
		json_array(json, "pids");
		for (size_t i = 0; i < IOSPAN_FILTER_MAX && settings->pids[i]; i++)
			json_u64(json, NULL, settings->pids[i]);
		json_array_end(json);
	}
	json_string(json, "comm", settings->comm);
	json_string(json, "cgroup", settings->cgroup);
	json_string(json, "path", settings->path);
	if (settings->devs[0]) {
		json_array(json, "devices");
		for (size_t i = 0; i < IOSPAN_FILTER_MAX && settings->devs[i]; i++)
			json_string(json, NULL, text_dev(settings->devs[i]).s);
		json_array_end(json);
	}
	if (settings->ops)
		json_names(json, "ops", settings->ops, iospan_op_name);
	json_object_end(json);
}

void json_session(struct json *json, const struct iospan_session *session)
{
	const struct iospan_settings *settings = session->settings;

	json_object(json, NULL);
	json_string(json, "name", session->name);
	json_bool(json, "persistent", settings->persistent);
	json_u64(json, "slower_ns", settings->slower_ns);
	json_names(json, "categories", settings->categories, iospan_category_name);
	json_names(json, "counters", settings->counters, iospan_counter_name);
	json_filter(json, settings);
	json_u64(json, "ring_bytes", settings->ring_bytes);
	json_u64(json, "start_ns", session->start_ns);
	json_u64(json, "age_ns", session->now_ns - session->start_ns);
	json_u64(json, "requests", session->calls);
	json_u64(json, "retained", session->retained);
	json_u64(json, "waiting", session->waiting);
	json_losses(json, session->losses, session->n_losses);
	json_object_end(json);
}

void confirm(const struct iospan_session *session, const char *done, bool as_json)
{
	static struct json json;

	if (as_json) {
		json_init(&json, stdout);
		json_session(&json, session);
		json_newline(&json);
		json_flush(&json);
	} else {
		printf("%s session \"%s\":", done, text_escape(session->name).s);
		print_settings(stdout, session->settings);
		putchar('\n');
	}
}
