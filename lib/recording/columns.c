// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Rearranges records so that they compress quickly and well.
 *
 * Records of one length are mostly alike, and differ in a dozen scattered
 * words.  zstd pays for a match between each two of those.  Set out as a table
 * of 32-bit words, the columns that never change are stored once and the others
 * as small differences, so that zstd sees a tenth of the bytes.  Nothing here
 * knows what a word means: any run of netlink attributes comes back unchanged.
 */
#include <errno.h>
#include <linux/netlink.h>
#include <string.h>

#include "columns.h"

#define TABLES		256
#define LOOSE		0	/* the "table" of records that are stored as they are */
#define ROWS_MIN	16	/* below this, whole strings are worth more to zstd than columns */

struct table {
	uint32_t words;		/* in a row */
	uint32_t n_rows;
	uint32_t *rows;
};

typedef uint32_t four_words __attribute__((vector_size(16), aligned(4), may_alias));

/* Zero if no record can start with these bytes. */
static uint32_t record_words(const void *record)
{
	struct nlattr header;

	memcpy(&header, record, sizeof(header));
	return header.nla_len < NLA_HDRLEN ? 0 : NLA_ALIGN(header.nla_len) / 4;
}

/* Give each table its share of c->rows, empty. */
static void place_rows(struct columns *c, struct table *tables)
{
	uint32_t *rows = c->rows;

	for (struct table *t = tables; t < tables + TABLES; t++) {
		t->rows = rows;
		rows += t->n_rows;
		t->n_rows = 0;
	}
}

/* Choose each run's table by the length of its records.  Returns the number of runs. */
static ssize_t find_runs(struct columns *c, uint32_t end, struct table *tables)
{
	uint32_t n = 0, used = LOOSE;

	memset(c->table_of_length, LOOSE, sizeof(c->table_of_length));
	for (uint32_t at = 0; at < end; n++) {
		uint32_t header = c->records[at], words = record_words(&header), count = 0;

		if (!words)
			return -EBADMSG;
		for (; at < end && c->records[at] == header; at += words)
			count++;
		if (at > end)
			return -EBADMSG;
		if (c->table_of_length[words] == LOOSE && used < TABLES - 1) {
			c->table_of_length[words] = ++used;
			tables[used].words = words;
		}
		tables[c->table_of_length[words]].n_rows += count;
		c->column[n] = count;
	}
	for (struct table *t = tables + 1; t <= tables + used; t++) {
		if (t->n_rows < ROWS_MIN) {
			tables[LOOSE].n_rows += t->n_rows;
			c->table_of_length[t->words] = LOOSE;
			*t = (struct table){};
		}
	}
	return n;
}

/* Write each record's table, and then the records that are stored whole. */
static uint8_t *sort_runs(struct columns *c, size_t n_runs, struct table *tables, uint8_t *order,
			  uint8_t *out)
{
	uint32_t at = 0;

	for (size_t run = 0; run < n_runs; run++) {
		uint32_t words = record_words(c->records + at), count = c->column[run];
		uint8_t number = c->table_of_length[words];
		struct table *t = &tables[number];
		uint32_t *rows = t->rows + t->n_rows;

		if (number == LOOSE || !t->n_rows)
			out = mempcpy(out, c->records + at, 4 * words * (number == LOOSE ? count : 1));
		for (uint32_t i = 0; i < count; i++, at += words) {
			rows[i] = at;
			*order++ = number;
		}
		t->n_rows += count;
	}
	return out;
}

static void find_varying(struct columns *c, const struct table *t)
{
	for (uint32_t word = 0; word < t->words; word += COLUMNS_STRIDE) {
		const uint32_t *source = c->records + word;
		const four_words *first = (const four_words *)(source + t->rows[0]);
		four_words *varies = (four_words *)(c->varies + word);
		four_words v0 = {}, v1 = {}, v2 = {}, v3 = {};

#pragma GCC unroll 4
		for (size_t i = 1; i < t->n_rows; i++) {
			const four_words *row = (const four_words *)(source + t->rows[i]);

			v0 |= row[0] ^ first[0];
			v1 |= row[1] ^ first[1];
			v2 |= row[2] ^ first[2];
			v3 |= row[3] ^ first[3];
		}
		varies[0] = v0;
		varies[1] = v1;
		varies[2] = v2;
		varies[3] = v3;
	}
}

/* Leave a column's differences in c->column, signs in bit 0.  Returns the bytes that one needs. */
static unsigned int take_differences(struct columns *c, const struct table *t, uint32_t word)
{
	const uint32_t *source = c->records + word, *rows = t->rows;
	uint32_t *column = c->column, all;
	size_t n = t->n_rows;
	four_words bits = {};

#pragma GCC unroll 8
	for (size_t i = 0; i < n; i++)
		column[i] = source[rows[i]];
	for (size_t i = n; i < n + 4; i++)
		column[i] = column[n - 1];
#pragma GCC unroll 4
	for (size_t i = 0; i < n - 1; i += 4) {
		four_words step = *(four_words *)(column + i + 1) - *(four_words *)(column + i);

		step = step << 1 ^ -(step >> 31);
		*(four_words *)(column + i) = step;
		bits |= step;
	}
	all = bits[0] | bits[1] | bits[2] | bits[3];
	return 4 - __builtin_clz(all) / 8;
}

