#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# Sessions that are left running: what they retain, their filters, and their readers.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

case_one_in_a_million() {
	filesystem /dev/vda
	fill /mnt/file 1
	session --path /mnt/file
	burst /mnt/file 500000
	hang /mnt/file
	pause 1
	thaw
	burst /mnt/file 500000
	retained
	check "$OUT" \
		'the totals are exact' 'summary | [.requests, .bytes, .lost] | is([1000001, 1000001, 0])' \
		'the stall is retained' 'writes | map(select(.comm == "stuck")) | length | is(1)' \
		'with its stage' 'writes | map(select(.comm == "stuck")) | share("vfs.freeze") | at_least(90)' \
		'fast writes are not' 'writes[].latency_ns | at_least(10000000)'
}

case_flood_spares_the_slowest() {
	filesystem /dev/vda
	session --path /mnt --slower 0 --ring 64K
	hang /mnt/file
	pause 1
	thaw
	burst /mnt/file 20000
	burst /mnt/newest 1
	retained
	check "$OUT" \
		'the ring has wrapped' 'writes | length | at_most(10000)' \
		'the slowest is kept whole' 'writes | max_by(.latency_ns) |
			[.comm, .path, .culprit.comm] | is(["stuck", "/mnt/file", "freezer"])' \
		'and so is the newest' 'writes | max_by(.start_ns).path | is("/mnt/newest")'
	iospan show slowest > $T/shown
	contains $T/shown vfs.freeze
}

case_set_changes_settings() {
	filesystem /dev/vda
	session --path /mnt/a --slower 1h
	burst /mnt/a 1
	iospan set --slower 0
	burst /mnt/a 2
	burst /mnt/b 4
	iospan set --path /mnt/b
	burst /mnt/a 8
	burst /mnt/b 16
	iospan set --clear --comm burst
	burst /mnt/c 32
	retained
	check "$OUT" \
		'totals carry on' 'summary.requests | is(1 + 2 + 16 + 32)' \
		'each setting held in its time' 'writes | group_by(.path) | map(length) | is([2, 16, 32])'
}

# The writer runs through every change, and the file's size counts its writes.
case_set_leaves_no_gap() {
	local writer

	filesystem /dev/vda
	session --path /mnt
	dd if=/dev/zero of=/mnt/file bs=1 status=none &
	writer=$!
	await '[ -s /mnt/file ]'
	iospan set --slower 1s
	iospan set --path /mnt/file --op write
	iospan set --categories cpu
	iospan set --categories all --slower 50ms
	kill $writer
	wait $writer || :
	totals
	check "$OUT" --argjson size "$(stat -c %s /mnt/file)" \
		'every write is counted' '.[0] | [.bytes, .requests - .errors] | is([$size, $size])'
}

# Each writer makes a different power of two of writes, so a count says which were seen.
case_eight_filters() {
	local parent name

	mapped_disk data '0 1048576 linear /dev/vdb 0'
	filesystem /dev/vda
	filesystem /dev/mapper/data '' /mnt/data
	mkdir /mnt/tree /mnt/tree/deep /mnt/tree2
	cast special "$LIB/burst"
	cgroup db
	cgroup db/wal
	cgroup db2
	mkfifo $T/go $T/done
	# Its writer is a grandchild that it has lost to init.
	(read -r < $T/go; ({ pause 0.2; burst /mnt/orphan 1; echo > $T/done; } &)) &
	parent=$!

	named pid --pid $parent
	named comm --comm special
	named cgroup --cgroup /db
	named tree --path /mnt/tree/
	named file --path /mnt/one
	named mapper --device data
	named op --op fdatasync
	named both --device /mnt --comm special
	named node --device /dev/vda

	echo > $T/go
	read -r < $T/done
	$T/special /mnt/special 2
	(put $CGROUPS/db/wal/cgroup.procs $BASHPID; burst /mnt/wal 4)
	(put $CGROUPS/db2/cgroup.procs $BASHPID; burst /mnt/near 8)
	burst /mnt/tree/deep/file 16
	burst /mnt/tree2/file 32
	burst /mnt/one 64
	burst /mnt/one2 128
	$T/special /mnt/data/file 256
	sync -d /mnt/near

	for name in pid comm cgroup tree file mapper op both node; do
		retained --session $name
		cat "$OUT"
	done > $T/all
	check $T/all \
		'each counts its own' 'map(select(.type == "summary").requests) |
			is([1, 258, 4, 16, 64, 256, 1, 2, 256])' \
		'and retains them' '.[] | select(.type == "summary") | .requests as $n | .retained | is($n)'
}

case_sessions_are_bounded() {
	local i

	for ((i = 1; i < 15; i++)); do
		named "s$i" --comm none --ring 64K
	done
	refused 'sessions' iospan start --session surplus
}

# The writer ends while its reader is still stopped, so it cannot have waited for it.
case_stopped_reader() {
	local reader

	filesystem /dev/vda
	iospan trace --json --path /mnt --ring 64K -o "$OUT" 2> $T/notes &
	reader=$!
	await 'burst /mnt/first 1; [ -s $OUT ]'
	burst /mnt/caught-up 1
	await 'grep -q caught-up $OUT'
	kill -STOP $reader
	burst /mnt/file 20000
	kill -CONT $reader
	await 'grep -q missed $T/notes'
	kill -TERM $reader
	wait $reader
	check "$OUT" \
		'records were missed' 'summary.lost | at_least(10000)' \
		'exactly so many' '(writes | map(select(.path == "/mnt/file")) | length) + summary.lost |
			is(20000)'
}

keep_hooks_attached
run_cases one_in_a_million flood_spares_the_slowest set_changes_settings set_leaves_no_gap \
	eight_filters sessions_are_bounded stopped_reader
