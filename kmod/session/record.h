/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_RECORD_H
#define IOSPAN_RECORD_H

#include "call/call.h"

/* No record is larger. */
#define RECORD_MAX		(15 * 1024)

/*
 * A stack stays a list of addresses until it is read, and must then pass
 * through iospan_record_export().  The flag marks a record that holds one.
 */
#define RECORD_RAW_FRAMES	0x3fff
#define RECORD_HAS_FRAMES	NLA_F_NET_BYTEORDER
/* What a stack may grow by as its frames get their names. */
#define FRAMES_MAX		(STACK_SHOWN * (STACK_NAME_MAX + NLA_HDRLEN))

/* Where CALL records are made.  The next starts from the last, if it has the same target. */
struct iospan_draft {
	u64 key;
	u64 file_key;
	u32 tid;
	char *subject_end;
	char data[RECORD_MAX];
};

struct iospan_name;
struct iospan_request;
struct iospan_session;
struct iospan_span;
struct iospan_tracked_write;

extern const struct iospan_part iospan_suspects_part;

void iospan_put_process_info(struct iospan_buffer *out, const struct iospan_process_info *who);
bool iospan_put_process(struct iospan_buffer *out, process_t process);
void iospan_put_path(struct iospan_buffer *out, const struct iospan_name *name);
void iospan_put_culprit(struct iospan_buffer *out, const struct iospan_suspect *suspects,
			unsigned int count);
void iospan_put_call_ios(struct iospan_buffer *out, const struct iospan_request *req);
void iospan_put_carriers(struct iospan_buffer *out, const struct iospan_tracked_write *tracked);
struct iospan_name *iospan_suspect_label(const struct iospan_suspect *suspect, const char *waiter);
u64 iospan_suspect_key(const struct iospan_suspect *suspect);
void iospan_put_stages(struct iospan_buffer *out, const u64 *segments, unsigned int count);

/* Any context but the scheduler's. */
void iospan_put_call(struct iospan_buffer *out, const struct iospan_request *req,
		     const struct iospan_session *session);
void iospan_record_call(struct iospan_draft *draft, const struct iospan_request *req,
			const struct iospan_session *session, u32 flags);
void iospan_record_volatile(struct iospan_buffer *out, u64 id);
void iospan_record_span(struct iospan_buffer *out, const struct iospan_span *span,
			const struct iospan_session *session, u64 now);

/* Under the worker's lock. */
enum iospan_state iospan_record_fate(struct iospan_buffer *out,
				     const struct iospan_tracked_write *tracked, u64 now);

size_t iospan_records_fitting(const void *records, size_t len, size_t room, u64 *left);
/* May take a while. */
void iospan_record_export(struct iospan_buffer *out, const void *attrs, size_t len);

#endif /* IOSPAN_RECORD_H */
