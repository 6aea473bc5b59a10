// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdio.h>
#include <stdlib.h>

#include "base/attribute.h"
#include "base/pool.h"
#include "stream/decode.h"

struct model {
	struct iospan_model public;
	struct pool pool;
	uint32_t limit;
	size_t n_stages;
	const struct iospan_stage *stages[STAGE_IDS];	/* parents first */
	/* The last stands for every number that is out of range. */
	struct iospan_stage by_id[STAGE_IDS + 1];
	char placeholders[STAGE_IDS + 1][sizeof("stage512")];
};

static const struct iospan_stage blank = {
	.name = "", .summary = "", .meaning = "", .events = "", .advice = "",
};

struct iospan_model *iospan_model_new(void)
{
	struct model *model = calloc(1, sizeof(*model));

	if (!model)
		return NULL;
	model->limit = IOSPAN_STAGES_MAX;
	for (uint32_t id = 0; id <= STAGE_IDS; id++) {
		snprintf(model->placeholders[id], sizeof(*model->placeholders), "stage%u", id);
		model->by_id[id] = blank;
		model->by_id[id].id = id < STAGE_IDS ? id : IOSPAN_STAGE_LATER;
		model->by_id[id].name = model->placeholders[id];
	}
	return &model->public;
}

void iospan_model_free(struct iospan_model *public)
{
	struct model *model = (struct model *)public;

	if (model)
		pool_release(&model->pool);
	free(model);
}

/* The public list has the stages that fit, and then one that stands for the others. */
static void add_stage(struct model *model, const struct iospan_stage *stage)
{
	struct iospan_stage *later = &model->by_id[IOSPAN_STAGE_LATER];
	struct iospan_model *public = &model->public;

	model->stages[model->n_stages++] = stage;
	if (stage->id < IOSPAN_STAGE_LATER) {
		public->stages[public->n_stages++] = stage;
		return;
	}
	if (model->limit == IOSPAN_STAGES_MAX) {
		later->name = "later";
		later->summary = "in stages that are newer than this program";
		public->stages[public->n_stages++] = later;
	}
	later->clocks |= stage->clocks;
	if (model->limit <= stage->id)
		model->limit = stage->id + 1;
}

int iospan_model_decode(const void *message, size_t size, void *public)
{
	struct model *model = public;
	struct attributes walk = attributes_in(pool_copy(&model->pool, message, size), size);
	struct iospan_stage stage = blank;
	uint64_t id = UINT64_MAX;

	if (model->pool.failed)
		return -ENOMEM;
	while (attribute_next(&walk)) {
		switch (walk.type) {
		case IOSPAN_A_ID:
			id = attribute_u64(&walk);
			break;
		case IOSPAN_A_NAME:
			stage.name = attribute_string(&walk);
			break;
		case IOSPAN_A_PARENT:
			stage.parent = iospan_model_find(public, attribute_string(&walk));
			break;
		case IOSPAN_A_SUMMARY:
			stage.summary = attribute_string(&walk);
			break;
		case IOSPAN_A_MEANING:
			stage.meaning = attribute_string(&walk);
			break;
		case IOSPAN_A_EVENTS:
			stage.events = attribute_string(&walk);
			break;
		case IOSPAN_A_ADVICE:
			stage.advice = attribute_string(&walk);
			break;
		case IOSPAN_A_CLOCKS:
			stage.clocks = attribute_u32(&walk);
			break;
		case IOSPAN_A_FLAGS:
			stage.at_device = attribute_u32(&walk) & IOSPAN_STAGE_AT_DEVICE;
			break;
		}
	}
	if (walk.error || id >= STAGE_IDS - 1 || !*stage.name)
		return -EBADMSG;
	stage.id = stage_from_module(id);
	/* Each number and name comes once and after its parent, so the stages form a tree. */
	if (model->by_id[stage.id].name != model->placeholders[stage.id] ||
	    iospan_model_find(public, stage.name))
		return -EBADMSG;
	model->by_id[stage.id] = stage;
	add_stage(model, &model->by_id[stage.id]);
	return 0;
}

const struct iospan_stage *iospan_model_stage(const struct iospan_model *model, uint32_t id)
{
	return &((const struct model *)model)->by_id[id < STAGE_IDS ? id : STAGE_IDS];
}

const struct iospan_stage *iospan_model_at(const struct iospan_model *public, size_t index)
{
	const struct model *model = (const struct model *)public;

	return index < model->n_stages ? model->stages[index] : NULL;
}

uint32_t iospan_model_limit(const struct iospan_model *model)
{
	return ((const struct model *)model)->limit;
}

const struct iospan_stage *iospan_model_find(const struct iospan_model *model, const char *name)
{
	const struct iospan_stage *stage;

	for (size_t i = 0; (stage = iospan_model_at(model, i)); i++)
		if (!strcmp(stage->name, name))
			break;
	return stage;
}
