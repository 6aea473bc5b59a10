/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a recording's notes to its public description. */
#ifndef IOSPAN_RECORDING_NOTES_H
#define IOSPAN_RECORDING_NOTES_H

#include "base/pool.h"
#include "iospan.h"
#include "recording/format.h"

/* A zeroed one is empty. */
struct notes {
	struct iospan_recording public;
	size_t count;
	size_t bytes;
	struct pool pool;
	struct iospan_model *model;
	struct iospan_session *first_session, *last_session;
	struct iospan_status *status;
	struct iospan_totals *totals;
	struct event_formats *formats;
	bool anchored;
	size_t n_settled;		/* the facts that are in order */
	uint32_t order[NOTES_MAX];
	struct iospan_fact facts[NOTES_MAX];
	struct iospan_field fields[NOTES_MAX];
	struct iospan_attachment attachments[ATTACHMENTS_MAX];
};

int notes_init(struct notes *notes);
void notes_release(struct notes *notes);
/* -E2BIG past a limit. */
int notes_add(struct notes *notes, const void *block, size_t size);
/* Order the facts, and keep the last of each name. */
void notes_settle(struct notes *notes);
/* The recording has reached its last block, so its totals are whole. */
void notes_complete(struct notes *notes);

#endif /* IOSPAN_RECORDING_NOTES_H */
