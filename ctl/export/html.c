// SPDX-License-Identifier: GPL-2.0
/*
 * One page that needs nothing else: page.html, page.css and page.js, and the data
 * as JSON.  The heat map counts every call.  Only so many fit in whole, and those
 * are the slowest of each cell, so that every cell leads to a waterfall.
 */
#include <stdlib.h>

#include "export/heatmap.h"
#include "export/html.h"
#include "export/page.h"
#include "output/jsonl.h"
#include "util/fail.h"

/* With a heat map of under 1 MiB, these keep the page below 10 MB. */
#define FACT_BYTES	(256 << 10)
#define FIRST_BYTES	(4 << 20)	/* for the slowest request of each cell */
#define OTHER_BYTES	(3 << 20)
#define REQUESTS_MAX	4000
#define SLOW_REQUESTS	500		/* the slowest of all, whichever cell they are in */
#define CELL_STAGES	3

#define EMBED(name, file)	\
	asm(".pushsection .rodata\n" #name ": .incbin \"ctl/export/" file "\"\n.byte 0\n.popsection")

EMBED(page_html, "page.html");
EMBED(page_css, "page.css");
EMBED(page_js, "page.js");

struct choice {
	struct pick pick;
	uint32_t rank;		/* within its cell; 0 goes first */
};

struct page {
	struct playback *playback;
	struct heatmap map;
	size_t n_choices;
	struct choice choices[HEAT_COLUMNS * HEAT_ROWS * HEAT_PICKS];
	uint64_t longest_ns;
	size_t room[2];		/* FIRST_BYTES and OTHER_BYTES, as they are left */

	struct jsonl *jsonl;
	/* Where a request is written first, to learn its size. */
	struct jsonl *draft;
	char *draft_text;
	size_t draft_size;
};

static int add_call(const struct iospan_request *call, void *arg)
{
	struct page *page = arg;

	heatmap_add(&page->map, call);
	return 0;
}

#define compare(a, b)	(((a) > (b)) - ((a) < (b)))

static int slowest_first(const void *a, const void *b)
{
	return compare(((const struct choice *)b)->pick.latency_ns,
		       ((const struct choice *)a)->pick.latency_ns);
}

static int by_rank(const void *a, const void *b)
{
	return compare(((const struct choice *)a)->rank, ((const struct choice *)b)->rank) ?:
	       slowest_first(a, b);
}

static int by_id(const void *a, const void *b)
{
	return compare(((const struct choice *)a)->pick.id, ((const struct choice *)b)->pick.id);
}

static void choose(struct page *page)
{
	struct choice *choices = page->choices;
	size_t n = 0;

	for (size_t x = 0; x < HEAT_COLUMNS; x++) {
		for (size_t y = 0; y < HEAT_ROWS; y++) {
			const struct cell *cell = page->map.cells[x][y];

			for (size_t i = 0; cell && i < cell->n_picks; i++)
				choices[n++] = (struct choice){ cell->picks[i], i };
		}
	}
	qsort(choices, n, sizeof(*choices), slowest_first);
	page->longest_ns = choices[0].pick.latency_ns;
	for (size_t i = 0; i < n && i < SLOW_REQUESTS; i++)
		choices[i].rank = 0;
	qsort(choices, n, sizeof(*choices), by_rank);
	page->n_choices = n < REQUESTS_MAX ? n : REQUESTS_MAX;
	qsort(choices, page->n_choices, sizeof(*choices), by_id);
}

static const struct choice *choice_of(const struct page *page, const struct iospan_request *request)
{
	return bsearch(&(struct choice){ .pick.id = request->id }, page->choices, page->n_choices,
		       sizeof(*page->choices), by_id);
}

static bool is_chosen(const struct iospan_request *call, void *page)
{
	const struct choice *choice = choice_of(page, call);

	return choice && choice->pick.latency_ns == call->latency_ns;
}

static int put_request(const struct iospan_request *request, void *arg)
{
	struct page *page = arg;
	const struct choice *choice = choice_of(page, request);
	struct json *draft = &page->draft->json;
	size_t *room;

	if (!choice)
		return 0;
	room = &page->room[!!choice->rank];
	rewind(draft->file);
	draft->comma = false;
	json_object(draft, NULL);
	json_u64(draft, "at_ns", request->start_ns - page->map.origin_ns);
	jsonl_request_members(page->draft, request);
	json_object_end(draft);
	json_flush(draft);
	fflush(draft->file);

	/* The very slowest is never left out. */
	if (request->latency_ns == page->longest_ns)
		page->longest_ns = UINT64_MAX;
	else if (page->draft_size < *room)
		*room -= page->draft_size + 1;
	else
		return 0;
	json_raw(&page->jsonl->json, NULL, page->draft_text, page->draft_size);
	return 0;
}

static void put_requests(struct page *page)
{
	FILE *draft = must(open_memstream(&page->draft_text, &page->draft_size));

	choose(page);
	page->room[0] = FIRST_BYTES;
	page->room[1] = OTHER_BYTES;
	page->draft = jsonl_new(draft, page->jsonl->model);
	json_array(&page->jsonl->json, "requests");
	playback_walk(page->playback, &(struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .arg = page,
		.select = is_chosen, .request = put_request,
	}, NULL);
	json_array_end(&page->jsonl->json);
	jsonl_close(page->draft);
	fclose(draft);
	free(page->draft_text);
}

/* [column, row, calls, then for each of its largest stages its id and thousandths] */
static void put_cell(struct json *json, size_t x, size_t y, struct cell *cell, size_t n_stages)
{
	double all = 0;

	json_array(json, NULL);
	json_u64(json, NULL, x);
	json_u64(json, NULL, y);
	json_u64(json, NULL, cell->calls);
	for (size_t id = 0; id < n_stages; id++)
		all += (double)cell->stages[id];
	for (size_t n = 0; n < CELL_STAGES; n++) {
		size_t top = 0;

		for (size_t id = 1; id < n_stages; id++)
			top = cell->stages[id] > cell->stages[top] ? id : top;
		if (!cell->stages[top])
			break;
		json_u64(json, NULL, top);
		json_u64(json, NULL, (uint64_t)(1000 * (double)cell->stages[top] / all));
		cell->stages[top] = 0;
	}
	json_array_end(json);
}

static void put_heatmap(struct json *json, const struct heatmap *map, uint64_t start_ns)
{
	json_object(json, "heatmap");
	json_s64(json, "origin_ns", map->origin_ns - start_ns);
	json_u64(json, "column_ns", UINT64_C(1) << map->shift);
	json_array(json, "floors_ns");
	for (unsigned int row = 0; row <= HEAT_ROWS; row++)
		json_u64(json, NULL, heatmap_row_floor(row));
	json_array_end(json);
	json_array(json, "cells");
	for (size_t x = 0; x < HEAT_COLUMNS; x++)
		for (size_t y = 0; y < HEAT_ROWS; y++)
			if (map->cells[x][y])
				put_cell(json, x, y, map->cells[x][y], map->n_stages);
	json_array_end(json);
	json_object_end(json);
}

static void put_brief(struct json *json, const char *key, const char *text)
{
	char brief[1024];

	snprintf(brief, sizeof(brief), "%s", text);
	json_string(json, key, brief);
}

static void put_model(struct json *json, const struct iospan_model *model)
{
	json_array(json, "stages");
	for (uint32_t id = 0; id < iospan_model_limit(model); id++) {
		const struct iospan_stage *stage = iospan_model_stage(model, id);

		json_object(json, NULL);
		put_brief(json, "name", stage->name);
		put_brief(json, "parent", stage->parent ? stage->parent->name : "");
		put_brief(json, "summary", stage->summary);
		put_brief(json, "meaning", stage->meaning);
		json_object_end(json);
	}
	json_array_end(json);
}

static void put_facts(struct json *json, const struct iospan_recording *recording)
{
	size_t bytes = 0, i;

	json_object(json, "settings");
	for (i = 0; i < recording->n_facts; i++) {
		/* A byte takes at most six once escaped. */
		bytes += 6 * (strlen(recording->facts[i].name) + strlen(recording->facts[i].value) + 1);
		if (bytes > FACT_BYTES)
			break;
		json_untrusted_key(json, recording->facts[i].name);
		json_string(json, NULL, recording->facts[i].value);
	}
	json_object_end(json);
	json_u64(json, "settings_omitted", recording->n_facts - i);
}

static void put_summary(struct page *page)
{
	const struct iospan_recording *recording = page->playback->recording;
	struct json *json = &page->jsonl->json;
	struct iospan_summary *summary = playback_summarise(page->playback, IOSPAN_KEYS_VERDICT);
	const struct iospan_counts *counts = summary->counts;

	json_object(json, "totals");
	json_row_members(json, recording->model, summary->analysis->all);
	json_analysis_members(json, recording->model, summary->totals);
	json_object_end(json);
	json_object(json, "counts");
	json_counts_members(json, *counts);
	json_object_end(json);
	json_losses(json, recording->session->losses, recording->session->n_losses);
	if (counts->sample || counts->retained < counts->requests)
		json_string(json, "sample", playback_sample(page->playback).s);
	iospan_summary_free(summary);
}

static void put_data(struct page *page, FILE *file)
{
	const struct iospan_recording *recording = page->playback->recording;
	struct json *json;

	page->jsonl = jsonl_new(file, recording->model);
	json = &page->jsonl->json;
	json_object(json, NULL);
	put_summary(page);
	json_string(json, "name", basename(page->playback->name));
	json_bool(json, "filtered", iospan_source_counts(page->playback->source)->filtered);
	json_u64(json, "start_unix_ns", recording->session->start_ns + recording->unix_offset_ns);
	json_u64(json, "events", recording->events);
	json_u64(json, "attachments", recording->n_attachments);
	put_model(json, recording->model);
	put_facts(json, recording);
	playback_walk(page->playback, &(struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .flags = IOSPAN_JOIN_CALLS_ONLY,
		.request = add_call, .arg = page,
	}, NULL);
	put_heatmap(json, &page->map, recording->session->start_ns);
	put_requests(page);
	json_object_end(json);
	jsonl_close(page->jsonl);
}

void export_html(FILE *file, struct playback *playback)
{
	struct page *page = must(calloc(1, sizeof(*page)));

	page->playback = playback;
	page->map.n_stages = iospan_model_limit(playback->recording->model);
	fprintf(file, "%s<style>\n%s</style>\n<script id=\"data\" type=\"application/json\">",
		page_html, page_css);
	put_data(page, file);
	fprintf(file, "</script>\n<script>\n%s</script>\n", page_js);
	heatmap_release(&page->map);
	free(page);
}
