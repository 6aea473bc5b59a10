#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The README's two commands work in a new Debian root that has only make and a clone.
# FRESH_TEST holds arguments for its "make test".

# shellcheck disable=SC2317 source=selftests/release/common.bash
. "$(dirname "$0")/common.bash"

demo_and_test_need_only_make() {
	git clone -q "file://$top" iospan
	bootstrap /dev/null --include=make --customize-hook='copy-in iospan /root' \
		--customize-hook="chroot \$1 env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
			sh -c 'cd /root/iospan && make demo && make test ${FRESH_TEST:-}'" 2>&1 | tee log
	grep -q '^Bottleneck: ' log
	grep -q 'behind: backup.* in /batch' log
	grep -q 'Try: ' log
	grep -q '^Time to durable' log
}

steps demo_and_test_need_only_make
