# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What every shell selftest sources.  Guests only: these helpers format disks.
#
# A test defines functions named case_NAME and ends with "run_cases NAME...".
# A case stops at its first failing command.  Whatever it set up with these
# helpers is undone after it, so that many cases share one boot.

LIB=$(cd "${BASH_SOURCE[0]%/*}" && pwd)

# shellcheck source=/dev/null
. "${KSELFTEST_DIR:-$LIB/../..}/kselftest/ktap_helpers.sh"

if [ -z "${IOSPAN_KO:-}" ]; then
	ktap_print_header
	ktap_skip_all "these tests format disks: run them in a guest, with make test"
	exit "$KSFT_SKIP"
fi

# shellcheck source=selftests/lib/cases.sh
. "$LIB/cases.sh"
# shellcheck source=selftests/lib/check.sh
. "$LIB/check.sh"
# shellcheck source=selftests/lib/storage.sh
. "$LIB/storage.sh"
# shellcheck source=selftests/lib/tasks.sh
. "$LIB/tasks.sh"
