/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Netlink attributes in plain memory, since hooks have no skb.  What does not
 * fit is left out; buffers are sized so that this never happens.
 */
#ifndef IOSPAN_ATTRIBUTE_H
#define IOSPAN_ATTRIBUTE_H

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

/**
 * put_bytes() - put an attribute
 * @out: where to put it
 * @type: of the attribute
 * @data: its payload
 * @len: in bytes
 */
static __always_inline void put_bytes(struct iospan_buffer *out, u16 type, const void *data,
				      size_t len)
{
	void *payload = put_reserve(out, type, len);

	if (likely(payload))
		memcpy(payload, data, len);
}

/**
 * put_raw() - put attributes that are already made
 * @out: where to put it
 * @attrs: the attributes
 * @len: in bytes
 */
static inline void put_raw(struct iospan_buffer *out, const void *attrs, size_t len)
{
	if (unlikely(!len || len > out->end - out->at))
		return;
	memcpy(out->at, attrs, len);
	out->at += len;
}

/**
 * put_u32() - put a 32-bit attribute
 * @out: where to put it
 * @type: of the attribute
 * @value: its payload
 */
static __always_inline void put_u32(struct iospan_buffer *out, u16 type, u32 value)
{
	put_bytes(out, type, &value, sizeof(value));
}

/**
 * put_u64() - put a 64-bit attribute
 * @out: where to put it
 * @type: of the attribute
 * @value: its payload
 */
static __always_inline void put_u64(struct iospan_buffer *out, u16 type, u64 value)
{
	put_bytes(out, type, &value, sizeof(value));
}

/**
 * put_flag() - put an attribute with no payload
 * @out: where to put it
 * @type: of the attribute
 * @set: false to put nothing
 */
static __always_inline void put_flag(struct iospan_buffer *out, u16 type, bool set)
{
	if (set)
		put_reserve(out, type, 0);
}

/**
 * put_amount() - put a struct iospan_amount
 * @out: where to put it
 * @type: of the attribute
 * @id: of what
 * @value: how much
 */
static __always_inline void put_amount(struct iospan_buffer *out, u16 type, u32 id, u64 value)
{
	struct iospan_amount *amount = put_reserve(out, type, sizeof(*amount));

	if (likely(amount)) {
		amount->id = id;
		amount->value = value;
	}
}

/**
 * put_text() - put a string from an array
 * @out: where to put it
 * @type: of the attribute
 * @text: the array, which may lack its NUL
 * @size: of the array, a multiple of four
 */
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

/**
 * put_string() - put a string
 * @out: where to put it
 * @type: of the attribute
 * @text: the string, or NULL for nothing
 */
static inline void put_string(struct iospan_buffer *out, u16 type, const char *text)
{
	if (text)
		put_bytes(out, type, text, strlen(text) + 1);
}

/**
 * put_nest() - begin a nest
 * @out: where to put it
 * @type: of the attribute
 *
 * Return: what to pass to put_nest_end().
 */
static __always_inline struct nlattr *put_nest(struct iospan_buffer *out, u16 type)
{
	struct nlattr *nest = (struct nlattr *)out->at;

	return put_reserve(out, type | NLA_F_NESTED, 0) ? nest : NULL;
}

/**
 * put_nest_end() - end a nest
 * @out: where to put it
 * @nest: from put_nest()
 */
static __always_inline void put_nest_end(struct iospan_buffer *out, struct nlattr *nest)
{
	if (likely(nest))
		nest->nla_len = out->at - (char *)nest;
}

#endif /* IOSPAN_ATTRIBUTE_H */
