/* SPDX-License-Identifier: GPL-2.0 */
/* The values of filters, tidied without looking at this machine; see util/parse.h. */
#ifndef CTL_FILTER_H
#define CTL_FILTER_H

const char *parse_pids(const char *text, void *target);		/* uint32_t[IOSPAN_FILTER_MAX] */
const char *parse_device(const char *text, void *target);	/* char *[IOSPAN_FILTER_MAX] */
const char *parse_ops(const char *text, void *target);		/* uint32_t */
/* Each stores a new string, and refuses a second. */
const char *parse_comm(const char *text, void *target);
const char *parse_cgroup(const char *text, void *target);
const char *parse_path(const char *text, void *target);

#endif /* CTL_FILTER_H */
