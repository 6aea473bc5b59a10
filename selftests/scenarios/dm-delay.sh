# SPDX-License-Identifier: GPL-2.0
#
# Direct overwrites wait 100 ms in a device-mapper target. The disk beneath it is fast.
stage=block.stack

setup() {
	delay_disk 0 0
	filesystem /dev/mapper/slow
	fill /mnt/victim.dat 1
	delay_disk 0 100
	cast victim dd
}

victim=("${overwrite[@]}" oflag=direct bs=4k count=20)
