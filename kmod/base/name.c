// SPDX-License-Identifier: GPL-2.0
/* Paths, copied out so that nothing here holds a mount. */
#include <linux/fs.h>
#include <linux/percpu.h>
#include <linux/stringhash.h>

#include "compat.h"
#include "loss.h"
#include "memory.h"
#include "name.h"

#define DELETED		" (deleted)"
#define LARGEST		(sizeof(struct iospan_name) + PATH_MAX)

static struct iospan_pool pools[] = {
	{ .name = "iospan_name_64", .size = 64, .align = 64, .reserve = 1024 },
	{ .name = "iospan_name_128", .size = 128, .align = 64, .reserve = 512 },
	{ .name = "iospan_name_512", .size = 512, .align = 64, .reserve = 128 },
	{ .name = "iospan_name_1k", .size = 1024, .align = 64, .reserve = 8 },
	{ .name = "iospan_name_max", .size = LARGEST, .align = 64, .reserve = 2 },
};

static char __percpu *scratch;

static struct iospan_pool *pool_for(size_t len)
{
	struct iospan_pool *pool = pools;

	while (pool->size <= sizeof(struct iospan_name) + len)
		pool++;
	return pool;
}

/**
 * iospan_name_new() - make a name
 * @text: its bytes
 * @len: below PATH_MAX
 *
 * Return: a reference, or NULL.
 */
struct iospan_name *iospan_name_new(const void *text, size_t len)
{
	struct iospan_name *name = iospan_pool_get(pool_for(len));

	if (!name)
		return NULL;
	refcount_set(&name->refs, 1);
	name->len = len;
	memcpy(name->text, text, len);
	name->text[len] = 0;
	return name;
}

/**
 * iospan_name_of() - make a file's path, as the current task knows it, with preemption off
 * @filp: the file, which the caller holds
 *
 * Return: a reference, or NULL with the loss counted.
 */
struct iospan_name *iospan_name_of(const struct file *filp)
{
	const struct path *known = file_user_path((struct file *)filp);
	const struct inode *inode = file_inode(filp);
	char *buffer = this_cpu_ptr(scratch);
	struct iospan_name *name = NULL;
	char *path;
	size_t len;

	path = d_path(known, buffer, PATH_MAX);
	if (!IS_ERR(path)) {
		len = buffer + PATH_MAX - 1 - path;
		if (d_unlinked(known->dentry) && len > strlen(DELETED) &&
		    !strcmp(path + len - strlen(DELETED), DELETED))
			len -= strlen(DELETED);
		name = iospan_name_new(path, len);
	}
	if (!name) {
		iospan_lose(LOSS_PATHS, 1);
		return NULL;
	}
	name->inode = inode->i_ino;
	name->identity = (((u64)full_name_hash(NULL, path, len) << 32 | inode->i_sb->s_dev) ^
			  inode->i_ino * GOLDEN_RATIO_64) * GOLDEN_RATIO_64;
	return name;
}

void iospan_name_free(struct iospan_name *name)
{
	iospan_pool_put(pool_for(name->len), name);
}

static int start_names(void)
{
	int i, err = 0;

	scratch = iospan_percpu_alloc(PATH_MAX);
	for (i = 0; i < ARRAY_SIZE(pools) && !err; i++)
		err = iospan_pool_start(&pools[i]);
	return scratch ? err : -ENOMEM;
}

static void stop_names(void)
{
	iospan_percpu_free(scratch, PATH_MAX);
}

const struct iospan_part iospan_names_part = { .start = start_names, .stop = stop_names };
