/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_SYMBOL_H
#define IOSPAN_SYMBOL_H

struct iospan_layer;
struct module;

struct tracepoint *iospan_find_tracepoint(const char *name, const struct module *module);
void iospan_resolve(struct iospan_layer *const *layers, unsigned int count);

#endif /* IOSPAN_SYMBOL_H */
