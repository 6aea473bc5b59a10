// SPDX-License-Identifier: GPL-2.0
/*
 * Attaches the hooks that the sessions need, and follows filesystem modules as
 * they come and go.  Function hooks share ftrace_ops, since each of those
 * takes several grace periods to unregister.
 */
#include <linux/module.h>

#include "hooks/hooks.h"
#include "attach.h"
#include "symbol.h"

#define SITE_BITS	8
#define PROLOGUE_MAX	16	/* bytes from a function's start to its ftrace site */
#define FUNCTIONS_MAX	96
#define GROUPS_MAX	5	/* with an empty one at the end */
/* Permanent, or kernel.ftrace_enabled could hide the end of an inode that is being followed. */
#define OPS_FLAGS	(FTRACE_ARGS_FLAGS | FTRACE_OPS_FL_PERMANENT)

#define LAYER(name)	&iospan_##name##_layer,

static struct iospan_layer *const layers[] = { IOSPAN_LAYERS(LAYER) };

#define for_each_hook(i, hook)					\
	for (i = 0; i < ARRAY_SIZE(layers); i++)		\
		for (hook = layers[i]->hooks; hook->name; hook++)

static DEFINE_MUTEX(attach_mutex);
static u32 wanted;

/* Call sites that have been matched to their hooks.  Any context may fill one in. */
static const struct iospan_hook *sites[1 << SITE_BITS];

static bool is_site_of(const struct iospan_hook *hook, unsigned long ip)
{
	return ip - READ_ONCE(hook->address) < PROLOGUE_MAX;
}

static noinline const struct iospan_hook *learn_site(const struct iospan_hook **site,
						     unsigned long ip)
{
	const struct iospan_hook *hook;
	unsigned int i;

	for_each_hook(i, hook) {
		if (hook->entry && is_site_of(hook, ip)) {
			WRITE_ONCE(*site, hook);
			return hook;
		}
	}
	return NULL;
}

/* No hook calls a hooked function, so there is no recursion to guard against. */
static void dispatch(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		     struct ftrace_regs *fregs)
{
	const struct iospan_hook **site = &sites[(ip >> 4) % ARRAY_SIZE(sites)];
	const struct iospan_hook *hook = READ_ONCE(*site);

	if (unlikely(!hook || !is_site_of(hook, ip))) {
		hook = learn_site(site, ip);
		if (!hook)
			return;
	}
	preempt_disable_notrace();
	iospan_hook_dawdle();
	hook->entry(fregs);
	preempt_enable_notrace();
}

/* The hooks that one ftrace_ops serves. */
struct group {
	ftrace_func_t func;
	unsigned int nr_attached;
	struct ftrace_ops ops;
};

static struct group groups[GROUPS_MAX];

static bool is_wanted(const struct iospan_layer *layer, const struct iospan_hook *hook)
{
	return layer->present && (hook->categories & wanted);
}

static ftrace_func_t func_of(const struct iospan_hook *hook)
{
	return hook->entry ? dispatch : hook->direct;
}

static void attach_functions(struct group *group)
{
	static struct iospan_hook *hooks[FUNCTIONS_MAX];
	static unsigned long addresses[FUNCTIONS_MAX];
	unsigned int i, count = 0, before = group->nr_attached;
	struct iospan_hook *hook;
	bool together;

	for_each_hook(i, hook) {
		if (func_of(hook) != group->func || hook->attached || !is_wanted(layers[i], hook))
			continue;
		hook->failed = !hook->address || WARN_ON(count == FUNCTIONS_MAX);
		if (!hook->failed) {
			addresses[count] = hook->address;
			hooks[count++] = hook;
		}
	}
	if (!count)
		return;

	/* ftrace_free_filter() may have left its pointers dangling. */
	if (!before)
		group->ops = (struct ftrace_ops){ .func = group->func, .flags = OPS_FLAGS };
	together = !ftrace_set_filter_ips(&group->ops, addresses, count, 0, 0);
	for (i = 0; i < count; i++) {
		hooks[i]->attached = together ||
				     !ftrace_set_filter_ip(&group->ops, addresses[i], 0, 0);
		hooks[i]->failed = !hooks[i]->attached;
		group->nr_attached += hooks[i]->attached;
	}
	/* An empty filter would hook every function. */
	if (before || (group->nr_attached && !register_ftrace_function(&group->ops)))
		return;
	ftrace_free_filter(&group->ops);
	group->nr_attached = 0;
	for (i = 0; i < count; i++) {
		hooks[i]->attached = false;
		hooks[i]->failed = true;
	}
}

static bool detach_functions(struct group *group)
{
	static unsigned long addresses[FUNCTIONS_MAX];
	unsigned int i, count = 0;
	struct iospan_hook *hook;

	for_each_hook(i, hook) {
		if (func_of(hook) == group->func && hook->attached && !is_wanted(layers[i], hook)) {
			hook->attached = false;
			addresses[count++] = hook->address;
		}
	}
	if (!count)
		return false;

	group->nr_attached -= count;
	if (!group->nr_attached) {
		unregister_ftrace_function(&group->ops);
		ftrace_free_filter(&group->ops);
		return true;
	}
	/* Only memory can be lacking, and a filter must not outlive its module. */
	while (ftrace_set_filter_ips(&group->ops, addresses, count, 1, 0) == -ENOMEM)
		msleep(20);
	return true;
}

static void attach_tracepoints(void)
{
	struct iospan_hook *hook;
	unsigned int i;

	for_each_hook(i, hook) {
		if (!hook->probe || hook->attached || !is_wanted(layers[i], hook))
			continue;
		hook->attached = hook->tracepoint &&
				 !tracepoint_probe_register(hook->tracepoint, hook->probe, NULL);
		hook->failed = !hook->attached;
	}
}

