// SPDX-License-Identifier: GPL-2.0
/*
 * All of iospan's memory, counted.
 *
 * Tables are allocated when a session starts.  Objects come from pools: first
 * from this CPU's magazine, then from a reserve that covers ordinary loads, and
 * only past that from the slab allocator, without waiting and within one budget
 * that all pools share.  A caller that gets NULL counts the loss.
 */
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "memory.h"

/* With the tables of a default session on two CPUs, this makes 32 MiB. */
#define BASE_BUDGET	(27 * SZ_1M)
#define HEADROOM	(SZ_1M + SZ_512K)
#define REFILL		(MAGAZINE * 3U / 4)	/* objects between a magazine and the reserve */

/* Debug builds keep nothing back, so that KASAN and failslab see every object. */
#define CACHING		(!__is_defined(IOSPAN_DEBUG))

static LIST_HEAD(pools);
static atomic_long_t table_bytes;
static atomic_long_t pool_bytes;
static atomic_long_t budget = ATOMIC_LONG_INIT(BASE_BUDGET);
/*
 * What pools may take.  When a session with a large budget ends, its objects
 * take a while to drain; this follows them down, so that others lose nothing.
 */
static long ceiling = BASE_BUDGET;

/**
 * iospan_memory_note() - count memory that was allocated some other way
 * @bytes: the change
 */
void iospan_memory_note(long bytes)
{
	atomic_long_add(bytes, &table_bytes);
}

/**
 * iospan_memory_affords() - check a large allocation, since vmalloc() takes all before it
 *	gives up
 * @size: in bytes
 *
 * Return: whether it leaves enough free.
 */
bool iospan_memory_affords(size_t size)
{
	return size <= SZ_4M || size >> PAGE_SHIFT <= si_mem_available() / 2;
}

