/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_MEMORY_H
#define IOSPAN_MEMORY_H

#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#define MAGAZINE	32

struct iospan_magazine {
	unsigned int count;
	void *objects[MAGAZINE];
};

/* Objects of one size.  Get and put work in any context but the scheduler's and NMI. */
struct iospan_pool {
	const char *name;
	unsigned int size;
	unsigned int align;
	unsigned int reserve;	/* objects set aside when the first session starts */
	slab_flags_t flags;

	struct kmem_cache *cache;
	struct iospan_magazine __percpu *magazines;
	struct list_head node;
	spinlock_t lock;	/* the depot; taken with interrupts off */
	unsigned int stock;
	void **depot;
};

/**
 * struct iospan_part - what one file needs while any session runs
 * @start: allocates it.  May sleep.
 * @stop: frees it, also after a @start that failed.  Pools are freed after all parts.
 */
struct iospan_part {
	int (*start)(void);
	void (*stop)(void);
};

int iospan_pool_start(struct iospan_pool *pool);
void iospan_pools_stop(void);
void *iospan_pool_get(struct iospan_pool *pool);
void iospan_pool_put(struct iospan_pool *pool, void *object);

void iospan_pool_refill(struct iospan_pool *pool, struct iospan_magazine *magazine);

/**
 * iospan_pool_take() - iospan_pool_get(), with interrupts off
 * @pool: the pool
 *
 * Return: an object that is not cleared, or NULL.
 */
static __always_inline void *iospan_pool_take(struct iospan_pool *pool)
{
	struct iospan_magazine *magazine = this_cpu_ptr(pool->magazines);

	if (unlikely(!magazine->count))
		iospan_pool_refill(pool, magazine);
	return magazine->objects[--magazine->count];
}

void *iospan_table_alloc(size_t size);
void *iospan_table_alloc_charged(size_t size);
void iospan_table_free(void *table, size_t size);
void __percpu *iospan_percpu_alloc(size_t size);
void iospan_percpu_free(void __percpu *table, size_t size);
void iospan_memory_note(long bytes);
bool iospan_memory_affords(size_t size);

void iospan_budget_add(long bytes);
bool iospan_budget_low(void);
bool iospan_budget_tight(void);
size_t iospan_memory_used(void);

#endif /* IOSPAN_MEMORY_H */
