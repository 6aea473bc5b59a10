#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# The hooks see a call before the kernel has checked its descriptor.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

# Anyone may open a node with O_PATH, which leaves the device unopened.
case_device_paths() {
	traced -- "${nobody[@]}" python3 - /dev/vd? /dev/nvme0n1 <<-'PYTHON'
	import errno, os, sys

	for node in sys.argv[1:]:
	    fd = os.open(node, os.O_PATH)
	    for call in lambda: os.write(fd, b"x"), lambda: os.fsync(fd):
	        try:
	            sys.exit(f"{node}: returned {call()}")
	        except OSError as error:
	            assert error.errno == errno.EBADF
	PYTHON
	check "$OUT" "they are no requests" 'requests | map(select(.path | startswith("/dev/"))) | is([])'
}

keep_hooks_attached
run_cases device_paths
