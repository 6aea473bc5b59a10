# SPDX-License-Identifier: GPL-2.0
#
# An fsync with no data to write commits a change of size.  The log takes 32 ms a write, and
# the flush before the commit record 400 ms.
stage=fs.journal.commit.flush
op=fsync

setup() {
	cached_disk
	filesystem /dev/sda
	touch /mnt/victim.dat
	sync -f /mnt
	slow_cache
	cast victim xfs_io
}

victim=("$T/victim" /mnt/victim.dat)
for size in {1..4}; do victim+=(-c "truncate ${size}m" -c fsync); done
