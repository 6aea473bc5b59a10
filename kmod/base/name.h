/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_NAME_H
#define IOSPAN_NAME_H

#include <linux/refcount.h>

struct file;
struct inode;

/* Immutable, shared bytes: a file's path, or the label of a row of totals. */
struct iospan_name {
	refcount_t refs;
	u32 len;
	u64 identity;	/* of a path: its text and its file, hashed */
	u64 inode;
	char text[];	/* with a NUL after len bytes */
};

/**
 * iospan_name_get() - take a reference
 * @name: the name, or NULL
 *
 * Return: @name.
 */
static inline struct iospan_name *iospan_name_get(struct iospan_name *name)
{
	if (name)
		refcount_inc(&name->refs);
	return name;
}

struct iospan_name *iospan_name_new(const void *text, size_t len);
struct iospan_name *iospan_name_of(const struct file *filp);
void iospan_name_free(struct iospan_name *name);

/**
 * iospan_name_put() - drop a reference
 * @name: the name, or NULL
 */
static inline void iospan_name_put(struct iospan_name *name)
{
	if (name && refcount_dec_and_test(&name->refs))
		iospan_name_free(name);
}

extern const struct iospan_part iospan_names_part;

#endif /* IOSPAN_NAME_H */
