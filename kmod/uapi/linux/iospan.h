/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR LGPL-2.1-or-later) */
/*
 * The generic netlink family "iospan".  Documentation/netlink/specs/iospan.yaml
 * says the same for machines.
 *
 * Numbers are only ever appended.  Times are nanoseconds, and points in time
 * are CLOCK_MONOTONIC.  An attribute whose value is unknown is left out, and a
 * list is an attribute that repeats (marked * below).  Pids in replies are
 * those of the initial namespace.  Strings end in NUL and are otherwise any
 * bytes.  64-bit values are aligned to four bytes.
 */
#ifndef _UAPI_LINUX_IOSPAN_H
#define _UAPI_LINUX_IOSPAN_H

#include <linux/types.h>

#define IOSPAN_FAMILY_NAME	"iospan"
#define IOSPAN_FAMILY_VERSION	1

#define IOSPAN_DEFAULT_SESSION	"default"
#define IOSPAN_MESSAGE_MAX	32768	/* no reply is longer */
#define IOSPAN_SESSIONS_MAX	15
#define IOSPAN_STAGES_MAX	64	/* stage numbers stay below this */
#define IOSPAN_NAME_MAX		32	/* of a session, span or category, with its NUL */
#define IOSPAN_FILTER_MAX	8	/* values of one repeated filter or of MUTE_PID */
#define IOSPAN_SPAN_ARGS_MAX	4
#define IOSPAN_SPAN_VALUE_MAX	64	/* with its NUL */
#define IOSPAN_SPAN_DEPTH_MAX	16

/*
 * SESSION defaults to "default".  All commands but MODEL_GET and SPAN_* need
 * CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace.  A refusal
 * carries an extended ack; a session that does not exist is ESRCH.
 *
 * "Settings" are SLOWER_NS, CATEGORIES, COUNTERS and the FILTER_* attributes.
 */
enum iospan_command {
	/*
	 * Dump, a message a stage, parents first: ID, NAME, PARENT, SUMMARY,
	 * MEANING, EVENTS, ADVICE, CLOCKS, FLAGS (enum iospan_stage_flags).
	 */
	IOSPAN_CMD_MODEL_GET = 1,
	/*
	 * Do, with ID (ENOENT if it is not retained), or dump, by rising id;
	 * takes SESSION.  A message holds the attributes of a CALL record and,
	 * for a write, its DURABILITY as it stands now.
	 */
	IOSPAN_CMD_REQUEST_GET,
	/*
	 * Do: SESSION, PERSISTENT, RING_BYTES, MUTE_PID* and settings.  Replies
	 * with SESSION once the hooks are attached.  Without PERSISTENT the
	 * session ends with the socket, which follows it, and SESSION defaults
	 * to a fresh name.
	 */
	IOSPAN_CMD_SESSION_NEW,
	/* Do: SESSION and the settings to change.  FILTER_CLEAR applies first. */
	IOSPAN_CMD_SESSION_SET,
	IOSPAN_CMD_SESSION_DEL,		/* do: SESSION */
	/*
	 * Do, with SESSION, or dump: SESSION, PERSISTENT, settings, RING_BYTES,
	 * START_NS, NOW_NS, CALLS, RETAINED, WAITING, CURSOR and SPAN_CURSOR
	 * (of the next records to be written), LOSS* (since it started).
	 */
	IOSPAN_CMD_SESSION_GET,
	/*
	 * Do: SESSION, MUTE_PID*.  Until it closes, the socket gets NOTIFY, and
	 * the session ignores the sender's process and those pids.
	 */
	IOSPAN_CMD_SESSION_FOLLOW,
	/*
	 * Do: SESSION, not a persistent one.  It takes no more requests, and
	 * each write that still waits yields a DURABILITY record of its present
	 * state.  Read until RECORD_GET brings nothing.
	 */
	IOSPAN_CMD_SESSION_FINISH,
	/*
	 * Dump: SESSION, CURSOR, SPAN_CURSOR (0 at first).  A message holds the
	 * cursors for the next dump, MISSED if records were overwritten unread,
	 * and any number of CALL, DURABILITY and SPAN records.  There is at least
	 * one message.  A dump may end before the records do: ask again until
	 * it brings none.  A write's CALL precedes its DURABILITY.
	 */
	IOSPAN_CMD_RECORD_GET,
	/*
	 * Dump: SESSION, KEYS (bits of enum iospan_key; ALL, BAND and CULPRIT by
	 * default).  A message a row; see enum iospan_key.
	 */
	IOSPAN_CMD_TOTALS_GET,
	/*
	 * Dump: SESSION.  A message for each call that has not returned: what is
	 * known of its CALL record, with its age as LATENCY_NS, CURRENT (the
	 * stage that it is in, and for how long) and FRAME*.
	 */
	IOSPAN_CMD_INFLIGHT_GET,
	/* Do: VERSION, MEMORY_BYTES, CATEGORIES (attached), HOOK*, LOSS*. */
	IOSPAN_CMD_STATUS_GET,
	/*
	 * Do, on the sender's thread: SPAN_ID, NAME, CATEGORY, ARG*, TRACE_ID,
	 * PARENT_SPAN_ID.  The last two default to those of the enclosing span.
	 * ESRCH means that there is no session.
	 */
	IOSPAN_CMD_SPAN_OPEN,
	IOSPAN_CMD_SPAN_CLOSE,		/* do: SPAN_ID; closes the spans inside it too */
	IOSPAN_CMD_SPAN_DETACH,		/* do: SPAN_ID, the innermost; it stays open */
	IOSPAN_CMD_SPAN_ATTACH,		/* do: SPAN_ID, detached by the same process */
	/*
	 * To followers, with SESSION alone: there is something to read, or the
	 * session has ended.  Sent again for newer records once the socket has
	 * taken it, or has dumped RECORD_GET.
	 */
	IOSPAN_CMD_NOTIFY,

