// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>

#include "base/attribute.h"
#include "recording/events.h"
#include "recording/notes.h"
#include "stream/decode.h"
#include "totals/totals.h"

int notes_init(struct notes *notes)
{
	notes->model = iospan_model_new();
	notes->totals = iospan_totals_new();
	notes->public.model = notes->model;
	notes->public.facts = notes->facts;
	notes->public.fields = notes->fields;
	notes->public.attachments = notes->attachments;
	if (!notes->model || !notes->totals || iospan_session_decode("", 0, &notes->first_session))
		return -ENOMEM;
	notes->public.session = notes->first_session;
	return 0;
}

void notes_release(struct notes *notes)
{
	iospan_model_free(notes->model);
	iospan_session_free(notes->first_session);
	iospan_session_free(notes->last_session);
	iospan_status_free(notes->status);
	iospan_totals_free(notes->totals);
	event_formats_free(notes->formats);
	pool_release(&notes->pool);
}

/* The members of those notes that are not the module's messages. */
struct members {
	uint32_t index;
	const char *name, *category, *value, *meaning;
};

static int read_members(struct pool *pool, const struct attributes *note, struct members *members)
{
	struct attributes walk = attributes_in(pool_copy(pool, note->data, note->size), note->size);

	*members = (struct members){ 0, "", "", "", "" };
	if (pool->failed)
		return -ENOMEM;
	while (attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_INDEX)
			members->index = attribute_u32(&walk);
		else if (walk.type == IOSPAN_A_NAME)
			members->name = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_CATEGORY)
			members->category = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_VALUE)
			members->value = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_MEANING)
			members->meaning = attribute_string(&walk);
	}
	return walk.error;
}

static int add_event_format(struct notes *notes, const struct members *m)
{
	int error;

	notes->formats = notes->formats ?: event_formats_new();
	error = notes->formats ? event_formats_add(notes->formats, m->category, m->value) : -ENOMEM;
	/* A format that cannot be parsed costs only its own events, which show as "unknown". */
	return error == -EBADMSG ? 0 : error;
}

static int add_own_note(struct notes *notes, const struct attributes *note)
{
	struct iospan_recording *public = &notes->public;
	struct members m;
	int error = read_members(&notes->pool, note, &m);

	if (error)
		return error;
	switch (note->type) {
	case NOTE_FACT:
		notes->facts[public->n_facts++] = (struct iospan_fact){ m.name, m.value };
		return 0;
	case NOTE_FIELD:
		notes->fields[public->n_fields++] =
			(struct iospan_field){ m.index, m.name, m.category, m.meaning };
		return 0;
	case NOTE_ATTACHMENT:
		if (public->n_attachments == ATTACHMENTS_MAX)
			return -E2BIG;
		notes->attachments[public->n_attachments++] =
			(struct iospan_attachment){ m.name, m.category, 0 };
		return 0;
	default:
		return add_event_format(notes, &m);
	}
}

static int add_anchor(struct notes *notes, const struct attributes *note)
{
	struct clock_anchor anchor;

	if (note->size < sizeof(anchor))
		return -EBADMSG;
	memcpy(&anchor, note->data, sizeof(anchor));
	if (!notes->anchored)
		notes->public.unix_offset_ns = anchor.realtime_ns - anchor.monotonic_ns;
	notes->anchored = true;
	return 0;
}

/* What the first block gave is in the caller's hands, and is never replaced. */
static int add_note(struct notes *notes, struct attributes *note, bool first_block)
{
	int error;

	switch (note->type) {
	case NOTE_STAGE:
		return first_block ? iospan_model_decode(note->data, note->size, notes->model) : 0;
	case NOTE_SESSION:
		error = iospan_session_decode(note->data, note->size, first_block ?
					      &notes->first_session : &notes->last_session);
		notes->public.session = notes->first_session;
		return error;
	case NOTE_STATUS:
		return iospan_status_decode(note->data, note->size, &notes->status);
	case NOTE_ROW:
		return iospan_totals_decode(note->data, note->size, notes->totals);
	case NOTE_CLOCKS:
		return add_anchor(notes, note);
	case NOTE_EVENTS_LOST:
		notes->public.events_lost = attribute_u64(note);
		return 0;
	case NOTE_FACT:
	case NOTE_FIELD:
	case NOTE_EVENT_FORMAT:
	case NOTE_ATTACHMENT:
		return add_own_note(notes, note);
	default:
		return 0;
	}
}

int notes_add(struct notes *notes, const void *block, size_t size)
{
	struct attributes walk = attributes_in(block, size);
	bool first_block = !notes->bytes;
	int error = 0;

	notes->bytes += size + 1;
	while (!error && attribute_next(&walk)) {
		if (++notes->count > NOTES_MAX || notes->bytes > NOTES_BYTES_MAX)
			return -E2BIG;
		error = add_note(notes, &walk, first_block);
	}
	return error ?: walk.error;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct iospan_fact *)a)->name, ((const struct iospan_fact *)b)->name);
}

static int by_name_then_age(const void *a, const void *b, void *facts)
{
	uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;

	return by_name((struct iospan_fact *)facts + i, (struct iospan_fact *)facts + j) ?:
	       (i > j) - (i < j);
}

void notes_settle(struct notes *notes)
{
	size_t n = notes->public.n_facts, kept = 0;

	for (uint32_t i = 0; i < n; i++)
		notes->order[i] = i;
	qsort_r(notes->order, n, sizeof(*notes->order), by_name_then_age, notes->facts);
	for (size_t i = 1; i < n; i++)
		if (!by_name(&notes->facts[notes->order[i - 1]], &notes->facts[notes->order[i]]))
			notes->facts[notes->order[i - 1]].value = NULL;
	for (size_t i = 0; i < n; i++)
		if (notes->facts[i].value)
			notes->facts[kept++] = notes->facts[i];
	qsort(notes->facts, kept, sizeof(*notes->facts), by_name);
	notes->public.n_facts = kept;
	notes->n_settled = kept;
}

void notes_complete(struct notes *notes)
{
	notes->public.status = notes->status;
	if (notes->last_session && notes->totals->n_rows) {
		notes->public.session = notes->last_session;
		notes->public.totals = notes->totals;
	}
}

const char *iospan_recording_fact(const struct iospan_recording *recording, const char *name)
{
	const struct notes *notes = (const struct notes *)recording;
	const struct iospan_fact *fact = bsearch(&(struct iospan_fact){ name, NULL }, notes->facts,
						 notes->n_settled, sizeof(*fact), by_name);

	return fact ? fact->value : NULL;
}
