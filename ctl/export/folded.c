// SPDX-License-Identifier: GPL-2.0
/*
 * Folded stacks: "comm;op;stage;substage nanoseconds".  Readers add up lines
 * that repeat, so sums are kept in a small cache and written when displaced.
 */
#include <stdlib.h>

#include "export/exporter.h"
#include "export/plain.h"
#include "util/fail.h"

#define SLOTS		1024
#define COMM_SIZE	64

struct slot {
	bool used;
	uint32_t op;
	char comm[COMM_SIZE];
	uint64_t *stages;
};

struct folded {
	struct json out;
	const struct iospan_model *model;
	const struct iospan_stage *unattributed;
	uint32_t n_stages;
	struct slot slots[SLOTS];
	uint64_t sums[];	/* the stages of each slot */
};

static void *folded_open(FILE *file, const struct iospan_recording *recording)
{
	uint32_t n_stages = iospan_model_limit(recording->model);
	size_t sums = sizeof(uint64_t) * SLOTS * n_stages;
	struct folded *folded = must(calloc(1, sizeof(*folded) + sums));

	folded->n_stages = n_stages;
	for (size_t i = 0; i < SLOTS; i++)
		folded->slots[i].stages = &folded->sums[i * n_stages];
	json_init(&folded->out, file);
	folded->model = recording->model;
	folded->unattributed = iospan_model_find(recording->model, "unattributed");
	return folded;
}

static void put_frame(struct json *out, const char *name)
{
	plain_char(out, ';');
	plain_text(out, name, ';', 0);
}

static void put_stage(struct json *out, const struct iospan_stage *stage)
{
	if (stage->parent)
		put_stage(out, stage->parent);
	put_frame(out, stage->name);
}

static void put_line(struct folded *folded, const struct slot *slot, struct iospan_amount stage,
		     const char *const *frames, size_t n_frames)
{
	struct json *out = &folded->out;

	plain_text(out, slot->comm, ';', 0);
	put_frame(out, iospan_op_name(slot->op) ?: "unknown");
	put_stage(out, iospan_model_stage(folded->model, stage.id));
	while (n_frames)
		put_frame(out, frames[--n_frames]);
	plain_char(out, ' ');
	out->at = put_decimal(out->at, stage.value);
	plain_char(out, '\n');
}

static void empty_slot(struct folded *folded, struct slot *slot)
{
	for (uint32_t id = 0; id < folded->n_stages; id++)
		if (slot->stages[id])
			put_line(folded, slot, (struct iospan_amount){ id, slot->stages[id] }, NULL, 0);
	memset(slot->stages, 0, folded->n_stages * sizeof(*slot->stages));
}

static struct slot *slot_for(struct folded *folded, const char *comm, uint32_t op)
{
	uint32_t hash = op;
	struct slot *slot;

	for (size_t i = 0; i < COMM_SIZE - 1 && comm[i]; i++)
		hash = hash * 31 + comm[i];
	slot = &folded->slots[hash % SLOTS];
	if (!slot->used || slot->op != op || strncmp(slot->comm, comm, COMM_SIZE - 1)) {
		empty_slot(folded, slot);
		slot->used = true;
		slot->op = op;
		snprintf(slot->comm, sizeof(slot->comm), "%s", comm);
	}
	return slot;
}

static int folded_request(const struct iospan_request *request, void *state)
{
	const char *comm = request->task.comm && *request->task.comm ? request->task.comm : "?";
	struct folded *folded = state;
	struct slot *slot = slot_for(folded, comm, request->op);

	for (size_t i = 0; i < request->n_stages; i++) {
		struct iospan_amount stage = request->stages[i];

		/* A sleep with no name is told by its kernel stack. */
		if (request->n_frames && stage.value &&
		    iospan_model_stage(folded->model, stage.id) == folded->unattributed)
			put_line(folded, slot, stage, request->frames, request->n_frames);
		else
			slot->stages[stage.id] += stage.value;
	}
	return 0;
}

static void folded_close(void *state, struct iospan_counts counts)
{
	struct folded *folded = state;

	for (struct slot *slot = folded->slots; slot < folded->slots + SLOTS; slot++)
		if (slot->used)
			empty_slot(folded, slot);
	json_flush(&folded->out);
	free(folded);
}

const struct exporter folded_exporter = {
	.join = IOSPAN_JOIN_CALLS_ONLY,
	.open = folded_open, .request = folded_request, .close = folded_close,
};