	__IOSPAN_CMD_MAX,
};

enum iospan_attribute {
	IOSPAN_A_PAD = 1,

	/*
	 * Records, which are nests.
	 *
	 * CALL: ID, OP, FLAGS, PID, TID, NS_PID, COMM, CGROUP, PATH, DEVICE,
	 * FILESYSTEM, DEV, INODE, OFFSET, BYTES, RESULT, START_NS,
	 * LATENCY_NS, STAGE*, SEGMENT*, SEGMENTS_OMITTED, WAKER*, CULPRIT, IO*
	 * (those that the call submitted, and those of a commit that it waited for),
	 * IOS_OMITTED, SUBMIT_NS, FRAME*, COUNTER*, and from
	 * the innermost span SPAN_ID, TRACE_ID and NAME.  BYTES is what was asked
	 * for, or for sendfile, splice and copy_file_range, whose length is only
	 * a limit, what was moved.  Segments follow each
	 * other from START_NS; those omitted are the last.  Frames are of the
	 * longest unattributed sleep, or else of the longest over 10 ms.
	 *
	 * DURABILITY: ID, STATE, ERROR, LINK, WRITTEN_NS, DURABLE_NS, SEGMENT*
	 * (from the call's START_NS to DURABLE_NS, or as far as it has come),
	 * TRIGGER, TRIGGERED_BY, COMMITTER, IO*, IOS_OMITTED.  An IO may repeat
	 * one of the call's, with the same ID.
	 *
	 * SPAN: SPAN_ID, PARENT_SPAN_ID, TRACE_ID, NAME, CATEGORY, ARG*, PID, TID,
	 * COMM, CGROUP, START_NS, LATENCY_NS, SELF_NS, CALLS, BYTES, COUNTER*.
	 * The last four leave out its children.
	 */
	IOSPAN_A_CALL,
	IOSPAN_A_DURABILITY,
	IOSPAN_A_SPAN,

