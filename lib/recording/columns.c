// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Rearranges records so that they compress quickly and well.
 *
 * Records of one length are mostly alike, and differ in a dozen scattered
 * words.  zstd pays for a match between each two of those.  Set out as a table
 * of 32-bit words, the columns that never change are stored once and the others
 * as small errors of prediction, so that zstd sees a tenth of the bytes.  Nothing here
 * knows what a word means: any run of netlink attributes comes back unchanged.
 */
#include <errno.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/param.h>

#include "recording/columns.h"

#define TABLES		256
#define LOOSE		0	/* the "table" of records that are stored as they are */
#define ROWS_MIN	16	/* below this, whole strings are worth more to zstd than columns */
#define SAMPLES		32
#define TERMS_MAX	16
#define TERMS_REACH	255	/* words */

/* A column's form: how it is predicted, and a count of planes or terms. */
#define COUNT		0x3f
#define STEP		0x40	/* as the row above, plus a constant */
#define LEVEL		0x80	/* as a constant */
#define SUM		0xc0	/* exactly, as the sum of the next columns that vary */
#define METHOD		0xc0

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

/* With the sign in bit 0, so that a small difference is a small number. */
#define zigzag(difference)	((difference) << 1 ^ -((difference) >> 31))

static unsigned int bits_in(uint32_t difference)
{
	return 32 - __builtin_clz(zigzag(difference) | 1);
}

