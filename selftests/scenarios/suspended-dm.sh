# SPDX-License-Identifier: GPL-2.0
#
# A neighbour suspends the device without freezing the filesystem, as a table reload does,
# and resumes it two seconds after the victim appears.
stage=block.stack
culprit=noisy

setup() {
	mapped_disk slow '0 1048576 linear /dev/vda 0'
	filesystem /dev/mapper/slow
	fill /mnt/victim.dat 1
	cast victim dd
}

reload() {
	"$T/noisy" suspend --nolockfs slow
	: > "$T/suspended"
	await_victim
	pause 2
	"$T/noisy" resume slow
}

noise() {
	cast noisy dmsetup
	defer dmsetup resume slow
	neighbour reload
	await '[ -e $T/suspended ]'
}

victim=("${overwrite[@]}" oflag=direct bs=4k count=4)
