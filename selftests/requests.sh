#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Every call is reported once, and linked to the sectors that hold its data.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"

# Sets $skew, the sector of /dev/vda at which the filesystem begins.
mount_layout() {
	skew=0
	case $1 in
	ext4 | xfs)	FS=$1 filesystem /dev/vda ;;
	ext4-1k)	format /dev/vda -b 1024
			mount_fs /dev/vda ;;
	partition)	skew=4096
			partition /dev/vda $skew
			filesystem /dev/vda1 ;;
	linear)		skew=12288
			mapped_disk linear "0 1048576 linear /dev/vda $skew"
			filesystem /dev/mapper/linear
	esac
}

# The file's extents as filefrag gives them, in sectors.
extents_of() {
	filefrag -e -b512 "$1" | awk -F '[ .:]+' '/^ *[0-9]+:/ { sub(/^ */, "")
		printf "{\"first\": %d, \"last\": %d, \"sector\": %d}\n", $2, $3, $4 }'
}

# dd LAYOUT fsync|direct|writeback
case_dd() {
	local flags=(conv=fsync) linger=0s syncs=1

	mount_layout "$1"
	case $2 in
	direct)		flags+=(oflag=direct) ;;
	writeback)	flags=() linger=4s syncs=0
			flush_often 1
	esac
	traced --linger $linger -- dd if=/dev/zero of=/mnt/file bs=4k count=100 status=none "${flags[@]}"
	extents_of /mnt/file > "$T/extents"

	check "$OUT" --slurpfile extents "$T/extents" --argjson skew $skew --argjson syncs $syncs \
		'the summary counts them' 'summary | [.requests, .retained, .lost] |
			is([100 + $syncs, 100 + $syncs, 0])' \
		'the writes are in order' 'writes | sort_by(.start_ns) | map(.offset) |
			is([range(100) * 4096])' \
		'each is whole' 'writes[] | [.bytes, .result] | is([4096, 4096])' \
		'the syncs' 'syncs | map([.op, .result]) | is([range($syncs) | ["fsync", 0]])' \
		'path and comm' 'requests[] | [.path, .comm] | is(["/mnt/file", "dd"])' \
		'ids differ' 'requests | map(.id) | unique | length | is(100 + $syncs)' \
		'stages add up' 'requests[] | adds_up' \
		'segments follow each other' 'requests[] | .segments as $all |
			range(1; $all | length) | $all[.].at_ns == $all[. - 1].at_ns + $all[. - 1].for_ns' \
		'ios cover the sectors of each write' 'writes[] |
			[.ios[]? | select(.op == "write" and .device == "vda")] as $ios |
			(.offset / 512 + (0, 2, 4, 7)) as $at |
			[$extents[] | select(.first <= $at and $at <= .last)][0] |
			.sector + $at - .first + $skew |
			holds(. as $sector | any($ios[]; .sector <= $sector and $sector < .sector + .bytes / 512);
			      "one within \($ios | map([.sector, .bytes]))")' \
		'ios have their times in order' 'writes[].ios[] |
			[.queued_ns, .issued_ns, .completed_ns] | holds(. == sort and .[0] > 0; "rising")' \
		'the fsync has those that it submitted' '$syncs == 0 or writes[0].direct or
			([syncs[0].ios[].id] as $own | all(writes[].ios[].id; IN($own[])))' \
		'without one, a kworker did the work' '$syncs > 0 or
			all(writes[].ios[] | select(.op == "write"); .submitter.comm | startswith("kworker"))'
}

# One run, seen by both.  strace's own writes are left out.
case_counts_equal_strace() {
	local calls=write,pwrite64,writev,pwritev,pwritev2,sendfile,splice,copy_file_range
	local syncs=fsync,fdatasync,sync_file_range,syncfs

	filesystem /dev/vda
	fill /mnt/source 1
	traced -- strace -ff -qq -s 0 -e trace=$calls,$syncs -e signal=none -y -o "$T/strace" \
		"$LIB/crowd" /mnt /mnt/source
	awk -v syncs=",$syncs," '/<\/mnt\/crowd/ {
		op = substr($0, 1, index($0, "(") - 1)
		tid = FILENAME; sub(/.*\./, "", tid)
		printf "{\"tid\": %d, \"op\": \"%s\", \"result\": %d}\n", tid,
			index(syncs, "," op ",") ? op : "write", $NF }' "$T"/strace.* > "$T/truth"

	check "$OUT" --slurpfile truth "$T/truth" \
		'strace saw the crowd' '$truth | (length | at_least(500)),
			(map(.tid) | unique | length | is(12)), (map(.op) | unique | length | is(5))' \
		'none lost' 'summary.lost | is(0)' \
		'calls and bytes of each thread' '
			def tally: group_by([.tid, .op]) |
				map([.[0].tid, .[0].op, length, total(.[].result)]);
			requests | map(select(.comm != "strace")) | tally | is($truth | tally)' \
		'threads share a pid' 'requests | map(select(.comm == "crowd").pid) | unique | length | is(4)' \
		'stages add up' 'requests[] | adds_up'
}

cases=('dd '{ext4,ext4-1k}' '{fsync,direct,writeback} 'dd '{xfs,partition,linear}' fsync')
! is_long_run || cases+=('dd '{xfs,partition,linear}' '{direct,writeback})
keep_hooks_attached
run_cases "${cases[@]}" counts_equal_strace