static uint32_t median(int32_t a, int32_t b, int32_t c)
{
	return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

/*
 * A time or an offset is near the one before it.  A duration is nearer to the usual
 * one, since the one before has noise of its own.  A few rows tell which this is.
 */
static uint8_t choose_method(const uint32_t *column, size_t n, uint32_t *constant)
{
	const uint32_t *a = column + n / 4, *b = column + n / 2, *c = column + 3 * n / 4;
	uint32_t level = median(*a, *b, *c), step = median(a[1] - *a, b[1] - *b, c[1] - *c);
	int saved = 0;

	for (size_t i = 1; i < n; i += n / SAMPLES | 1)
		saved += bits_in(column[i] - column[i - 1] - step) - bits_in(column[i] - level);
	*constant = saved >= 0 ? level : step;
	return saved >= 0 ? LEVEL : STEP;
}

/* Leave the errors of rows 1 and on in place of the values.  Returns the bytes that one needs. */
static __always_inline uint8_t take_errors(uint32_t *column, size_t n, uint8_t method,
					   uint32_t constant)
{
	four_words bits = {};
	uint32_t all;

	for (size_t i = n; i < n + 4; i++)
		column[i] = constant + (method == STEP ? column[i - 1] : 0);
#pragma GCC unroll 4
	for (size_t i = 0; i < n - 1; i += 4) {
		four_words *here = (four_words *)(column + i);
		four_words error = *(four_words *)(column + i + 1) - constant;

		if (method == STEP)
			error -= *here;
		*here = zigzag(error);
		bits |= *here;
	}
	all = bits[0] | bits[1] | bits[2] | bits[3];
	return all ? 4 - __builtin_clz(all) / 8 : 0;
}

/* The columns after "word" that vary, as distances from it. */
static size_t find_terms(const struct table *t, const uint8_t *forms, uint32_t word,
			 uint32_t terms[TERMS_MAX])
{
	size_t n = 0;

	for (uint32_t i = 1; word + i < t->words && i <= TERMS_REACH && n < TERMS_MAX; i++)
		if (forms[word + i])
			terms[n++] = i;
	return n;
}

static inline uint32_t sum_of(const uint32_t *cell, const uint32_t *terms, size_t n)
{
	uint32_t sum = 0;

	while (n--)
		sum += cell[terms[n]];
	return sum;
}

/* How many columns this one is the sum of, as a latency is of its stages; or 0. */
static uint8_t count_terms(const struct columns *c, const struct table *t, const uint8_t *forms,
			   uint32_t word)
{
	const uint32_t *source = c->records + word, *cell = source + t->rows[t->n_rows / 2];
	uint32_t terms[TERMS_MAX], sum = 0;
	size_t most = find_terms(t, forms, word, terms), n = 0;

	while (n < most && sum < *cell)
		sum += cell[terms[n++]];
	for (size_t i = 0; n && i < t->n_rows; i++)
		if (source[t->rows[i]] != sum_of(source + t->rows[i], terms, n))
			return 0;
	return n;
}

/* Writes up to a stride too much; the fixed inner loop is what lets compilers vectorise it. */
static void store_plane(uint8_t *restrict plane, const uint32_t *restrict column, size_t n,
			unsigned int shift)
{
	for (size_t i = 0; i < n; i += COLUMNS_STRIDE)
		for (size_t j = 0; j < COLUMNS_STRIDE; j++)
			plane[i + j] = column[i + j] >> shift;
}

static uint8_t *pack_column(struct columns *c, const struct table *t, uint8_t *forms, uint32_t word,
			    uint8_t *out)
{
	const uint32_t *source = c->records + word, *rows = t->rows;
	uint8_t count = count_terms(c, t, forms, word);
	uint32_t *column = c->column, constant;
	size_t n = t->n_rows;

	if (count) {
		forms[word] = SUM | count;
		return out;
	}
#pragma GCC unroll 8
	for (size_t i = 0; i < n; i++)
		column[i] = source[rows[i]];
	if (choose_method(column, n, &constant) == LEVEL)
		forms[word] = LEVEL | take_errors(column, n, LEVEL, constant);
	else
		forms[word] = STEP | take_errors(column, n, STEP, constant);
	out = mempcpy(out, &constant, sizeof(constant));
	for (unsigned int byte = 0; byte < (forms[word] & COUNT); byte++, out += n - 1)
		store_plane(out, column, n - 1, 8 * byte);
	return out;
}

/* From the last column, so that a sum comes after its terms. */
static uint8_t *pack_table(struct columns *c, const struct table *t, uint8_t *out)
{
	uint8_t *forms = memset(out, 0, t->words);

	out += t->words;
	find_varying(c, t);
	for (uint32_t word = t->words; word--;)
		if (c->varies[word])
			out = pack_column(c, t, forms, word, out);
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

static int unpack_sum(struct columns *c, const struct table *t, const uint8_t *forms, uint32_t word)
{
	uint32_t *target = c->records + word, terms[TERMS_MAX];
	size_t n = forms[word] & COUNT;

	if (n > find_terms(t, forms, word, terms))
		return -EBADMSG;
	for (size_t i = 1; i < t->n_rows; i++)
		target[t->rows[i]] = sum_of(target + t->rows[i], terms, n);
	return 0;
}

static int unpack_planes(struct columns *c, const struct table *t, uint8_t form, uint32_t word,
			 struct input *in)
{
	uint32_t *target = c->records + word, *column = c->column, value = target[t->rows[0]];
	uint32_t above = (form & METHOD) == STEP ? UINT32_MAX : 0, constant;
	size_t n = t->n_rows - 1, width = form & COUNT;
	const uint8_t *planes = take(in, sizeof(constant) + width * n);

	if (!planes || !(form & METHOD) || width > sizeof(value))
		return -EBADMSG;
	memcpy(&constant, planes, sizeof(constant));
	planes += sizeof(constant);
	memset(column, 0, n * sizeof(*column));
	for (size_t byte = 0; byte < width; byte++)
		for (size_t i = 0; i < n; i++)
			column[i] |= (uint32_t)planes[byte * n + i] << 8 * byte;
	for (size_t i = 0; i < n; i++) {
		value = (value & above) + constant + (column[i] >> 1 ^ -(column[i] & 1));
		target[t->rows[i + 1]] = value;
	}
	return 0;
}

static int unpack_table(struct columns *c, const struct table *t, struct input *in)
{
	const uint8_t *forms = take(in, t->words);
	int error = forms ? 0 : -EBADMSG;

	for (uint32_t word = t->words; word-- && !error;) {
		if ((forms[word] & METHOD) == SUM)
			error = unpack_sum(c, t, forms, word);
		else if (forms[word])
			error = unpack_planes(c, t, forms[word], word, in);
	}
	return error;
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
