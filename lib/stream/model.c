// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdio.h>
#include <stdlib.h>

#include "base/attribute.h"
#include "base/pool.h"
#include "stream/decode.h"

struct model {
	struct iospan_model public;
	struct pool pool;
	/* The last stands for every number that is out of range. */
	struct iospan_stage by_id[IOSPAN_STAGES_MAX + 1];
	char placeholders[IOSPAN_STAGES_MAX + 1][sizeof("stage64")];
};

static const struct iospan_stage blank = {
	.name = "", .summary = "", .meaning = "", .events = "", .advice = "",
};

struct iospan_model *iospan_model_new(void)
{
	struct model *model = calloc(1, sizeof(*model));

	if (!model)
		return NULL;
	for (uint32_t id = 0; id <= IOSPAN_STAGES_MAX; id++) {
		snprintf(model->placeholders[id], sizeof(*model->placeholders), "stage%u", id);
		model->by_id[id] = blank;
		model->by_id[id].id = id % IOSPAN_STAGES_MAX;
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

int iospan_model_decode(const void *message, size_t size, void *public)
{
	struct model *model = public;
	struct attributes walk = attributes_in(pool_copy(&model->pool, message, size), size);
	struct iospan_stage stage = blank;
	uint64_t id = IOSPAN_STAGES_MAX;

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
	/* Each number and name comes once and after its parent, so the stages form a tree. */
	if (walk.error || id >= IOSPAN_STAGES_MAX || !*stage.name ||
	    model->by_id[id].name != model->placeholders[id] ||
	    iospan_model_find(public, stage.name))
		return -EBADMSG;
	stage.id = id;
	model->by_id[id] = stage;
	model->public.stages[model->public.n_stages++] = &model->by_id[id];
	return 0;
}

const struct iospan_stage *iospan_model_stage(const struct iospan_model *model, uint32_t id)
{
	return &((const struct model *)model)->by_id[id < IOSPAN_STAGES_MAX ? id : IOSPAN_STAGES_MAX];
}

const struct iospan_stage *iospan_model_find(const struct iospan_model *model, const char *name)
{
	for (size_t i = 0; i < model->n_stages; i++)
		if (!strcmp(model->stages[i]->name, name))
			return model->stages[i];
	return NULL;
}
