# SPDX-License-Identifier: GPL-2.0
#
# Buffered 1000-byte overwrites of a file that is not cached: each new page is read first, in 80 ms.
stage=cache.read

setup() {
	null_disk 80
	filesystem /dev/nullb0
	fill /mnt/victim.dat 1
	evict /mnt/victim.dat
	cast victim dd
}

victim=("${overwrite[@]}" bs=1000 count=100)
