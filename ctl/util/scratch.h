/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CTL_SCRATCH_H
#define CTL_SCRATCH_H

/* An unlinked file in $TMPDIR, or in "fallback" if that is unset or empty.  Dies on failure. */
int scratch_open(const char *fallback);

#endif /* CTL_SCRATCH_H */
