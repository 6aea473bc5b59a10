# SPDX-License-Identifier: GPL-2.0
#
# A buffered overwrite must update mtime, but the transaction is locked for commit, and the commit
# waits for a neighbour that holds a handle across a 400 ms read.  A second neighbour asks
# for the commits, and is not to blame.
stage=fs.journal.start
culprit=noisy
FS=ext4

setup() {
	delay_disk 0 0
	filesystem /dev/mapper/slow nodelalloc	# write_begin then opens its handle before it reads
	fill /mnt/victim.dat 1
	fill /mnt/cold.dat 4
	evict /mnt/cold.dat
	delay_disk 400 0
	cast victim dd
}

noise() {
	fio_as noisy --filename=/mnt/cold.dat --rw=write:3584 --bs=512
	fio_as committer --filename=/mnt/noisy.dat --size=4m --rw=write --bs=4k --fsync=1
	await '[ -s /mnt/noisy.dat ] && (($(fincore -nro PAGES /mnt/cold.dat) > 1))'
}

victim=("$LIB/repeat" 10 0.05 "${overwrite[@]}" bs=4k count=1)
