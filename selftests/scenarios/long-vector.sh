# SPDX-License-Identifier: GPL-2.0
#
# Each writev has a thousand empty segments to copy in and check, and one byte to write.
stage=vfs.cpu

setup() {
	filesystem /dev/vda
	fill /mnt/victim.dat 1
	cast victim "$LIB/writer"
}

victim=("$T/victim" padded /mnt/victim.dat 3000)
