# SPDX-License-Identifier: GPL-2.0
#
# A bulk writer, alone on the machine, runs into the dirty limit.
stage=cache.throttle
culprit=self

setup() {
	null_disk 20 hw_queue_depth=2 max_sectors=128
	filesystem /dev/nullb0
	touch /mnt/victim.dat
	dirty_limits 2 8
	cast victim dd
}

victim=("${overwrite[@]}" bs=256k count=64)
