#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Fails the module's allocations: each one that a command makes, and those of the hooks.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/accounts.sh
. "$LIB/accounts.sh"

FAIL=/sys/kernel/debug/failslab

# Only what is allocated with the module on the stack will fail.
aim_at_module() {
	local text

	[ -d $FAIL ] || skip "this kernel has no CONFIG_FAILSLAB"
	modprobe iospan
	text=$(< /sys/module/iospan/sections/.text)
	put $FAIL/require-start "$text"
	put $FAIL/require-end "$(printf %#x $((text + $(< /sys/module/iospan/coresize))))"
	# And only near its top, or each slab cache's dozens of sysfs files would take their turn.
	put $FAIL/stacktrace-depth 7
	put $FAIL/verbose 0
	# Or the page allocator would use up the count of fail-nth.
	put $FAIL/../fail_page_alloc/min-order 20
	put $FAIL/ignore-gfp-wait N
	defer put $FAIL/probability 0
}

# each_allocation CLEAN_UP ARGUMENT...: fail the command's first allocation, then its second...
each_allocation() {
	local nth status

	for ((nth = 1; ; nth++)); do
		put $FAIL/times 1
		status=0
		(put /proc/self/fail-nth $nth && exec iospan "${@:2}") > /dev/null 2>&1 || status=$?
		((status < 128)) || fail "iospan ${*:2} crashed when allocation $nth failed"
		((status)) || $1
		[ "$(< $FAIL/times)" = 0 ] || break
	done
	echo "iospan ${*:2}: $((nth - 1)) allocations"
	same "status with no failure" $status 0
	((nth > 1)) || fail "no allocation failed"
}

stop_session() { iospan stop > /dev/null; }

case_start() {
	aim_at_module
	each_allocation stop_session start --pid 1 --counters page-faults
	check <(iospan status --json) "nothing is left" '.[0].memory_bytes | at_most(4 * 1048576)'
	filesystem /dev/vda
	recovers
}

# The tables are there already, which leaves the session's own memory and the replies.
case_start_beside() {
	aim_at_module
	iospan start --session first > /dev/null
	defer quietly iospan stop --session first
	each_allocation stop_session start --pid 1
}

case_queries() {
	aim_at_module
	filesystem /dev/vda
	session --slower 0 --comm corner
	corner files 100
	each_allocation : set --comm corner --slower 1ns
	each_allocation : stat --by file,process
	each_allocation : inflight
	each_allocation : show slowest
	each_allocation : status
}

# case_hooks PERCENT: in the writer alone, so that the count of what it lost is exact.
case_hooks() {
	aim_at_module
	filesystem /dev/vda
	session --slower 0 --comm corner
	put $FAIL/times -1
	tune $FAIL/task-filter Y
	put $FAIL/probability "$1"
	(put /proc/self/make-it-fail 1 && corner files 300 && corner chain 300)
	put $FAIL/probability 0
	sync -f /mnt
	accounts
	balanced 600 requests
	all_have_a_fate
	recovers
}

# In every context, completions and the worker included.
case_everywhere() {
	local seed

	aim_at_module
	filesystem /dev/vda
	session --slower 0
	put $FAIL/times -1
	put $FAIL/probability 15
	for seed in 1 2 3 4; do
		"$LIB/thrash" /mnt $((${SEED:-1} * 10 + seed)) 500
	done
	put $FAIL/probability 0
	accounts
	check "$OUT" "each kind of loss occurred" '.[0].losses | .requests, .ios, .bytes, .writes | at_least(1)'
	recovers
}

run_cases 'hooks 100' 'hooks 20' everywhere queries start_beside start
