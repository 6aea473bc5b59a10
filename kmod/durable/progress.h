/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How far some data is on its way to durable, and what moves it on.
 *
 * Each step needs evidence of its own: that the data was written, that the
 * metadata which reaches it is committed, and that no volatile cache holds it.
 * A fact that is missing leaves the data waiting, or makes it unknown.
 *
 * This header includes nothing, so that a test on the host can run every case.
 */
#ifndef IOSPAN_PROGRESS_H
#define IOSPAN_PROGRESS_H

enum iospan_progress {
	PROGRESS_WRITING,		/* its writeback has not ended */
	PROGRESS_NEEDS_SIZE,		/* written, but the size on disk waits for other data */
	PROGRESS_NEEDS_METADATA,	/* written, and waits for a commit or a sync */
	PROGRESS_NEEDS_FLUSH,		/* reachable, but perhaps only in the disk's cache */
	/* The rest are final. */
	PROGRESS_DURABLE,
	PROGRESS_DISCARDED,
	PROGRESS_FAILED,
	PROGRESS_UNKNOWN,
	NR_PROGRESS,
};

enum iospan_evidence {
	EVIDENCE_WRITTEN,	/* its writeback ended, and the file had no error */
	EVIDENCE_SIZED,		/* the size on disk will reach it */
	EVIDENCE_COMMITTED,	/* a commit that holds its blocks has succeeded */
	EVIDENCE_SYNCED,	/* so has a sync that covers it */
	EVIDENCE_FLUSHED,	/* it is past the cache, or there is none */
	EVIDENCE_REMOVED,	/* by a truncate, a hole or a reflink */
	EVIDENCE_ERROR,		/* its own I/O failed, or the journal has aborted */
	EVIDENCE_FILE_ERROR,	/* another part of its file failed, and may take it along */
	EVIDENCE_LOST,		/* nothing more will be learnt of it */
	NR_EVIDENCE,
};

static inline bool iospan_progress_is_final(enum iospan_progress progress)
{
	return progress >= PROGRESS_DURABLE;
}

static inline enum iospan_progress iospan_progress_next(enum iospan_progress progress,
							enum iospan_evidence evidence)
{
	/* With its metadata safe, no error in the filesystem can take it back. */
	bool reachable = progress == PROGRESS_NEEDS_FLUSH;

	if (iospan_progress_is_final(progress))
		return progress;

	switch (evidence) {
	case EVIDENCE_WRITTEN:
		return progress == PROGRESS_WRITING ? PROGRESS_NEEDS_SIZE : progress;
	case EVIDENCE_SIZED:
		return progress == PROGRESS_NEEDS_SIZE ? PROGRESS_NEEDS_METADATA : progress;
	case EVIDENCE_COMMITTED:
		return progress == PROGRESS_NEEDS_METADATA ? PROGRESS_NEEDS_FLUSH : progress;
	case EVIDENCE_SYNCED:
		return progress == PROGRESS_WRITING ? progress : PROGRESS_NEEDS_FLUSH;
	case EVIDENCE_FLUSHED:
		return reachable ? PROGRESS_DURABLE : progress;
	case EVIDENCE_REMOVED:
		return PROGRESS_DISCARDED;
	case EVIDENCE_ERROR:
		return reachable ? progress : PROGRESS_FAILED;
	case EVIDENCE_FILE_ERROR:
		return reachable ? progress : PROGRESS_UNKNOWN;
	default:
		return PROGRESS_UNKNOWN;
	}
}

#endif /* IOSPAN_PROGRESS_H */
