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

case_mounted_sync() {
	FS=xfs
	filesystem /dev/vda sync
	traced -- xfs_io -fC 'pwrite -q 0 4k' -C 'open -d /mnt/file' -C 'pwrite -q 8k 4k' /mnt/file
	check "$OUT" "buffered and direct" 'writes | map(.durability.state) | is(["durable", "durable"])'
}

# sync(2) holds on to one superblock while it waits for the next.
case_unmounted_under_sync() {
	FS=xfs
	filesystem /dev/vda
	mapped_disk held '0 1048576 linear /dev/vdb 0'
	FS=ext4 filesystem /dev/mapper/held '' $T/held
	put $T/held/file dirty
	dmsetup suspend --nolockfs held
	session --op write --device /mnt
	neighbour sync
	defer dmsetup resume held
	await "[[ \$(cat /proc/$!/stack) = *sync_inodes_sb* ]]"
	put /mnt/file 123
	umount /mnt
	accounts
	check "$OUT" "the unmount proves it" '.[0].durability.bytes.durable | is(4)'
}

# sync(2) succeeds on a filesystem that has shut down.  Not every kernel's btrfs can.
case_shut_down() {
	null_disk 0
	for FS in ext4 xfs btrfs; do
		filesystem /dev/nullb0
		iospan start --session $FS --op write --device /mnt > /dev/null
		defer quietly iospan stop --session $FS
		xfs_io -fc 'pwrite -q 0 4k' -c 'sync_range -w 0 0' -c 'sync_range -a 0 0' /mnt/file
		if xfs_io -xc shutdown /mnt; then
			sync
			accounts --session $FS
			check "$OUT" "on $FS it proves nothing" '.[0].durability.bytes.durable // 0 | is(0)'
		else
			same "what cannot shut down" $FS btrfs
		fi
		umount /mnt
	done
}

case_full_table_beside() {
	filesystem /dev/vda
	session --comm corner
	(taskset -pc 0 $BASHPID > /dev/null && corner files 3000)
	iospan start --session fresh --comm corner > /dev/null
	defer quietly iospan stop --session fresh
	(taskset -pc 0 $BASHPID > /dev/null && corner overwrites 1000)
	accounts --session fresh --by file
	check "$OUT" "another session's full table costs this one no row" \
		'.[0].by_file | map([.path, .requests]) | is([["/mnt/file", 1000]])'
}

# Where a block device has large folios, each goes out in a bio for every block.
case_many_ios_one_folio() {
	session --comm dd
	dd if=/dev/zero of=/dev/vda bs=8M count=1 conv=fsync status=none
	accounts
	check "$OUT" "all is durable" '.[0].durability.bytes.durable | is(8388608)'
}

case_thousands_in_flight() {
	local cue

	filesystem /dev/vda
	session --comm corner
	exec {cue}> >(corner cued_threads 4200)
	await '[ -e /mnt/file ]'
	fsfreeze -f /mnt
	defer eval 'fsfreeze -u /mnt 2> /dev/null || :'
	exec {cue}>&-
	await "[ \$(grep -ls '^State:.D' /proc/\$(pidof corner)/task/*/status | wc -l) = 4200 ]" 600
	same "calls listed" "$(iospan inflight --json | wc -l)" 4200
	fsfreeze -u /mnt
	wait $!
}

# A flush that comes during a write cannot be known to have come after its copying.
case_overtaken_by_sync() {
	[ -e /proc/sys/vm/unprivileged_userfaultfd ] || skip "this kernel has no userfaultfd"
	filesystem /dev/vda commit=600
	fill /mnt/file 1
	(cd /mnt && traced -- "$LIB/corner" overtaken 1)
	check "$OUT" "the write awaits the next flush" 'writes[].durability.state | is("written")' \
		"and has its I/O" 'writes[].ios | length | at_least(1)'
}

# A reflink has no I/O of its own, so only the file's record of errors could fail it.
case_earlier_error() {
	FS=xfs
	mapped_disk flaky '0 1048576 linear /dev/vda 0'
	filesystem /dev/mapper/flaky
	fill /mnt/file 1
	fill /mnt/source 1
	mapped_disk flaky '0 1048576 error' --nolockfs
	xfs_io -c 'pwrite -q 0 4k' -c 'sync_range -w 0 4k' -c 'sync_range -a 0 4k' /mnt/file 2> $T/said || :
	contains $T/said 'Input/output'
	mapped_disk flaky '0 1048576 linear /dev/vda 0' --nolockfs
	traced -- xfs_io -c 'copy_range -d 64k -l 64k /mnt/source' -c fsync /mnt/file
	check "$OUT" "it is not held against a later write" 'writes[].durability.state | is("durable")'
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

case_replaced_disk() {
	session --comm dd
	dmsetup create old --table '0 1024 linear /dev/vda 0'
	dmsetup mknodes old
	dd if=/dev/zero of=/dev/mapper/old bs=4k count=1 oflag=direct status=none
	dmsetup remove --retry old
	mapped_disk new '0 1024 linear /dev/vdb 0'
	sync /dev/mapper/new
	accounts
	check "$OUT" "its flush says nothing of the old one's cache" \
		'.[0].durability.bytes | [.durable, .unknown] | is([0, 4096])'
}

# The write sleeps through the end of its session and the start of the next.
case_session_number_reused() {
	keep_hooks_attached
	defer quietly iospan stop --session idle
	filesystem /dev/vda
	iospan start --comm dd > /dev/null
	exec {held}> /mnt/file
	fsfreeze -f /mnt
	dd if=/dev/zero bs=1 count=1 status=none >&$held &
	await "[[ \$(iospan inflight --json) = *vfs.freeze* ]]"
	iospan stop > /dev/null
	session --comm nobody
	fsfreeze -u /mnt
	wait $!
	sync /mnt/file
	accounts
	check "$OUT" "its data is not the new one's" '.[0] | total(.durability.bytes[]?) | is(0)'
}

# Any filter on files makes all filters run again as a thread changes file.
case_crowded_out() {
	iospan start --session files --path $T/elsewhere > /dev/null 2>&1
	defer quietly iospan stop --session files
	session --comm corner
	WHERE=$T corner crowded_out 20
	accounts
	check "$OUT" "a crowd of other commands hides no call" '.[0].requests | is(20)'
}

run_cases ftrace_switch tracepoints_need_privilege ring_larger_than_memory many_ios_one_folio \
	thousands_in_flight overtaken_by_sync earlier_error reused_name gap_in_watching mounted_sync \
	unmounted_under_sync shut_down full_table_beside replaced_disk session_number_reused \
	crowded_out
