#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Below the filesystem: split bios, the journal's I/O, loop devices, and the limits on the way.
# The truth about I/Os is ftrace's.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/planting.sh
. "$LIB/planting.sh"

INSTANCE=/sys/kernel/tracing/instances/below

# watched DISK ARGUMENT...: "traced", with the disk's writes as [sector, bytes] in $T/truth.
watched() {
	local number

	number=$(< "/sys/block/$1/dev")
	mkdir $INSTANCE
	defer rmdir $INSTANCE
	put $INSTANCE/events/block/block_rq_complete/enable 1
	traced "${@:2}"
	sed -nE "s/.*: ${number/:/,} F?W[A-Z]* .*\) ([0-9]+) \+ ([1-9][0-9]*) .*/[\1, \2]/p" \
		$INSTANCE/trace | jq -c '.[1] *= 512' > "$T/truth"
}

case_split() {
	null_disk 20 hw_queue_depth=1 max_sectors=64
	filesystem /dev/nullb0 lazytime
	fill /mnt/file 1
	watched nullb0 -- dd if=/dev/zero of=/mnt/file bs=256k count=1 oflag=direct conv=notrunc status=none
	check "$OUT" --slurpfile truth "$T/truth" 'the disk took it in parts' '$truth | length | is(8)' \
		'which are its I/Os' 'writes[0].ios | map([.sector, .bytes]) | is($truth)' \
		'each with its own times' 'writes[0].ios | sort_by(.issued_ns) as $ios | range(7) |
			$ios[.].completed_ns <= $ios[. + 1].issued_ns'
}

# journal FILESYSTEM [DEVICE]: only metadata has changed, so the sync has nothing to submit.
case_journal() {
	FS=$1
	null_disk 5
	[ $# = 1 ] || mapped_disk "${2##*/}" '0 1048576 linear /dev/nullb0 0'
	filesystem "${2:-/dev/nullb0}"
	touch /mnt/file
	sync -f /mnt
	watched nullb0 -- xfs_io -c 'truncate 1m' -c fsync /mnt/file
	check "$OUT" --slurpfile truth "$T/truth" 'it shows what the disk wrote' '
		def sectors: map(range(.[0]; .[0] + .[1] / 512)) | sort;
		requests[0].ios | map([.sector, .bytes]) | sectors | (length | at_least(1)), is($truth | sectors)' \
		'at the bottom' 'requests[0].ios[].device | is("nullb0")'
}

# loop_disk [LOSETUP_OPTION]: /mnt lies in an image on the slow disk, beside $T/backing/noisy.
loop_disk() {
	need loop
	null_disk 10 hw_queue_depth=1
	long_queue nullb0
	filesystem /dev/nullb0 lazytime "$T/backing"
	fill "$T/backing/image" 24
	fill "$T/backing/noisy" 8
	losetup "$@" /dev/loop0 "$T/backing/image"
	defer losetup -d /dev/loop0
	filesystem /dev/loop0 lazytime
	fill /mnt/victim 8
	cast victim "$LIB/player"
	cast noisy "$LIB/player"
}

# loop ROLE [LOSETUP_OPTION]: the victim's, for lib/player.
case_loop() {
	loop_disk "${@:2}"
	traced -- "$T/victim" "$1" /mnt/victim 4 1 10 0.5 | quietly cat
	check "$OUT" --arg role "$1" 'the disk beneath is shown' '[requests[].ios[]? |
			select(.device == "nullb0").top_device] | (length | at_least(3)), (unique | is(["loop0"]))' \
		'and has the time' 'when($role == "direct"; requests | share("device.write") | at_least(60))' \
		'nobody is named' 'summary.verdict.culprit | is(null)'
	neighbour "$T/noisy" writes "$T/backing/noisy" 64 8 0
	await '(($(in_flight nullb0)))'
	traced -- "$T/victim" "$1" /mnt/victim 4 1 10 1.5 | quietly cat
	hush
	check "$OUT" 'a neighbour on that disk is' 'summary.verdict.culprit.comm | is("noisy")'
}

# Writeback throttling lets only a few of the victim's own writes in at once.
case_wbt() {
	null_disk 20 hw_queue_depth=64 max_sectors=128
	filesystem /dev/nullb0
	put /sys/block/nullb0/queue/wbt_lat_usec 1000000
	cast victim xfs_io
	traced --op sync_file_range -- "$T/victim" -fc 'pwrite -q -b 1m 0 48m' -c 'sync_range -w 0 0' /mnt/file
	check "$OUT" 'the limit is named' 'summary.verdict | [.stage, .limit, .culprit] |
		is(["block.throttle", {device: "nullb0", name: "wbt_lat_usec"}, null])'
	follow_advice
	same 'the setting' "$(< /sys/block/nullb0/queue/wbt_lat_usec)" 0
}

# The neighbour's target cannot be met, so the kernel holds its sibling back.
case_io_latency() {
	null_disk 50 hw_queue_depth=16
	filesystem /dev/nullb0 lazytime
	fill /mnt/victim 8
	fill /mnt/noisy 8
	cast noisy "$LIB/player"
	cast victim "$LIB/player"
	limit io.weight 100
	cgroup noisy
	put "$CGROUPS/noisy/io.latency" "$(< /sys/block/nullb0/dev) target=1000"
	neighbour "$T/noisy" reads /mnt/noisy 4 4 0
	traced -- "$LIB/confined" sh -c 'for n in 1 2 3 4 5 6; do "$0" direct /mnt/victim 4 1 0 10 & done
		wait' "$T/victim" | quietly cat
	hush
	check "$OUT" 'the limit is named' 'summary.verdict | [.stage, .limit] |
		is(["block.throttle", {cgroup: "/victim", name: "io.latency"}])'
}

case_io_cost() {
	# shellcheck source=/dev/null
	. "$LIB/../scenarios/cgroup-iocost.sh"
	setup
	# shellcheck disable=SC2154
	traced -- "${victim[@]}"
	check "$OUT" 'the limit is named, and no process' 'summary.verdict | [.limit, .culprit] |
		is([{cgroup: "/victim", name: "io.cost"}, null])'
}

# The machine has room for far more dirty memory, and a bystander has most of what there is.
case_dirty_limit() {
	null_disk 20 hw_queue_depth=2 max_sectors=128
	filesystem /dev/nullb0
	filesystem /dev/vda '' "$T/other"
	flush_after 60000 60000
	limit io.weight 100
	limit memory.max 64M
	cast bystander dd
	cast victim "$LIB/player"
	traced --path /mnt -- sh -ec '"$0" if=/dev/zero of="$1" bs=1M count=24 status=none
		exec "$2" "$3" buffered /mnt/file 256 1 10 5' \
		"$T/bystander" "$T/other/file" "$LIB/confined" "$T/victim" | quietly cat
	check "$OUT" 'the limit is named, and no process' 'summary.verdict | [.stage, .limit, .culprit] |
		is(["cache.throttle", {cgroup: "/victim", name: "memory.max"}, null])'
}

cases=(split 'journal '{ext4,xfs,'ext4 /dev/mapper/linear'} 'loop '{'direct --direct-io=on',table}
       wbt io_cost dirty_limit)
# Debian's kernels are built without it, and the debug kernel with it.
! grep -qw blkcg_iolatency_throttle /proc/kallsyms || cases+=(io_latency)
keep_hooks_attached
run_cases "${cases[@]}"
