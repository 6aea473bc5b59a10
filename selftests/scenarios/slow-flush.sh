# SPDX-License-Identifier: GPL-2.0
#
# fdatasync after an overwrite, on a disk that takes a write in 32 ms and empties its cache in 400 ms.
# Nothing is allocated, so no commit is due and the victim sends the flush itself. Not for btrfs.
stage=device.flush
op=fdatasync

setup() {
	cached_disk
	filesystem /dev/sda
	fill /mnt/victim.dat 1
	slow_cache
	cast victim dd
}

victim=("$LIB/repeat" 6 0 "${overwrite[@]}" conv=fdatasync bs=4k count=1)
