// SPDX-License-Identifier: GPL-2.0
/* The same bytes as every kind of message, and whatever decodes through every renderer. */
#include <locale.h>

#include "../unit/wire.h"
#include "fuzz.h"
#include "output/jsonl.h"
#include "output/render.h"
#include "output/settings.h"

static struct iospan_model *model;
static struct jsonl *jsonl;
static struct view view;

static void seed_records(struct wire *wire)
{
	struct nlattr *outer, *inner;

	put_call(wire, 1, "/data/wal", IOSPAN_CALL_FOLLOWED);
	put_call(wire, 2, "/data/log", 0);
	put_durability(wire, 1);
	outer = nest(wire, SPAN);
	put_u64(wire, SPAN_ID, 5);
	put(wire, IOSPAN_A_TRACE_ID, "0123456789abcdef", IOSPAN_TRACE_ID_SIZE);
	put_amount(wire, COUNTER, IOSPAN_COUNTER_PAGE_FAULTS, 3);
	inner = nest(wire, ARG);
	put_string(wire, NAME, "table");
	put_string(wire, VALUE, "users");
	nest_end(wire, inner);
	nest_end(wire, outer);
}

static void seed_flat_messages(struct wire *wire)
{
	struct nlattr *loss;

	put_u64(wire, ID, 9);
	put_string(wire, NAME, "stage");
	put_u32(wire, KEY, IOSPAN_KEY_ALL);
	put_u64(wire, CALLS, 3);
	put_u64(wire, LATENCY_NS, 3 * MS);
	put_amount(wire, STAGE, DEVICE, 3 * MS);
	put_amount(wire, STATE_BYTES, IOSPAN_STATE_DIRTY, 4096);
	put_value(wire, BUCKET, struct iospan_bucket, MS, 2 * MS, 3);
	put_u32(wire, FILTER_PID, 812);
	loss = nest(wire, LOSS);
	put_string(wire, NAME, "requests");
	put_u64(wire, COUNT, 1);
	nest_end(wire, loss);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static struct wire records, flat;

	setlocale(LC_CTYPE, "C.UTF-8");
	model = sample_model();
	view = view_of(fopen("/dev/null", "w"), model);
	view.style.bars = true;
	view.style.columns = 200;
	jsonl = jsonl_new(view.file, model);
	seed_records(&records);
	add_seed(records.bytes, records.size);
	seed_flat_messages(&flat);
	add_seed(flat.bytes, flat.size);
	return 0;
}

static int take_request(const struct iospan_request *request, void *tally)
{
	struct iospan_request *copy = iospan_request_copy(request);

	jsonl_request(copy, jsonl);
	render_waterfall(&view, copy, NULL, NULL);
	iospan_request_free(copy);
	return iospan_tally_add(request, tally);
}

static int take_span(const struct iospan_span_record *span, void *tally)
{
	return jsonl_span(span, jsonl);
}

static void as_records_and_row(const void *data, size_t size, const struct iospan_session *session)
{
	struct iospan_tally *tally = iospan_tally_new(IOSPAN_KEYS_ALL);
	const struct iospan_handlers handlers = {
		.size = sizeof(handlers), .flags = IOSPAN_JOIN_ORDERED,
		.request = take_request, .span = take_span, .arg = tally,
	};
	struct iospan_joiner *joiner = iospan_joiner_new(&handlers);
	struct iospan_totals *row = iospan_totals_new(), *counted, *since;

	if (!iospan_joiner_feed(data, size, joiner))
		iospan_joiner_finish(joiner);
	counted = iospan_tally_totals(tally);
	iospan_totals_decode(data, size, row);
	since = iospan_totals_since(counted, row);
	render_top_down(&view, row, 0);
	render_top_down(&view, since, 0);
	jsonl_summary(jsonl, counts_of(session, 1), session, row->n_rows % 2 ? row : counted);

	iospan_totals_free(since);
	iospan_totals_free(counted);
	iospan_totals_free(row);
	iospan_joiner_free(joiner);
	iospan_tally_free(tally);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct iospan_model *theirs = sample_model();
	struct iospan_session *session = NULL;
	struct iospan_status *status = NULL;

	iospan_model_decode(data, size, theirs);
	view.model = theirs;
	if (!iospan_status_decode(data, size, &status))
		render_losses(&view, status->losses, status->n_losses);
	if (!iospan_session_decode(data, size, &session))
		print_settings(view.file, session->settings);
	as_records_and_row(data, size, session);

	iospan_status_free(status);
	iospan_session_free(session);
	iospan_model_free(theirs);
	return 0;
}
