// SPDX-License-Identifier: GPL-2.0
/*
 * Finds what is to be hooked, by name.  ftrace can do that too, but it looks at
 * every function in the kernel for each name, which takes seconds in all.
 */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#include "hooks/hooks.h"
#include "symbol.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare(struct tracepoint *tracepoint, void *arg)
{
	struct search *search = arg;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

/* In @module, or with NULL in the kernel itself. */
struct tracepoint *iospan_find_tracepoint(const char *name, const struct module *module)
{
	struct search search = { name };
	unsigned int i;

	if (!module)
		for_each_kernel_tracepoint(compare, &search);
	for (i = 0; module && i < module->num_tracepoints; i++)
		compare(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]), &search);
	return search.found;
}

static unsigned long find_in_module(const char *name, struct module *module)
{
	const struct mod_kallsyms *symbols;
	unsigned long address = 0;
	unsigned int i;

	/* The table is replaced once the module has initialised. */
	rcu_read_lock();
	symbols = rcu_dereference(module->kallsyms);
	for (i = 0; i < symbols->num_symtab && !address; i++)
		if (symbols->symtab[i].st_shndx != SHN_UNDEF &&
		    !strcmp(symbols->strtab + symbols->symtab[i].st_name, name))
			address = symbols->symtab[i].st_value;
	rcu_read_unlock();
	return address;
}

#ifdef CONFIG_KPROBES
/* A kprobe that is never enabled is the exported way to ask where a function is. */
static void find_in_kernel(struct iospan_hook **hooks, unsigned int count)
{
	struct kprobe *probes = kcalloc(count, sizeof(*probes), GFP_KERNEL);
	struct kprobe **registered = kcalloc(count, sizeof(*registered), GFP_KERNEL);
	unsigned int i, found = 0;

	for (i = 0; probes && registered && i < count; i++) {
		probes[i].symbol_name = hooks[i]->name;
		probes[i].flags = KPROBE_FLAG_DISABLED;
		if (register_kprobe(&probes[i]))
			continue;
		hooks[i]->address = (unsigned long)probes[i].addr;
		registered[found++] = &probes[i];
	}
	unregister_kprobes(registered, found);
	kfree(registered);
	kfree(probes);
}
#else
/* Notes the function at @address, and gives its bounds.  False outside the kernel's text. */
static bool visit(struct iospan_hook **hooks, unsigned int count, unsigned long address,
		  unsigned long *start, unsigned long *end)
{
	char symbol[KSYM_SYMBOL_LEN], *plus;
	unsigned long offset, size;

	sprint_symbol(symbol, address);
	plus = strchr(symbol, '+');
	if (!plus || sscanf(plus, "+%lx/%lx", &offset, &size) != 2 || !size)
		return false;
	*plus = 0;
	*start = address - offset;
	*end = *start + size;
	while (count--)
		if (!strcmp(hooks[count]->name, symbol))
			hooks[count]->address = *start;
	cond_resched();
	return strcmp(symbol, "_etext") && strcmp(symbol, "_stext") && strcmp(symbol, "_text");
}

/* One walk over the kernel's functions, in both directions from a known one. */
static void find_in_kernel(struct iospan_hook **hooks, unsigned int count)
{
	unsigned long start = (unsigned long)vfs_fsync_range, end = start, unused;

	while (visit(hooks, count, end, &unused, &end))
		;
	while (visit(hooks, count, start - 1, &start, &unused))
		;
}
#endif

/* Fills in the hooks of each layer that is present and has not been resolved. */
void iospan_resolve(struct iospan_layer *const *layers, unsigned int count)
{
	struct iospan_hook *builtin[64], *hook;
	unsigned int i, nr_builtin = 0;
	struct iospan_layer *layer;

	for (i = 0; i < count; i++) {
		layer = layers[i];
		if (!layer->present || layer->resolved)
			continue;
		layer->resolved = true;
		for (hook = layer->hooks; hook->name; hook++) {
			if (hook->attached)
				continue;
			hook->address = 0;
			if (hook->probe)
				hook->tracepoint = iospan_find_tracepoint(hook->name, layer->owner);
			else if (hook->exported)
				hook->address = (unsigned long)hook->exported;
			else if (layer->owner)
				hook->address = find_in_module(hook->name, layer->owner);
			else if (!WARN_ON(nr_builtin == ARRAY_SIZE(builtin)))
				builtin[nr_builtin++] = hook;
		}
	}
	if (nr_builtin)
		find_in_kernel(builtin, nr_builtin);
}
