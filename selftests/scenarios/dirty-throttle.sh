# SPDX-License-Identifier: GPL-2.0
#
# A bulk writer keeps the machine at its dirty limit, so a small buffered writer that never syncs is
# put to sleep as well. Alone, the victim would stay far below the limit.
stage=cache.throttle
culprit=noisy

setup() {
	null_disk 20 hw_queue_depth=2 max_sectors=128
	filesystem /dev/nullb0
	fill /mnt/victim.dat 1
	dirty_limits 4 16
	cast victim dd
}

noise() {
	cast noisy dd
	neighbour "$T/noisy" if=/dev/zero of=/mnt/noisy.dat bs=1M count=400
	await '(($(dirty_kib) > 12000))'
}

victim=("${overwrite[@]}" bs=16k count=256)
