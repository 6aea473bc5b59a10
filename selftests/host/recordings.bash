# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the host's tests of recordings share.  They need no module and no root.

# shellcheck source=/dev/null
. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"
LIB=$IOSPAN_TOP/selftests/lib
# shellcheck source=selftests/lib/cases.sh
. "$LIB/cases.sh"
# shellcheck source=selftests/lib/check.sh
. "$LIB/check.sh"

export LC_ALL=C.UTF-8 IOSPAN_RESULTS=$IOSPAN_BUILD/results
RELEASED=$IOSPAN_TOP/selftests/released/0.1.0
# shellcheck disable=SC2034
SAMPLE=$RELEASED/sample.iospan
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
T=$work/case
cd "$work" || exit

python() { /usr/bin/python3 -B "$@"; }
forge() { python "$IOSPAN_TOP/selftests/host/forge.py" "$@"; }

# Of 1,000 writes, number 500 waits 300 ms in fs.journal.start, behind "backup".
forge stall > stall.iospan
forge names > names.iospan