	IOSPAN_A_ID,			/* u64 */
	IOSPAN_A_OP,			/* u32, enum iospan_op */
	IOSPAN_A_FLAGS,			/* u32, enum iospan_call_flags */
	IOSPAN_A_PID,			/* u32 */
	IOSPAN_A_TID,			/* u32 */
	IOSPAN_A_NS_PID,		/* u32: in its own namespace, if that differs */
	IOSPAN_A_COMM,			/* string */
	IOSPAN_A_CGROUP,		/* string */
	IOSPAN_A_PATH,			/* string */
	IOSPAN_A_DEVICE,		/* string: the kernel's name, such as "dm-0" */
	IOSPAN_A_FILESYSTEM,		/* string */
	IOSPAN_A_DEV,			/* u32, as st_dev */
	IOSPAN_A_INODE,			/* u64 */
	IOSPAN_A_OFFSET,		/* u64 */
	IOSPAN_A_BYTES,			/* u64 */
	IOSPAN_A_RESULT,		/* s64 */
	IOSPAN_A_START_NS,		/* u64 */
	IOSPAN_A_LATENCY_NS,		/* u64 */
	IOSPAN_A_STAGE,			/* struct iospan_amount, by stage */
	IOSPAN_A_SEGMENT,		/* struct iospan_amount, by stage */
	IOSPAN_A_SEGMENTS_OMITTED,	/* u32 */
	IOSPAN_A_WAKER,			/* nest: INDEX (of the segment), PID, COMM */
	IOSPAN_A_INDEX,			/* u32 */
	/*
	 * Nest: PID, COMM, CGROUP, TID, THREAD, HOW, CAUSE, LINK, SELF, DOING, VIA*,
	 * SPAWNER, TRAITS, STAGE (the longest wait that it caused), OTHER_WAIT*.
	 */
	IOSPAN_A_CULPRIT,
	IOSPAN_A_HOW,			/* string, such as "held the lock" */
	IOSPAN_A_LINK,			/* u32, enum iospan_link */
	IOSPAN_A_SELF,			/* flag: the program is slowing itself */
	/*
	 * Nest: ID, IO_OP, FUA, DEVICE and SECTOR (at the bottom), TOP_DEVICE (if
	 * it differs), BYTES, LINK, QUEUED_NS, ISSUED_NS, COMPLETED_NS, ERROR, and
	 * the PID and COMM of the thread that submitted it.
	 */
	IOSPAN_A_IO,
	IOSPAN_A_IOS_OMITTED,		/* u32 */
	IOSPAN_A_IO_OP,			/* u32, enum iospan_io_op */
	IOSPAN_A_FUA,			/* flag */
	IOSPAN_A_TOP_DEVICE,		/* string */
	IOSPAN_A_SECTOR,		/* u64: 512 bytes, from the start of the disk */
	IOSPAN_A_QUEUED_NS,		/* u64 */
	IOSPAN_A_ISSUED_NS,		/* u64 */
	IOSPAN_A_COMPLETED_NS,		/* u64 */
	IOSPAN_A_ERROR,			/* u32: a positive errno */
	IOSPAN_A_FRAME,			/* string: a function, innermost first */
	IOSPAN_A_COUNTER,		/* struct iospan_amount, by enum iospan_counter */
	IOSPAN_A_CURRENT,		/* struct iospan_amount, by stage */

	IOSPAN_A_STATE,			/* u32, enum iospan_state */
	IOSPAN_A_WRITTEN_NS,		/* u64 */
	IOSPAN_A_DURABLE_NS,		/* u64 */
	IOSPAN_A_TRIGGER,		/* u32, enum iospan_trigger */
	IOSPAN_A_TRIGGERED_BY,		/* nest: PID, COMM, CGROUP */
	IOSPAN_A_COMMITTER,		/* nest: PID, COMM, CGROUP */

	IOSPAN_A_SPAN_ID,		/* u64, not 0 */
	IOSPAN_A_PARENT_SPAN_ID,	/* u64 */
	IOSPAN_A_TRACE_ID,		/* 16 bytes */
	IOSPAN_A_NAME,			/* string */
	IOSPAN_A_CATEGORY,		/* string */
	IOSPAN_A_ARG,			/* nest: NAME, VALUE */
	IOSPAN_A_VALUE,			/* string */
	IOSPAN_A_SELF_NS,		/* u64 */

	IOSPAN_A_PARENT,		/* string: the parent stage's name */
	IOSPAN_A_SUMMARY,		/* string: plain words that follow "Bottleneck: " */
	IOSPAN_A_MEANING,		/* string */
	IOSPAN_A_EVENTS,		/* string */
	IOSPAN_A_ADVICE,		/* string: plain words that follow "Try: " */
	IOSPAN_A_CLOCKS,		/* u32, enum iospan_clocks; 0 if it only groups */

