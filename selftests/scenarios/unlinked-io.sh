# SPDX-License-Identifier: GPL-2.0
#
# Direct overwrites on an 80 ms disk, traced without the block hooks that could divide the wait.
stage=block
options=(--categories 'cpu,sleep,stacks')

setup() {
	null_disk 80
	filesystem /dev/nullb0
	fill /mnt/victim.dat 1
	cast victim dd
}

victim=("${overwrite[@]}" oflag=direct bs=4k count=10)
