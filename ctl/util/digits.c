// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <string.h>

#include "util/digits.h"

/*
 * Eight decimal digits, a byte each and the first lowest: halves, quarters and
 * eighths of the number are divided side by side, by reciprocals.
 */
static inline uint64_t eight_digits(uint32_t value)
{
	uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = (halves * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
	uint64_t tens = (quarters * 103 >> 10) & UINT64_C(0x000f000f000f000f);

	return tens | (quarters - 10 * tens) << 8;
}

static inline char *put_digits(char *at, uint64_t digits, unsigned int skip)
{
	digits = htole64((digits | UINT64_C(0x3030303030303030)) >> 8 * skip);
	memcpy(at, &digits, sizeof(digits));
	return at + sizeof(digits) - skip;
}

static inline char *put_leading(char *at, uint32_t value)
{
	uint64_t digits = eight_digits(value);

	return put_digits(at, digits, __builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

char *put_decimal(char *at, uint64_t value)
{
	const uint64_t group = 100000000;

	if (value < group)
		return put_leading(at, value);
	if (value < group * group) {
		at = put_leading(at, value / group);
	} else {
		at = put_leading(at, value / group / group);
		at = put_digits(at, eight_digits(value / group % group), 0);
	}
	return put_digits(at, eight_digits(value % group), 0);
}
