#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the rest of the machine can do to the module, and what it must then not get wrong.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/accounts.sh
. "$LIB/accounts.sh"

# Without its function hooks the module would not see inodes being freed.
case_ftrace_switch() {
	local switch=/proc/sys/kernel/ftrace_enabled

	(put $switch 0) 2> /dev/null || skip "this kernel cannot switch ftrace off"
	defer put $switch 1
	refused ftrace_enabled iospan start
	put $switch 1
	session
	refused busy put $switch 0
}

# perf lets anyone count a tracepoint in their own process, and ours arm every hook.
case_tracepoints_need_privilege() {
	local event nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

	modprobe iospan
	cp "$LIB/corner" $T
	tune /proc/sys/kernel/perf_event_paranoid 2
	"${nobody[@]}" $T/corner count_event "$(< /sys/kernel/tracing/events/block/block_plug/id)"
	for event in /sys/kernel/tracing/events/iospan/*/id; do
		refused 'not permitted' "${nobody[@]}" $T/corner count_event "$(< "$event")"
	done
	$T/corner count_event "$(< "$event")"
}

case_ring_larger_than_memory() {
	refused 'not enough memory' iospan start --ring 1G
	session
}

# nothing_left REQUESTS BYTES: all were counted, and none seems to hang.
nothing_left() {
	accounts
	check "$OUT" "requests" ".[0] | .requests + (.losses.requests // 0) | is($1)" \
		"bytes" ".[0].bytes | is($2)"
	same "in flight" "$(iospan inflight --json)" ''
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
	filesystem /dev/vda
	session --comm corner
	corner quiet 64
	nothing_left 64 64
}

case_overflowing_ring() {
	filesystem /dev/vda
	session --comm corner
	corner overflow 64
	nothing_left 64 64
}

# Where a block device has large folios, each goes out in a bio for every block.
case_many_ios_one_folio() {
	session --comm dd
	dd if=/dev/zero of=/dev/vda bs=8M count=1 conv=fsync status=none
	accounts
	check "$OUT" "all is durable" '.[0].durability.bytes.durable | is(8388608)'
}

case_reused_name() {
	filesystem /dev/vda
	(cd /mnt && traced -- "$LIB/corner" reused_name 100)
	check "$OUT" "each pair of writes went to two files" \
		'writes | [_nwise(2) | select(.[0].inode != .[1].inode)] | length | is(50)'
}

# The file's blocks are allocated while no hook watches the journal.
case_gap_in_watching() {
	filesystem /dev/vda commit=600
	session --slower 0 --path /mnt
	fill /mnt/earlier 1
	iospan set --categories cpu > /dev/null
	dd if=/dev/zero of=/mnt/file bs=4k count=1 oflag=direct status=none
	iospan set --categories cpu,block,durability > /dev/null
	dd if=/dev/zero of=/mnt/file bs=4k count=1 oflag=direct conv=notrunc status=none
	sync /dev/vda
	accounts
	check "$OUT" "a flush without a commit proves nothing" '.[0].durability.bytes.written | is(4096)'
	sync /mnt/file
	accounts
	check "$OUT" "a sync does" '.[0].durability.bytes.written // 0 | is(0)'
}

run_cases ftrace_switch tracepoints_need_privilege ring_larger_than_memory refused_aio \
	half_refused_aio skipped_completions overflowing_ring many_ios_one_folio reused_name \
	gap_in_watching
