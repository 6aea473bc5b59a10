/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Netlink attributes in plain memory, since hooks have no skb.  What does not
 * fit is left out; buffers are sized so that this never happens.
 */
#ifndef IOSPAN_PUT_H
#define IOSPAN_PUT_H

#include <linux/iospan.h>
#include <net/netlink.h>

struct iospan_buffer {
	char *at;
	char *end;
};

/* Room for @len bytes of payload, with its padding cleared. */
static __always_inline void *put_reserve(struct iospan_buffer *out, u16 type, size_t len)
{
	struct nlattr *attr = (struct nlattr *)out->at;
	size_t size = nla_total_size(len);

	if (unlikely(size > out->end - out->at))
		return NULL;
	out->at += size;
	if (!__builtin_constant_p(len) || len % NLA_ALIGNTO)
		((u32 *)out->at)[-1] = 0;
	*attr = (struct nlattr){ .nla_len = nla_attr_size(len), .nla_type = type };
	return nla_data(attr);
}

static __always_inline void put_bytes(struct iospan_buffer *out, u16 type, const void *data,
				      size_t len)
{
	void *payload = put_reserve(out, type, len);

	if (likely(payload))
		memcpy(payload, data, len);
}

/* Attributes that are already made. */
static inline void put_raw(struct iospan_buffer *out, const void *attrs, size_t len)
{
	if (unlikely(!len || len > out->end - out->at))
		return;
	memcpy(out->at, attrs, len);
	out->at += len;
}

static __always_inline void put_u32(struct iospan_buffer *out, u16 type, u32 value)
{
	put_bytes(out, type, &value, sizeof(value));
}

static __always_inline void put_u64(struct iospan_buffer *out, u16 type, u64 value)
{
	put_bytes(out, type, &value, sizeof(value));
}

static __always_inline void put_flag(struct iospan_buffer *out, u16 type, bool set)
{
	if (set)
		put_reserve(out, type, 0);
}

static __always_inline void put_amount(struct iospan_buffer *out, u16 type, u32 id, u64 value)
{
	struct iospan_amount *amount = put_reserve(out, type, sizeof(*amount));

	if (likely(amount)) {
		amount->id = id;
		amount->value = value;
	}
}

/* @text is an array of @size bytes, a multiple of four, that may lack its NUL. */
static inline void put_text(struct iospan_buffer *out, u16 type, const char *text, size_t size)
{
	struct nlattr *attr = (struct nlattr *)out->at;
	u32 *payload = nla_data(attr);
	u32 word, zeros = 0;
	size_t len;

	if (unlikely(nla_total_size(size) > out->end - out->at))
		return;
	/* A word at a time, which also gives the padding.  Both targets are little-endian. */
	for (len = 0; !zeros; len += 4) {
		memcpy(&word, text + len, 4);
		if (len + 4 == size)
			word &= 0x00ffffff;
		zeros = (word - 0x01010101) & ~word & 0x80808080;
		*payload++ = word & ((zeros - 1) & ~zeros);
	}
	*attr = (struct nlattr){ .nla_len = nla_attr_size(len - 3 + __ffs(zeros) / 8),
				 .nla_type = type };
	out->at = (char *)payload;
}

static inline void put_string(struct iospan_buffer *out, u16 type, const char *text)
{
	if (text)
		put_bytes(out, type, text, strlen(text) + 1);
}

static __always_inline struct nlattr *put_nest(struct iospan_buffer *out, u16 type)
{
	struct nlattr *nest = (struct nlattr *)out->at;

	return put_reserve(out, type | NLA_F_NESTED, 0) ? nest : NULL;
}

static __always_inline void put_nest_end(struct iospan_buffer *out, struct nlattr *nest)
{
	if (likely(nest))
		nest->nla_len = out->at - (char *)nest;
}

#endif /* IOSPAN_PUT_H */
