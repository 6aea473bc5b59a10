# SPDX-License-Identifier: GPL-2.0
#
# A whole-page overwrite reads no data, but must first read the file's extent tree, in 500 ms.
stage=fs.metadata

setup() {
	delay_disk 0 0
	filesystem /dev/mapper/slow
	fragment /mnt/victim.dat 64
	remount /dev/mapper/slow
	: < /mnt/victim.dat
	delay_disk 500 0
	cast victim dd
}

victim=("${overwrite[@]}" bs=4k count=1)
