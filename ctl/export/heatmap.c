// SPDX-License-Identifier: GPL-2.0
/* How long a recording lasts is known only at its end, so columns widen as calls come. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "export/heatmap.h"
#include "util/fail.h"

static unsigned int row_of(uint64_t ns)
{
	unsigned int power = 63 - __builtin_clzll(ns | 2);

	return MIN(2 * power + (ns >> (power - 1) & 1), HEAT_ROWS - 1U);
}

uint64_t heatmap_row_floor(unsigned int row)
{
	return (UINT64_C(2) + row % 2) << row / 2 >> 1;
}

static void add_pick(struct cell *cell, struct pick pick)
{
	size_t at = MIN(cell->n_picks, HEAT_PICKS - 1U);

	if (cell->n_picks == HEAT_PICKS && pick.latency_ns <= cell->picks[at].latency_ns)
		return;
	for (; at && cell->picks[at - 1].latency_ns < pick.latency_ns; at--)
		cell->picks[at] = cell->picks[at - 1];
	cell->picks[at] = pick;
	cell->n_picks += cell->n_picks < HEAT_PICKS;
}

static void merge(struct cell **into, struct cell *cell, size_t n_stages)
{
	if (!*into) {
		*into = cell;
		return;
	}
	(*into)->calls += cell->calls;
	for (size_t i = 0; i < n_stages; i++)
		(*into)->stages[i] += cell->stages[i];
	for (size_t i = 0; i < cell->n_picks; i++)
		add_pick(*into, cell->picks[i]);
	free(cell);
}

/* Make the columns cover first_ns to last_ns, with as many to spare before as after. */
static void refit(struct heatmap *map)
{
	struct heatmap *old = must(malloc(sizeof(*old)));
	uint64_t spare;

	*old = *map;
	while ((map->last_ns >> map->shift) - (map->first_ns >> map->shift) >= HEAT_COLUMNS)
		map->shift++;
	spare = HEAT_COLUMNS - 1 - ((map->last_ns >> map->shift) - (map->first_ns >> map->shift));
	map->origin_ns = ((map->first_ns >> map->shift) - MIN(spare / 2, map->first_ns >> map->shift))
			 << map->shift;
	memset(map->cells, 0, sizeof(map->cells));
	for (uint64_t x = 0; x < HEAT_COLUMNS; x++) {
		uint64_t ns = old->origin_ns + (x << old->shift);

		for (size_t y = 0; y < HEAT_ROWS; y++)
			if (old->cells[x][y])
				merge(&map->cells[(ns - map->origin_ns) >> map->shift][y],
				      old->cells[x][y], map->n_stages);
	}
	free(old);
}

void heatmap_add(struct heatmap *map, const struct iospan_request *call)
{
	uint64_t ns = call->start_ns;
	struct cell **cell;

	map->first_ns = map->used ? MIN(map->first_ns, ns) : ns;
	map->last_ns = MAX(map->last_ns, ns);
	map->used = true;
	if (ns < map->origin_ns || (ns - map->origin_ns) >> map->shift >= HEAT_COLUMNS)
		refit(map);
	cell = &map->cells[(ns - map->origin_ns) >> map->shift][row_of(call->latency_ns)];
	*cell = *cell ?: must(calloc(1, sizeof(**cell) + map->n_stages * sizeof(uint64_t)));
	(*cell)->calls++;
	for (size_t i = 0; i < call->n_stages; i++)
		(*cell)->stages[call->stages[i].id] += call->stages[i].value;
	add_pick(*cell, (struct pick){ call->latency_ns, call->id });
}

void heatmap_release(struct heatmap *map)
{
	for (size_t x = 0; x < HEAT_COLUMNS; x++)
		for (size_t y = 0; y < HEAT_ROWS; y++)
			free(map->cells[x][y]);
}
