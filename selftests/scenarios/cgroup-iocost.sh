# SPDX-License-Identifier: GPL-2.0
#
# The disk is fast and idle, but its cost model says that it does ten writes a second.
stage=block.throttle

setup() {
	local disk

	null_disk 0
	filesystem /dev/nullb0
	fill /mnt/victim.dat 1
	disk=$(< /sys/block/nullb0/dev)
	limit io.weight 100
	put "$CGROUPS/io.cost.model" "$disk ctrl=user wbps=100000000 wseqiops=10 wrandiops=10"
	put "$CGROUPS/io.cost.qos" "$disk enable=1 ctrl=user min=100 max=100"
	cast victim dd
}

victim=("$LIB/confined" "${overwrite[@]}" oflag=direct bs=4k count=20)