	IOSPAN_A_SESSION,		/* string */
	IOSPAN_A_PERSISTENT,		/* flag */
	IOSPAN_A_SLOWER_NS,		/* u64; 10 ms by default */
	IOSPAN_A_CATEGORIES,		/* u32, enum iospan_categories; all by default */
	IOSPAN_A_COUNTERS,		/* u32, bits of enum iospan_counter */
	IOSPAN_A_RING_BYTES,		/* u32: 64 KiB to 1 GiB; 2 MiB if persistent, or 16 and growing */
	/* A request must pass every filter, by any one of its values. */
	IOSPAN_A_FILTER_PID,		/* u32*: in the sender's namespace, with descendants */
	IOSPAN_A_FILTER_COMM,		/* string */
	IOSPAN_A_FILTER_CGROUP,		/* string: a subtree, such as "/db" */
	IOSPAN_A_FILTER_PATH,		/* string: absolute and canonical; file or subtree */
	IOSPAN_A_FILTER_DEV,		/* u32*: a superblock's, a partition's or a disk's */
	IOSPAN_A_FILTER_OPS,		/* u32, bits of enum iospan_op */
	IOSPAN_A_FILTER_CLEAR,		/* flag */
	IOSPAN_A_MUTE_PID,		/* u32*: in the sender's namespace */
	IOSPAN_A_NOW_NS,		/* u64 */
	IOSPAN_A_RETAINED,		/* u64: CALL records ever written */
	IOSPAN_A_WAITING,		/* u64: retained writes with no DURABILITY record yet */
	IOSPAN_A_CURSOR,		/* u64 */
	IOSPAN_A_SPAN_CURSOR,		/* u64 */
	IOSPAN_A_MISSED,		/* u64 */

	IOSPAN_A_KEYS,			/* u32, bits of enum iospan_key */
	IOSPAN_A_KEY,			/* u32, enum iospan_key */
	IOSPAN_A_OTHER,			/* flag: the row for all that have no row */
	IOSPAN_A_CALLS,			/* u64 */
	IOSPAN_A_ERRORS,		/* u64 */
	IOSPAN_A_MAX_NS,		/* u64 */
	IOSPAN_A_BUCKET,		/* struct iospan_bucket; empty ones are left out */
	IOSPAN_A_STATE_BYTES,		/* struct iospan_amount, by enum iospan_state */
	IOSPAN_A_BUSY_NS,		/* u64 */
	IOSPAN_A_QUEUE_NS,		/* u64 */

	IOSPAN_A_VERSION,		/* string */
	IOSPAN_A_MEMORY_BYTES,		/* u64 */
	/* Nest: NAME, HOOK_STATE, and as MEANING what is lost without it. */
	IOSPAN_A_HOOK,
	IOSPAN_A_HOOK_STATE,		/* u32, enum iospan_hook_state */
	/* Nest: NAME, MEANING, COUNT.  The loss "requests" counts calls not seen. */
	IOSPAN_A_LOSS,
	IOSPAN_A_COUNT,			/* u64 */

	IOSPAN_A_THREAD,		/* string: the thread's name, where COMM is its process's */
	IOSPAN_A_CAUSE,			/* u32, enum iospan_cause */
	/*
	 * Nest: the work that was in the way.  NAME (an op's, or "read", "writeback",
	 * "discard" or "trim") and PATH.  If it used a disk, that one's DEVICE and DEV, and
	 * as BYTES how much it moved there in a second.
	 */
	IOSPAN_A_DOING,
	/* Nest: PID, COMM and HOW of a link between the caller and its culprit, nearest first. */
	IOSPAN_A_VIA,
	IOSPAN_A_SPAWNER,		/* nest: PID and COMM of a short-lived process's parent */
	IOSPAN_A_OTHER_WAIT,		/* like STAGE: more time that a culprit is behind */
	IOSPAN_A_TRAITS,		/* u32, enum iospan_traits */
	/* u64: how long io_uring or AIO requests kept the threads that submitted them asleep. */
	IOSPAN_A_SUBMIT_NS,

	__IOSPAN_A_MAX,
};

/* So much of something.  Stages are numbered by MODEL_GET, and counted in ns. */
struct iospan_amount {
	__u32 id;
	__u64 value;
} __attribute__((packed));

/* How many values lay in [low_ns, high_ns). */
struct iospan_bucket {
	__u64 low_ns;
	__u64 high_ns;
	__u64 count;
};

