# SPDX-License-Identifier: GPL-2.0
#
# With discard=sync, whoever commits on btrfs also discards the blocks that the commit freed.
stage=device.discard
FS=btrfs

setup() {
	null_disk 10 discard=1 hw_queue_depth=64
	put /sys/block/nullb0/queue/discard_max_bytes $((1 << 20))
	filesystem /dev/nullb0 discard=sync,commit=300
	for n in {1..80}; do
		echo "falloc $((n * 256))k 128k"
		echo "falloc $((n * 256 + 32768))k 128k"
	done | xfs_io -f /mnt/old
	sync -f /mnt
	xfs_io -c 'fpunch 0 32m' /mnt/old
	cast victim sync
}

victim=("$T/victim" -f /mnt)
