# SPDX-License-Identifier: GPL-2.0
#
# An fsync asks for a commit, which cannot begin while a neighbour holds a handle across a
# 400 ms read.
stage=fs.journal.commit
culprit=noisy
op=fsync

setup() {
	delay_disk 0 0
	filesystem /dev/mapper/slow nodelalloc	# write_begin then opens its handle before it reads
	fill /mnt/victim.dat 1
	fill /mnt/cold.dat 4
	evict /mnt/cold.dat
	delay_disk 400 0
	cast victim dd
}

noise() { overwrite_cold /mnt/cold.dat 0; }

victim=("$LIB/repeat" 6 0.05 "${overwrite[@]}" oflag=append conv=fsync bs=4k count=1)
