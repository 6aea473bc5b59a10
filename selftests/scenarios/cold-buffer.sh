# SPDX-License-Identifier: GPL-2.0
#
# The victim writes from a mapping of a file that is not cached, on a disk that reads in 80 ms.
stage=memory.fault

setup() {
	filesystem /dev/vda
	fill /mnt/victim.dat 1
	null_disk 80
	cast victim "$LIB/writer"
}

victim=("$T/victim" mapped /mnt/victim.dat 12 /dev/nullb0)
