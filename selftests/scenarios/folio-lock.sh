# SPDX-License-Identifier: GPL-2.0
#
# A raw device has no inode lock to wait for.  A neighbour keeps its first page locked, for
# the 300 ms that it takes to read it before each partial overwrite.
stage=cache.lock
culprit=noisy

setup() {
	delay_disk 0 0
	exec 7< /dev/mapper/slow	# the last close would drop the cache
	delay_disk 300 0
	cast victim dd
}

noise() {
	local steps=()

	cast noisy xfs_io
	for _ in {1..60}; do
		steps+=(-c fdatasync -c 'fadvise -d 0 4k' -c 'pwrite -q 0 512')
	done
	neighbour "$T/noisy" /dev/mapper/slow "${steps[@]}"
	await slow_read_under_way
}

victim=("$LIB/repeat" 8 0.05 "${overwrite[@]}" of=/dev/mapper/slow bs=4k count=1)
