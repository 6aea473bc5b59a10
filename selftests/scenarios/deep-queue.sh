# SPDX-License-Identifier: GPL-2.0
#
# The disk serves two requests at a time, in 20 ms each. A neighbour keeps 48 reads waiting in
# mq-deadline, which prefers them, so each of the victim's direct writes sits out two batches.
stage=block.queue
culprit=noisy

setup() {
	null_disk 20 hw_queue_depth=2
	filesystem /dev/nullb0
	fill /mnt/victim.dat 1
	fill /mnt/noisy.dat 4
	long_queue nullb0
	echo 2 > /sys/block/nullb0/queue/nomerges
	cast victim dd
}

noise() {
	fio_as noisy --filename=/mnt/noisy.dat --rw=randread --direct=1 --ioengine=libaio --iodepth=48
	await '(($(in_flight nullb0) >= 2))'
}

victim=("${overwrite[@]}" oflag=direct bs=4k count=8)