/*
 * The rows of TOTALS_GET count from the start of the session.  Each has KEY.
 * "Sums" are CALLS, BYTES (written), ERRORS, LATENCY_NS, MAX_NS, STAGE* and
 * BUCKET*.  Keyed rows have a bucket for each power of two; a row that has been
 * idle may move into OTHER, and start again from zero.
 */
enum iospan_key {
	IOSPAN_KEY_ALL,		/* sums, 16 buckets a power of two; START_NS, NOW_NS, SUBMIT_NS */
	IOSPAN_KEY_BAND,	/* calls of like latency: one BUCKET, LATENCY_NS, STAGE* */
	IOSPAN_KEY_PROCESS,	/* sums; PID, COMM, CGROUP */
	IOSPAN_KEY_CGROUP,	/* sums; CGROUP */
	IOSPAN_KEY_FILE,	/* sums; PATH, DEV, INODE */
	IOSPAN_KEY_DEVICE,	/* sums; DEVICE, DEV */
	IOSPAN_KEY_OP,		/* sums; OP */
	IOSPAN_KEY_SPAN,	/* sums; NAME */
	/* What a CULPRIT has, as of its longest wait; CALLS and STAGE* that it held up. */
	IOSPAN_KEY_CULPRIT,
	/*
	 * All I/O of a block device, whatever the filter: DEVICE, DEV, CALLS (the
	 * I/Os), BYTES, ERRORS, BUSY_NS, QUEUE_NS, LATENCY_NS (in the device).
	 */
	IOSPAN_KEY_DISK,
	/*
	 * Data whose fate is settled: STATE_BYTES*, and for the durable part
	 * BYTES, MAX_NS, BUCKET* (in bytes) and STAGE* (in ns times MiB).
	 */
	IOSPAN_KEY_DURABILITY,
	/*
	 * Data at risk now: STATE_BYTES* (dirty, written), MAX_NS (the age of the
	 * oldest), and BUCKET* (ages, in bytes as written, overwrites included).
	 */
	IOSPAN_KEY_RISK,
	/* The 64 files with most at risk: PATH, DEV, INODE, STATE_BYTES*, MAX_NS. */
	IOSPAN_KEY_RISK_FILE,
	/*
	 * The 16 ranges that took longest to become durable: PATH, OFFSET, BYTES,
	 * the last writer's PID, COMM and CGROUP, START_NS, LATENCY_NS, STAGE*,
	 * TRIGGER.
	 */
	IOSPAN_KEY_RANGE,
	/*
	 * A limit that callers met: NAME ("cpu.max"), and their CGROUP or else the disk's
	 * DEVICE; CALLS and STAGE* that it held up.
	 */
	IOSPAN_KEY_LIMIT,
	IOSPAN_KEY_THREAD,	/* sums of all threads of one name; NAME */
	IOSPAN_KEY_THREAD_CULPRIT,	/* as CULPRIT, of those threads' calls alone; NAME */

	__IOSPAN_KEY_MAX,
};

enum iospan_op {
	IOSPAN_OP_WRITE,
	IOSPAN_OP_FSYNC,
	IOSPAN_OP_FDATASYNC,
	IOSPAN_OP_SYNC_FILE_RANGE,
	IOSPAN_OP_SYNCFS,
	IOSPAN_OP_SYNC,
	IOSPAN_OP_MSYNC,

	__IOSPAN_OP_MAX,
};

enum iospan_call_flags {
	IOSPAN_CALL_DIRECT	= 1 << 0,	/* it bypassed the page cache */
	IOSPAN_CALL_DSYNC	= 1 << 1,	/* it synced its own data, as with O_DSYNC */
	IOSPAN_CALL_IO_URING	= 1 << 2,
	IOSPAN_CALL_AIO		= 1 << 3,
	/* A DURABILITY record follows.  A write of some bytes without it is "unknown". */
	IOSPAN_CALL_FOLLOWED	= 1 << 4,
};

enum iospan_stage_flags {
	IOSPAN_STAGE_AT_DEVICE	= 1 << 0,	/* the wait ends at a device */
};

enum iospan_link {
	IOSPAN_LINK_EXACT,
	IOSPAN_LINK_INFERRED,
};

