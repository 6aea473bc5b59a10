# SPDX-License-Identifier: GPL-2.0
#
# Direct overwrites on an idle disk that takes 80 ms for each request.
stage=device.write

setup() {
	null_disk 80
	filesystem /dev/nullb0
	fill /mnt/victim.dat 1
	cast victim dd
}

victim=("${overwrite[@]}" oflag=direct bs=4k count=25)
