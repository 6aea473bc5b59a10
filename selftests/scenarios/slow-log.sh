# SPDX-License-Identifier: GPL-2.0
#
# An fsync with no data to write commits a change of size, to a disk that takes 80 ms for each
# request and has no cache.
stage=fs.journal.commit.log
op=fsync

setup() {
	null_disk 80
	filesystem /dev/nullb0
	touch /mnt/victim.dat
	sync -f /mnt
	cast victim xfs_io
}

victim=("$T/victim" /mnt/victim.dat)
for size in {1..6}; do victim+=(-c "truncate ${size}m" -c fsync); done
