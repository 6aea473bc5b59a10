#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Fills each of the module's tables.  The loss is counted exactly, a call that is
# merely slow outlasts it, and all is well again once the load has gone.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/accounts.sh
. "$LIB/accounts.sh"

# watching [SESSION_OPTION...]: also leaves a write asleep on a frozen filesystem.
watching() {
	flush_after 60000 0
	filesystem /dev/vda commit=600
	filesystem /dev/vdb '' $T/frozen
	iospan start --session slow --comm sleeper > /dev/null
	defer quietly iospan stop --session slow
	cast sleeper dd
	exec {held}> $T/frozen/file
	fsfreeze -f $T/frozen
	$T/sleeper if=/dev/zero bs=1 count=1 status=none >&$held &
	sleeper=$!
	exec {held}>&-
	defer eval "fsfreeze -u $T/frozen 2> /dev/null || :"
	await "[[ \$(iospan inflight --session slow --json) = *vfs.freeze* ]]"
	session --comm corner "$@"
}

outlasted() {
	fsfreeze -u $T/frozen
	wait "$sleeper"
	accounts --session slow
	check "$OUT" "the slow call was followed to its end" '.[0].requests | is(1)' \
		"and named" 'share("vfs.freeze") | at_least(90)'
}

# case_full MODE COUNT LOSS
case_full() {
	watching
	corner "$1" "$2"
	accounts
	balanced "$2" "$3"
	outlasted
	recovers
}

# Each thread's last path takes 4 KiB of the budget for as long as the thread lives.
case_memory() {
	local status

	watching
	ulimit -n 8192
	corner long_paths 7500
	status=$(iospan status --json)
	sync -f /mnt
	accounts
	balanced 7500 requests
	all_have_a_fate
	check <(echo "$status") "the budget holds" '.[0].memory_bytes | at_most(40 * 1048576)'
	outlasted
	recovers
}

case_waiting_writes() {
	watching --slower 0
	corner overwrites 40000
	iospan status --json > $T/status
	check $T/status "each write waits or is counted as lost" \
		'.[0].sessions[] | select(.name == "default") | .waiting + .losses.writes | is(40000)' \
		"no more wait than may" '.[0].sessions[].waiting | at_most(32768)'
	sync -f /mnt
	accounts
	balanced 40000 writes
	check "$OUT" "the totals lose nothing" '.[0].durability.bytes.durable | is(40000)'
	outlasted
	recovers
}

case_rows() {
	watching
	corner files 1500
	accounts --by file
	check "$OUT" "rows add up" 'total(.[0].by_file[].requests) | is(1500)' \
		"most are in one" '.[0].by_file[] | select(.other).requests | at_least(900)'
	outlasted
}

keep_hooks_attached
run_cases 'full threads 8300 requests' 'full chain 8300 requests' 'full mounts 1100 requests' \
	'full late_worker 8300 requests' memory waiting_writes rows
