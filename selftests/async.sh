#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# io_uring and AIO requests that do not go straight from submission to a completion entry.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/accounts.sh
. "$LIB/accounts.sh"

# nothing_left REQUESTS BYTES: all were counted, and none seems to hang.
nothing_left() {
	accounts
	check "$OUT" "requests" ".[0] | .requests + (.losses.requests // 0) | is($1)" \
		"bytes" ".[0].bytes | is($2)"
	empty "in flight" "$(iospan inflight --json)"
}

case_refused_aio() {
	filesystem /dev/vda
	session --comm corner
	corner refused_aio 20
	nothing_left 20 0
}

case_half_refused_aio() {
	filesystem /dev/vda
	session --comm corner
	corner half_refused 20
	nothing_left 20 10
}

case_skipped_completions() {
	FS=xfs
	filesystem /dev/vda
	session --comm corner
	corner quiet 32
	nothing_left 64 32
	check "$OUT" "a linked sync proves the write before it" '.[0].durability.bytes.durable | is(32)'
}

case_overflowing_ring() {
	filesystem /dev/vda
	session --comm corner
	corner overflow 64
	nothing_left 64 64
}

case_retried_appends() {
	FS=xfs
	filesystem /dev/vda
	put /mnt/file ''
	(cd /mnt && traced --op write -- "$LIB/corner" retried 60)
	check "$OUT" "each has the offset of its last attempt" \
		'writes | map(.offset) | sort | is([range(1; 61)])'
}

keep_hooks_attached
run_cases refused_aio half_refused_aio skipped_completions overflowing_ring retried_appends
