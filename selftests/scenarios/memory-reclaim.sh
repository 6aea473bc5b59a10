# SPDX-License-Identifier: GPL-2.0
#
# A container writes more to tmpfs than its memory limit, and must push old pages out to a slow swap
# disk to get new ones. The sleeps are in the block layer, but the remedy is memory.
stage=memory.reclaim

setup() {
	null_disk 20 hw_queue_depth=1 max_sectors=128
	mkswap -q /dev/nullb0
	swapon /dev/nullb0
	defer swapoff /dev/nullb0
	FS=tmpfs mount_fs tmpfs
	limit memory.max 8M
	cast victim xfs_io
	"$T/victim" -f /mnt/victim.dat -c quit	# also caches its libraries outside the cgroup
}

# Not zeros: since Linux 6.12 they are swapped out without I/O.
victim=("$LIB/confined" "$T/victim" /mnt/victim.dat -c 'pwrite -q -S 0x5a -b 64k 0 16m')
