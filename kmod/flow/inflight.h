/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_INFLIGHT_H
#define IOSPAN_INFLIGHT_H

struct iospan_request;
struct iospan_session;

int iospan_inflight_walk(const struct iospan_session *session,
			 void (*visit)(const struct iospan_request *req, void *arg), void *arg);

#endif /* IOSPAN_INFLIGHT_H */
