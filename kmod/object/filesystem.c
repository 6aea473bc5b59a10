// SPDX-License-Identifier: GPL-2.0
/* The kinds of filesystem that have a table.  The lists are constant once the module has loaded. */
#include "filesystem.h"

static LIST_HEAD(by_type);
static LIST_HEAD(by_magic);

/**
 * iospan_filesystem_add() - make a filesystem's table known, as the module loads
 * @filesystem: the table, which is ignored if it has neither types nor magics
 */
void iospan_filesystem_add(struct iospan_filesystem *filesystem)
{
	if (filesystem->types)
		list_add_tail(&filesystem->node, &by_type);
	else if (filesystem->magics[0])
		list_add_tail(&filesystem->node, &by_magic);
	if (filesystem->forget)
		filesystem->forget();
}

const struct iospan_filesystem *iospan_filesystem_by_magic(unsigned long magic)
{
	const struct iospan_filesystem *filesystem;

	list_for_each_entry(filesystem, &by_magic, node)
		if (magic && (filesystem->magics[0] == magic || filesystem->magics[1] == magic))
			return filesystem;
	return NULL;
}

const struct iospan_filesystem *iospan_filesystem_of(const struct super_block *sb)
{
	static const struct iospan_filesystem other;
	const struct iospan_filesystem *filesystem;

	list_for_each_entry(filesystem, &by_type, node)
		if (match_string(filesystem->types, -1, sb->s_type->name) >= 0)
			return filesystem;
	return iospan_filesystem_by_magic(sb->s_magic) ?: &other;
}

/**
 * iospan_filesystems_forget() - tell each filesystem that its hooks for data have been
 *	detached
 */
void iospan_filesystems_forget(void)
{
	const struct iospan_filesystem *filesystem;

	list_for_each_entry(filesystem, &by_type, node)
		if (filesystem->forget)
			filesystem->forget();
}
