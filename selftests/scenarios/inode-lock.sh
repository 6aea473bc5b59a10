# SPDX-License-Identifier: GPL-2.0
#
# A neighbour holds the inode lock across the 200 ms reads of its partial overwrites.
stage=vfs.lock
culprit=noisy

setup() {
	delay_disk 0 0
	filesystem /dev/mapper/slow
	fill /mnt/victim.dat 8
	evict /mnt/victim.dat
	delay_disk 200 0
	cast victim dd
}

noise() { overwrite_cold /mnt/victim.dat 4096; }

victim=("$LIB/repeat" 8 0.05 "${overwrite[@]}" bs=4k count=1)