/* How a culprit made a call wait.  HOW has the same in words. */
enum iospan_cause {
	IOSPAN_CAUSE_UNKNOWN,
	IOSPAN_CAUSE_LOCK,
	IOSPAN_CAUSE_FOLIO,
	IOSPAN_CAUSE_FREEZE,
	IOSPAN_CAUSE_DIRTY,
	IOSPAN_CAUSE_HANDLE,
	IOSPAN_CAUSE_ORDERED,
	IOSPAN_CAUSE_TRANSACTION,
	IOSPAN_CAUSE_QUEUE,
	IOSPAN_CAUSE_CACHE,
	IOSPAN_CAUSE_SUSPEND,
	IOSPAN_CAUSE_CPU,
	IOSPAN_CAUSE_DISCARD,
	IOSPAN_CAUSE_GROWTH,

	__IOSPAN_CAUSE_MAX,
};

/* What the remedy for a culprit depends on. */
enum iospan_traits {
	IOSPAN_TRAIT_SAME_CGROUP	= 1 << 0,	/* the caller is in it, or below */
	IOSPAN_TRAIT_SAME_PROGRAM	= 1 << 1,	/* and its process has the same name */
	IOSPAN_TRAIT_NO_CONTROLLERS	= 1 << 2,	/* its cgroup lacks io or memory */
	IOSPAN_TRAIT_PRIORITY		= 1 << 3,	/* a lower I/O priority would hold it back */
};

enum iospan_io_op {
	IOSPAN_IO_WRITE,
	IOSPAN_IO_READ,
	IOSPAN_IO_FLUSH,
	IOSPAN_IO_OTHER,
};

enum iospan_state {
	IOSPAN_STATE_UNKNOWN,
	IOSPAN_STATE_DIRTY,
	IOSPAN_STATE_WRITTEN,
	IOSPAN_STATE_DURABLE,
	IOSPAN_STATE_DISCARDED,
	IOSPAN_STATE_FAILED,
	IOSPAN_STATE_VOLATILE,

	__IOSPAN_STATE_MAX,
};

/* What started the writeback. */
enum iospan_trigger {
	IOSPAN_TRIGGER_UNKNOWN,
	IOSPAN_TRIGGER_SYNC,
	IOSPAN_TRIGGER_PERIODIC,
	IOSPAN_TRIGGER_DIRTY_LIMIT,
	IOSPAN_TRIGGER_RECLAIM,
	IOSPAN_TRIGGER_JOURNAL,
	IOSPAN_TRIGGER_DIRECT,
	IOSPAN_TRIGGER_OTHER_CALL,	/* such as close, rename, fadvise or umount */
};

enum iospan_clocks {
	IOSPAN_CLOCK_CALL	= 1 << 0,
	IOSPAN_CLOCK_DURABILITY	= 1 << 1,
};

enum iospan_categories {
	IOSPAN_CATEGORY_CPU		= 1 << 0,
	IOSPAN_CATEGORY_SLEEP		= 1 << 1,
	IOSPAN_CATEGORY_BLOCK		= 1 << 2,
	IOSPAN_CATEGORY_DURABILITY	= 1 << 3,
	IOSPAN_CATEGORY_STACKS		= 1 << 4,
};

#define IOSPAN_CATEGORY_ALL	0x1f

enum iospan_counter {
	IOSPAN_COUNTER_CYCLES,
	IOSPAN_COUNTER_INSTRUCTIONS,
	IOSPAN_COUNTER_CACHE_REFERENCES,
	IOSPAN_COUNTER_CACHE_MISSES,
	IOSPAN_COUNTER_BRANCHES,
	IOSPAN_COUNTER_BRANCH_MISSES,
	IOSPAN_COUNTER_PAGE_FAULTS,
	IOSPAN_COUNTER_MINOR_FAULTS,
	IOSPAN_COUNTER_MAJOR_FAULTS,
	IOSPAN_COUNTER_CONTEXT_SWITCHES,
	IOSPAN_COUNTER_CPU_CLOCK,

	__IOSPAN_COUNTER_MAX,
};

enum iospan_hook_state {
	IOSPAN_HOOK_IDLE,	/* no session needs it, or its module is not loaded */
	IOSPAN_HOOK_ATTACHED,
	IOSPAN_HOOK_MISSING,
};

#endif /* _UAPI_LINUX_IOSPAN_H */
