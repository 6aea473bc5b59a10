#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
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

# case_half_refused_aio FILESYSTEM
case_half_refused_aio() {
	FS=$1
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

# cancelled MODE: the truth goes through a pipe, so that printing it is no request.
cancelled() {
	filesystem /dev/vda
	(cd /mnt && traced -- "$LIB/cancelled" "$1") | cat > $T/truth
	check $T/truth "some fail" 'map(select(.[1] < 0)) | length | at_least(5)'
}

case_cancelled() {
	cancelled "$1"
	check "$OUT" --slurpfile truth $T/truth \
		"each is a request, with its result" 'requests | map([.op, .result]) | sort |
			is($truth | sort)' \
		"of that file" 'requests[] | [.path, .interface] | is(["/mnt/file", "io_uring"])' \
		"and of the length asked for" 'writes[] | when(.error == "ECANCELED"; .bytes | is(512))' \
		"whose stages add up" 'requests[] | adds_up' \
		"none is lost" 'summary.losses.requests // 0 | is(0)'
}

# Whether the file of these can be known depends on the kernel.
case_cancelled_or_lost() {
	cancelled "$1"
	query "$OUT" '{requests: requests | length, losses: summary.losses}'
	check "$OUT" --slurpfile truth $T/truth \
		"each is a request or a loss" '(requests | length) + (summary.losses.requests // 0) |
			is($truth | length)' \
		"none is of another file" 'requests | map(select(.path != "/mnt/file")) | is([])'
}

case_cancelled_on_a_pipe() {
	cancelled not_a_file
	check "$OUT" "they are no requests" 'requests | is([])' \
		"and no losses" 'summary.losses.requests // 0 | is(0)'
}

keep_hooks_attached
run_cases refused_aio 'half_refused_aio '{ext4,vfat} skipped_completions overflowing_ring \
	retried_appends 'cancelled '{failed_link,hard_link,link_timeout,async_cancel,malformed,polled} \
	'cancelled_or_lost '{fixed_file,reused_descriptor,ring_exit,process_exit} cancelled_on_a_pipe