/* Those from @keep on, in the first layer, and all in the others. */
static bool detach_tracepoints(unsigned int keep)
{
	struct iospan_hook *hook;
	bool any = false;
	int i;

	for (i = ARRAY_SIZE(layers) - 1; i >= 0; i--) {
		for (hook = layers[i]->hooks; hook->name; hook++)
			;
		while (hook > layers[i]->hooks + (i ? 0 : keep)) {
			hook--;
			if (!hook->probe || !hook->attached || is_wanted(layers[i], hook))
				continue;
			tracepoint_probe_unregister(hook->tracepoint, hook->probe, NULL);
			hook->attached = false;
			any = true;
		}
	}
	return any;
}

/* A commit or an unmount proves nothing if its failure, or a part of it, could go unseen. */
static void note_watched(struct iospan_layer *layer)
{
	const struct iospan_hook *hook;
	bool watched = true;

	for (hook = layer->hooks; hook->name; hook++)
		watched &= hook->attached || !(hook->categories & FOR_DATA);
	WRITE_ONCE(layer->filesystem.watched, watched);
}

/* Returns once no hook that it has detached is still running. */
static void update(void)
{
	struct group *group;
	unsigned int i;
	bool waiting;

	if (wanted)
		iospan_resolve(layers, ARRAY_SIZE(layers));
	attach_tracepoints();
	for (group = groups; group->func; group++)
		attach_functions(group);
	for (i = 0; i < ARRAY_SIZE(layers); i++)
		if (layers[i]->present)
			note_watched(layers[i]);

	waiting = detach_tracepoints(1);
	for (group = groups; group->func; group++)
		waiting |= detach_functions(group);
	if (waiting)
		tracepoint_synchronize_unregister();
	if (detach_tracepoints(0))
		tracepoint_synchronize_unregister();
}

static bool is_attached(const char *name)
{
	const struct iospan_hook *hook;
	unsigned int i;

	for_each_hook(i, hook)
		if (!strcmp(hook->name, name))
			return hook->attached;
	return false;
}

int iospan_hooks_attach(u32 categories, const char **refusal)
{
	static char message[96];
	const struct iospan_hook *hook;
	unsigned int i;
	int err = 0;

	mutex_lock(&attach_mutex);
	wanted = categories;
	update();
	for_each_hook(i, hook) {
		if (is_wanted(layers[i], hook) && !hook->attached && !hook->costs && !err) {
			snprintf(message, sizeof(message), "cannot hook %s%s", hook->name,
				 hook->probe ? "" : "; is kernel.ftrace_enabled on?");
			*refusal = message;
			err = -EOPNOTSUPP;
		}
	}
	/* It may have been for want of memory that a hook was not found. */
	for (i = 0; err && i < ARRAY_SIZE(layers); i++)
		layers[i]->resolved = false;
	WRITE_ONCE(iospan_can_linger, is_attached("blkcg_maybe_throttle_current"));
	mutex_unlock(&attach_mutex);
	return err;
}

static int module_changed(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = ((struct tp_module *)data)->mod;
	struct iospan_layer *layer;
	unsigned int i;

	mutex_lock(&attach_mutex);
	if (state == MODULE_STATE_GOING)
		iospan_stacks_forget();
	for (i = 0; i < ARRAY_SIZE(layers); i++) {
		layer = layers[i];
		if (!layer->module || strcmp(layer->module, module->name))
			continue;
		layer->present = state == MODULE_STATE_COMING;
		layer->owner = layer->present ? module : NULL;
		layer->resolved = false;
		update();
	}
	mutex_unlock(&attach_mutex);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_changed,
};

/**
 * iospan_hooks_walk() - visit every hook, with its state and what is lost without it
 * @visit: called for each
 * @arg: passed to @visit
 */
void iospan_hooks_walk(void (*visit)(const char *name, enum iospan_hook_state state,
				     const char *costs, void *arg), void *arg)
{
	const struct iospan_hook *hook;
	unsigned int i;

	mutex_lock(&attach_mutex);
	for_each_hook(i, hook) {
		if (hook->attached)
			visit(hook->name, IOSPAN_HOOK_ATTACHED, hook->costs, arg);
		else if (!hook->failed || !is_wanted(layers[i], hook))
			visit(hook->name, IOSPAN_HOOK_IDLE, hook->costs, arg);
		else
			visit(hook->name, IOSPAN_HOOK_MISSING, hook->costs, arg);
	}
	mutex_unlock(&attach_mutex);
}

/**
 * iospan_hooks_init() - learn the layers, and follow their modules
 *
 * Return: 0 or a negative errno.
 */
int __init iospan_hooks_init(void)
{
	const struct iospan_hook *hook;
	struct iospan_layer *layer;
	struct group *group;
	unsigned int i;

	for_each_hook(i, hook) {
		for (group = groups; group->func && group->func != func_of(hook); group++)
			;
		if (func_of(hook) && WARN_ON(group == &groups[GROUPS_MAX - 1]))
			return -E2BIG;
		group->func = func_of(hook);
	}
	for (i = 0; i < ARRAY_SIZE(layers); i++) {
		layer = layers[i];
		layer->present = !layer->landmark || iospan_find_tracepoint(layer->landmark, NULL);
		iospan_stack_add_rules(layer->rules);
		iospan_filesystem_add(&layer->filesystem);
	}
	iospan_syscalls_init();
	return register_tracepoint_module_notifier(&module_notifier);
}

/**
 * iospan_hooks_exit() - undo that, once nothing is attached
 */
void iospan_hooks_exit(void)
{
	unregister_tracepoint_module_notifier(&module_notifier);
}
