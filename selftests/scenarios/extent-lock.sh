# SPDX-License-Identifier: GPL-2.0
#
# A neighbour is the first to seek in a fragmented file, and holds xfs's own lock on the inode
# while it loads the extent tree.  The victim needs that lock to update mtime.
stage=fs.lock
culprit=noisy
FS=xfs

setup() {
	delay_disk 0 0
	filesystem /dev/mapper/slow
	fragment /mnt/victim.dat 64
	remount /dev/mapper/slow
	: < /mnt/victim.dat
	delay_disk 2000 0
	cast victim dd
}

noise() {
	cast noisy xfs_io
	on_cue slow_read_under_way "$T/noisy" /mnt/victim.dat -c 'seek -d 4k'
}

victim=("$LIB/cued" "${overwrite[@]}" oflag=direct bs=4k count=1)
