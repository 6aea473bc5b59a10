// SPDX-License-Identifier: GPL-2.0
#include "util/check.h"
#include "util/fail.h"
#include "util/progress.h"

int session_check(struct iospan *io, int result)
{
	if (result < 0)
		die("%s", iospan_error(io));
	return result;
}

int source_check(struct iospan_source *source, int result)
{
	progress_end();
	if (result < 0)
		die("%s", iospan_source_error(source));
	return result;
}
