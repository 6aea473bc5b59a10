# SPDX-License-Identifier: GPL-2.0
#
# The victim syncs 4 KiB. In ordered mode its commit must first write out the megabytes that a
# neighbour appended to another file, and never synced.
stage=fs.journal.commit.data
culprit=noisy
op=fsync
FS=ext4

setup() {
	null_disk 10 hw_queue_depth=1 max_sectors=128	# 6 MiB/s
	filesystem /dev/nullb0 nodelalloc	# delayed allocation would keep that data out of the commit
	fill /mnt/victim.dat 1
	cast victim dd
}

noise() {
	fio_as noisy --filename=/mnt/noisy.dat --size=400m --create_on_open=1 --rw=write --bs=256k --rate=3m
	await '(($(dirty_kib) > 2000))'
}

victim=("$LIB/repeat" 3 0.4 "${overwrite[@]}" oflag=append conv=fsync bs=4k count=1)
