# SPDX-License-Identifier: GPL-2.0
#
# Sixteen threads of one program take turns at one inode lock, each for a 40 ms read.
stage=vfs.lock
culprit=self

setup() {
	delay_disk 0 0
	filesystem /dev/mapper/slow
	fill /mnt/victim.dat 1
	evict /mnt/victim.dat
	delay_disk 40 0
	cast victim "$LIB/writer"
}

victim=("$T/victim" threads /mnt/victim.dat 16)
