# SPDX-License-Identifier: GPL-2.0
#
# A log writer overwrites a recycled segment and calls fdatasync, as PostgreSQL's does.  A
# checkpointer syncs 64 scattered pages at a time, and the log's page queues behind them.
stage=block.queue
culprit=noisy
op=fdatasync

setup() {
	null_disk 10 hw_queue_depth=1
	filesystem /dev/nullb0
	fill /mnt/victim.dat 1
	fill /mnt/table.dat 16
	long_queue nullb0
	cast victim dd
}

noise() {
	fio_as noisy --filename=/mnt/table.dat --rw=randwrite --bs=4k --fsync=64
	await '(($(in_flight nullb0)))'
}

victim=("$LIB/repeat" 6 0.1 "${overwrite[@]}" conv=fdatasync bs=4k count=1)
