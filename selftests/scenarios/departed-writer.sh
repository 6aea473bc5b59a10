# SPDX-License-Identifier: GPL-2.0
#
# A neighbour dirties 24 MiB and exits.  A kworker then fills the queue of a 6 MiB/s disk with
# that data, and the victim's direct writes wait behind it.
stage=block.queue
culprit=noisy

setup() {
	null_disk 10 hw_queue_depth=1 max_sectors=128
	filesystem /dev/nullb0
	fill /mnt/victim.dat 1
	long_queue nullb0
	cast victim dd
}

dirty_and_leave() {
	"$T/noisy" if=/dev/zero of=/mnt/noisy.dat bs=1M count=24 status=none
	put /proc/sys/vm/dirty_writeback_centisecs 10
	: > "$T/left"
}

noise() {
	cast noisy dd
	flush_after 1 60000
	on_cue '[ -e $T/left ] && (($(in_flight nullb0)))' dirty_and_leave
}

victim=("$LIB/cued" "${overwrite[@]}" oflag=direct bs=4k count=4)
