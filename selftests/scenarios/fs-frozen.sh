# SPDX-License-Identifier: GPL-2.0
#
# A snapshot tool freezes the filesystem, and thaws it two seconds after the victim appears.
stage=vfs.freeze
culprit=noisy

setup() {
	filesystem /dev/vda
	fill /mnt/victim.dat 1
	cast victim dd
}

snapshot() {
	{
		printf '%s\n' freeze "open -f $T/frozen" 'file 0'
		await_victim
		pause 2
		echo thaw
	} | "$T/noisy" -x -r /mnt
}

noise() {
	cast noisy xfs_io
	defer eval 'fsfreeze -u /mnt 2> /dev/null || :'
	neighbour snapshot
	await '[ -e $T/frozen ]'
}

victim=("${overwrite[@]}" bs=4k count=8)
