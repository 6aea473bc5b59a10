# SPDX-License-Identifier: GPL-2.0
#
# io_submit is not asynchronous: a direct write waits in it for the xfs inode lock, which a
# neighbour holds across the 200 ms reads of its partial overwrites.
stage=vfs.lock
culprit=noisy
FS=xfs

setup() {
	delay_disk 0 0
	filesystem /dev/mapper/slow
	fill /mnt/victim.dat 8
	evict /mnt/victim.dat
	delay_disk 200 0
	cast victim "$LIB/writer"
}

noise() { overwrite_cold /mnt/victim.dat 4096; }

victim=("$LIB/repeat" 8 0.05 "$T/victim" aio /mnt/victim.dat 1)
