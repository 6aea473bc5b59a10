# SPDX-License-Identifier: GPL-2.0
#
# The disk needs pages to hold still while it writes them (checksums, RAID 5). The victim starts
# writeback of a page without waiting for it, and then overwrites that page.
stage=cache.stable
op=write

setup() {
	null_disk 80
	echo 1 > /sys/block/nullb0/queue/stable_writes
	filesystem /dev/nullb0
	fill /mnt/victim.dat 1
	cast victim xfs_io
}

victim=("$T/victim" /mnt/victim.dat)
for _ in {1..25}; do victim+=(-c 'pwrite -q 0 4k' -c 'sync_range -w 0 4k'); done
