# SPDX-License-Identifier: GPL-2.0
#
# The disk is fast and idle, but the victim's cgroup may issue only five writes a second. Not for btrfs.
stage=block.throttle

setup() {
	filesystem /dev/vda
	fill /mnt/victim.dat 1
	limit io.max "$(cat /sys/block/vda/dev) wiops=5"
	cast victim dd
}

victim=("$LIB/confined" "${overwrite[@]}" oflag=direct bs=4k count=15)