/* Writes up to a stride too much; the fixed inner loop is what lets compilers vectorise it. */
static void store_plane(uint8_t *restrict plane, const uint32_t *restrict column, size_t n,
			unsigned int shift)
{
	for (size_t i = 0; i < n; i += COLUMNS_STRIDE)
		for (size_t j = 0; j < COLUMNS_STRIDE; j++)
			plane[i + j] = column[i + j] >> shift;
}

static uint8_t *pack_table(struct columns *c, const struct table *t, uint8_t *out)
{
	uint8_t *widths = out;

	out += t->words;
	find_varying(c, t);
	for (uint32_t word = 0; word < t->words; word++) {
		widths[word] = c->varies[word] ? take_differences(c, t, word) : 0;
		for (unsigned int byte = 0; byte < widths[word]; byte++) {
			store_plane(out, c->column, t->n_rows - 1, 8 * byte);
			out += t->n_rows - 1;
		}
	}
	return out;
}

ssize_t columns_pack(struct columns *c, size_t size, uint8_t *packed)
{
	struct table tables[TABLES] = {};
	ssize_t n_runs = find_runs(c, size / 4, tables);
	uint32_t count = 0;
	uint8_t *out;

	if (n_runs < 0)
		return n_runs;
	for (struct table *t = tables; t < tables + TABLES; t++)
		count += t->n_rows;
	place_rows(c, tables);
	out = mempcpy(packed, &count, sizeof(count));
	out = sort_runs(c, n_runs, tables, out, out + count);
	for (struct table *t = tables + 1; t < tables + TABLES; t++)
		if (t->n_rows)
			out = pack_table(c, t, out);
	return out - packed;
}

struct input {
	const uint8_t *at, *end;
};

static const uint8_t *take(struct input *in, size_t size)
{
	if (size > (size_t)(in->end - in->at))
		return NULL;
	in->at += size;
	return in->at - size;
}

/* Put every record in its place, each row as a copy of its table's first.  Returns their size. */
static ssize_t lay_out(struct columns *c, struct input *in, const uint8_t *order, uint32_t count,
		       struct table *tables)
{
	uint32_t at = 0;

	for (uint32_t i = 0; i < count; i++)
		tables[order[i]].n_rows++;
	place_rows(c, tables);
	for (uint32_t i = 0; i < count; i++) {
		struct table *t = &tables[order[i]];
		const void *source;

		if (order[i] == LOOSE || !t->n_rows) {
			t->words = in->end - in->at < NLA_HDRLEN ? 0 : record_words(in->at);
			source = take(in, 4 * t->words);
		} else {
			source = c->records + t->rows[0];
		}
		if (!t->words || !source || t->words > COLUMNS_WORDS - at)
			return -EBADMSG;
		memcpy(c->records + at, source, 4 * t->words);
		t->rows[t->n_rows++] = at;
		at += t->words;
	}
	return 4 * at;
}

static void add_differences(struct columns *c, const struct table *t, uint32_t word,
			    const uint8_t *planes, unsigned int width)
{
	uint32_t *target = c->records + word, *column = c->column;
	uint32_t value = target[t->rows[0]];
	size_t n = t->n_rows - 1;

	for (size_t i = 0; i < n; i++)
		column[i] = planes[i];
	for (unsigned int byte = 1; byte < width; byte++)
		for (size_t i = 0; i < n; i++)
			column[i] |= (uint32_t)planes[byte * n + i] << 8 * byte;
	for (size_t i = 0; i < n; i++) {
		value += column[i] >> 1 ^ -(column[i] & 1);
		target[t->rows[i + 1]] = value;
	}
}

static int unpack_table(struct columns *c, const struct table *t, struct input *in)
{
	const uint8_t *widths = take(in, t->words), *planes;

	if (!widths)
		return -EBADMSG;
	for (uint32_t word = 0; word < t->words; word++) {
		planes = take(in, (size_t)widths[word] * (t->n_rows - 1));
		if (!planes || widths[word] > sizeof(uint32_t))
			return -EBADMSG;
		if (widths[word])
			add_differences(c, t, word, planes, widths[word]);
	}
	return 0;
}

ssize_t columns_unpack(struct columns *c, const uint8_t *packed, size_t size)
{
	struct input in = { packed, packed + size };
	struct table tables[TABLES] = {};
	const uint8_t *order;
	ssize_t unpacked;
	uint32_t count;

	if (!take(&in, sizeof(count)))
		return -EBADMSG;
	memcpy(&count, packed, sizeof(count));
	order = take(&in, count);
	if (!order || count > COLUMNS_WORDS)
		return -EBADMSG;
	unpacked = lay_out(c, &in, order, count, tables);
	if (unpacked < 0)
		return unpacked;
	for (struct table *t = tables + 1; t < tables + TABLES; t++)
		if (t->n_rows && unpack_table(c, t, &in))
			return -EBADMSG;
	return in.at == in.end ? unpacked : -EBADMSG;
}
