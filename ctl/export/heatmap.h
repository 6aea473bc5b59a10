/* SPDX-License-Identifier: GPL-2.0 */
/* Calls by start time and latency, with the slowest of each cell.  Zero all but n_stages. */
#ifndef CTL_EXPORT_HEATMAP_H
#define CTL_EXPORT_HEATMAP_H

#include <iospan.h>

#define HEAT_COLUMNS	128
#define HEAT_ROWS	96	/* two to a power of two; the last has all from 55 hours up */
#define HEAT_PICKS	50

struct pick {
	uint64_t latency_ns;
	uint64_t id;
};

struct cell {
	uint64_t calls;
	size_t n_picks;
	struct pick picks[HEAT_PICKS];	/* the slowest first */
	uint64_t stages[];
};

struct heatmap {
	size_t n_stages;	/* the model's limit */
	uint64_t origin_ns;	/* where the first column begins; a multiple of its width */
	unsigned int shift;	/* a column is 2^shift ns wide */
	uint64_t first_ns, last_ns;
	bool used;
	struct cell *cells[HEAT_COLUMNS][HEAT_ROWS];
};

void heatmap_add(struct heatmap *map, const struct iospan_request *call);
/* The least latency in a row. */
uint64_t heatmap_row_floor(unsigned int row);
void heatmap_release(struct heatmap *map);

#endif /* CTL_EXPORT_HEATMAP_H */