static void *allocate(size_t size, gfp_t gfp)
{
	void *table;

	if (!iospan_memory_affords(size))
		return NULL;
	/* kmalloc() would round it up to a power of two. */
	if (size > SZ_32K && !is_power_of_2(size))
		table = __vmalloc(size, gfp | __GFP_NOWARN | __GFP_ZERO);
	else
		table = kvzalloc(size, gfp | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
	if (table)
		iospan_memory_note(size);
	return table;
}

/**
 * iospan_table_alloc() - allocate zeroed, counted memory
 * @size: in bytes
 *
 * Context: May sleep.
 * Return: NULL on failure.
 */
void *iospan_table_alloc(size_t size)
{
	return allocate(size, GFP_KERNEL);
}

/**
 * iospan_table_alloc_charged() - the same for what a caller can make the kernel hold: its
 *	cgroup pays
 * @size: in bytes
 *
 * Return: NULL on failure.
 */
void *iospan_table_alloc_charged(size_t size)
{
	return allocate(size, GFP_KERNEL_ACCOUNT);
}

/**
 * iospan_table_free() - free such memory
 * @table: the memory, or NULL
 * @size: as it was allocated
 */
void iospan_table_free(void *table, size_t size)
{
	if (table)
		iospan_memory_note(-size);
	kvfree(table);
}

/**
 * iospan_percpu_alloc() - allocate zeroed, counted memory for each CPU
 * @size: in bytes
 *
 * Context: May sleep.
 * Return: NULL on failure.
 */
void __percpu *iospan_percpu_alloc(size_t size)
{
	void __percpu *table = __alloc_percpu_gfp(size, SMP_CACHE_BYTES, GFP_KERNEL | __GFP_NOWARN);

	if (table)
		iospan_memory_note(size * num_possible_cpus());
	return table;
}

/**
 * iospan_percpu_free() - free such memory
 * @table: the memory, or NULL
 * @size: as it was allocated
 */
void iospan_percpu_free(void __percpu *table, size_t size)
{
	if (table)
		iospan_memory_note(-size * num_possible_cpus());
	free_percpu(table);
}

/**
 * iospan_memory_used() - say how much has been allocated
 *
 * Return: the bytes of all tables and pools.
 */
size_t iospan_memory_used(void)
{
	return atomic_long_read(&table_bytes) + atomic_long_read(&pool_bytes);
}

/**
 * iospan_budget_add() - change what the pools may take in all
 * @bytes: the change
 */
void iospan_budget_add(long bytes)
{
	atomic_long_add(bytes, &budget);
}

/* However many sessions have added to it. */
static long budget_now(void)
{
	return min_t(long, atomic_long_read(&budget),
		     BASE_BUDGET + totalram_pages() / 4 * PAGE_SIZE);
}

/**
 * iospan_budget_low() - ask before an allocation that could be done without
 *
 * Return: whether it should be.
 */
bool iospan_budget_low(void)
{
	return atomic_long_read(&pool_bytes) > atomic_long_read(&budget) / 8 * 3;
}

/**
 * iospan_budget_tight() - ask, in the worker, how full the pools are
 *
 * Return: whether it is time to let go of what can be spared.
 */
bool iospan_budget_tight(void)
{
	long used = atomic_long_read(&pool_bytes);
	long limit = budget_now();

	WRITE_ONCE(ceiling, used > limit ? min(READ_ONCE(ceiling), used + 2 * HEADROOM) : limit);
	return used > limit - HEADROOM;
}

static unsigned int footprint(const struct iospan_pool *pool)
{
	/* Type-safe caches keep their free pointer beside the object. */
	return ALIGN(pool->size + (pool->flags & SLAB_TYPESAFE_BY_RCU ? sizeof(void *) : 0),
		     max_t(unsigned int, pool->align, sizeof(void *)));
}

/* The caller takes the bytes back if it is refused, or then gets no memory. */
static bool charge(long bytes)
{
	return atomic_long_add_return(bytes, &pool_bytes) <=
	       max(budget_now(), READ_ONCE(ceiling));
}

static void *grow(struct iospan_pool *pool, gfp_t gfp)
{
	void *object = NULL;

	if (charge(footprint(pool)))
		object = kmem_cache_alloc(pool->cache, gfp | __GFP_NOWARN | __GFP_NOMEMALLOC);
	if (!object)
		atomic_long_sub(footprint(pool), &pool_bytes);
	return object;
}

static void shrink(struct iospan_pool *pool, void **objects, unsigned int count)
{
	atomic_long_sub((long)count * footprint(pool), &pool_bytes);
	/* SLAB's bulk calls turn interrupts on. */
	while (IS_ENABLED(CONFIG_SLAB) && count)
		kmem_cache_free(pool->cache, objects[--count]);
	if (count)
		kmem_cache_free_bulk(pool->cache, count, objects);
}

/* Of an empty magazine.  Leaves at least one entry, which is NULL if there is no memory. */
void iospan_pool_refill(struct iospan_pool *pool, struct iospan_magazine *magazine)
{
	if (READ_ONCE(pool->stock)) {
		spin_lock(&pool->lock);
		magazine->count = min(pool->stock, REFILL);
		pool->stock -= magazine->count;
		memcpy(magazine->objects, pool->depot + pool->stock,
		       magazine->count * sizeof(void *));
		spin_unlock(&pool->lock);
	}
	if (!magazine->count) {
		magazine->objects[0] = grow(pool, GFP_NOWAIT);
		magazine->count = 1;
	}
}

static noinline void spill(struct iospan_pool *pool, struct iospan_magazine *magazine)
{
	unsigned int keep = CACHING ? MAGAZINE - REFILL : 0, count;

	spin_lock(&pool->lock);
	count = CACHING ? min(pool->reserve - pool->stock, REFILL) : 0;
	magazine->count -= count;
	memcpy(pool->depot + pool->stock, magazine->objects + magazine->count,
	       count * sizeof(void *));
	pool->stock += count;
	spin_unlock(&pool->lock);
	if (magazine->count > keep)
		shrink(pool, magazine->objects + keep, magazine->count - keep);
	magazine->count = keep;
}

/* Past the reserve it is far cheaper to take several at once, which needs interrupts on. */
static noinline void top_up(struct iospan_pool *pool)
{
	struct iospan_magazine *magazine;
	void *objects[MAGAZINE - 2];
	unsigned int count = ARRAY_SIZE(objects);

	if (!charge(count * footprint(pool)) ||
	    !kmem_cache_alloc_bulk(pool->cache, GFP_NOWAIT | __GFP_NOWARN, count, objects))
		return atomic_long_sub(count * footprint(pool), &pool_bytes);

	local_irq_disable();
	magazine = this_cpu_ptr(pool->magazines);
	if (magazine->count) {
		shrink(pool, objects, count);
	} else {
		memcpy(magazine->objects, objects, sizeof(objects));
		magazine->count = count;
	}
	local_irq_enable();
}

/**
 * iospan_pool_get() - allocate an object without waiting
 * @pool: the pool
 *
 * Return: an object that is not cleared, or NULL, in which case the caller counts a loss.
 */
void *iospan_pool_get(struct iospan_pool *pool)
{
	unsigned long flags;
	void *object;

	if (CACHING && unlikely(!this_cpu_read(pool->magazines->count)) &&
	    !READ_ONCE(pool->stock) && in_task() && !irqs_disabled())
		top_up(pool);
	local_irq_save(flags);
	object = iospan_pool_take(pool);
	local_irq_restore(flags);
	return object;
}

/**
 * iospan_pool_put() - free an object
 * @pool: the pool
 * @object: the object
 */
void iospan_pool_put(struct iospan_pool *pool, void *object)
{
	struct iospan_magazine *magazine;
	unsigned long flags;

	local_irq_save(flags);
	magazine = this_cpu_ptr(pool->magazines);
	magazine->objects[magazine->count++] = object;
	if (unlikely(!CACHING || magazine->count == MAGAZINE))
		spill(pool, magazine);
	local_irq_restore(flags);
}

/**
 * iospan_pool_start() - fill a pool's reserve
 * @pool: the pool
 *
 * Context: May sleep.
 * Return: 0 or -ENOMEM.  iospan_pools_stop() undoes it either way.
 */
int iospan_pool_start(struct iospan_pool *pool)
{
	spin_lock_init(&pool->lock);
	list_add(&pool->node, &pools);
	pool->cache = kmem_cache_create(pool->name, pool->size, pool->align, pool->flags, NULL);
	pool->magazines = iospan_percpu_alloc(sizeof(struct iospan_magazine));
	pool->depot = iospan_table_alloc(pool->reserve * sizeof(void *));
	if (!pool->cache || !pool->magazines || !pool->depot)
		return -ENOMEM;

	while (CACHING && pool->stock < pool->reserve) {
		pool->depot[pool->stock] = grow(pool, GFP_KERNEL);
		if (!pool->depot[pool->stock])
			return -ENOMEM;
		pool->stock++;
	}
	return 0;
}

/**
 * iospan_pools_stop() - free every pool, once all objects are back
 */
void iospan_pools_stop(void)
{
	struct iospan_magazine *magazine;
	struct iospan_pool *pool;
	int cpu;

	list_for_each_entry(pool, &pools, node) {
		for_each_possible_cpu(cpu) {
			if (!pool->magazines)
				break;
			magazine = per_cpu_ptr(pool->magazines, cpu);
			shrink(pool, magazine->objects, magazine->count);
		}
		shrink(pool, pool->depot, pool->stock);
		pool->stock = 0;
		iospan_table_free(pool->depot, pool->reserve * sizeof(void *));
		iospan_percpu_free(pool->magazines, sizeof(struct iospan_magazine));
		kmem_cache_destroy(pool->cache);
	}
	INIT_LIST_HEAD(&pools);
	WRITE_ONCE(ceiling, BASE_BUDGET);
	WARN_ON(atomic_long_xchg(&pool_bytes, 0));
}
