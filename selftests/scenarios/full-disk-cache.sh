# SPDX-License-Identifier: GPL-2.0
#
# A neighbour's direct writes go into the disk's cache, and the victim's flushes, of 400 ms
# each, have to empty it.
stage=device.flush
culprit=noisy
op=fdatasync

setup() {
	cached_disk
	filesystem /dev/sda commit=600
	fill /mnt/victim.dat 1
	fill /mnt/noisy.dat 8
	slow_cache
	cast victim dd
}

noise() {
	fio_as noisy --filename=/mnt/noisy.dat --rw=write --direct=1 --bs=256k
	await '(($(in_flight sda)))'
}

victim=("$LIB/repeat" 5 0.2 "${overwrite[@]}" conv=fdatasync bs=4k count=1)
