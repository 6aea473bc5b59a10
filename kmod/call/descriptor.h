/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_DESCRIPTOR_H
#define IOSPAN_DESCRIPTOR_H

#include <linux/fdtable.h>

/* All of these are about the current task's descriptors.  Preemption is off. */

/**
 * iospan_descriptors_shared() - as in fdget(), ask whether another thread could close a
 *	descriptor
 *
 * Return: false if a descriptor holds its file.
 */
static __always_inline bool iospan_descriptors_shared(void)
{
	return atomic_read_acquire(&current->files->count) != 1;
}

/**
 * iospan_descriptor_peek() - look a descriptor up without holding its file
 * @fd: the descriptor
 *
 * If descriptors are shared, only the result's own memory may be read.  Its inode may be gone,
 * and from Linux 6.7 it may itself have become another file.
 *
 * Return: the file, or NULL.
 */
static __always_inline struct file *iospan_descriptor_peek(unsigned int fd)
{
	return files_lookup_fd_raw(current->files, fd);
}

void iospan_descriptor_closing(unsigned int fd);
bool iospan_descriptor_closed_since(unsigned int fd, u64 since);

#endif /* IOSPAN_DESCRIPTOR_H */
