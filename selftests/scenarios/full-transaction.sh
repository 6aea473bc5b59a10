# SPDX-License-Identifier: GPL-2.0
#
# A neighbour makes 600 directories and exits.  The victim's fsync must log all their blocks,
# at 6 MiB/s.
stage=fs.journal.commit.log
culprit=noisy
op=fsync

setup() {
	null_disk 10 hw_queue_depth=1 max_sectors=128
	filesystem /dev/nullb0 commit=600
	mkdir /mnt/warm{1..8}	# so that the neighbour has no bitmaps to read
	fill /mnt/victim.dat 1
	cast victim dd
}

make_directories() {
	put /mnt/unpacking.log 'as tar would'
	"$T/noisy" /mnt/warm1/{1..600}
	: > "$T/left"
}

noise() {
	cast noisy mkdir
	on_cue '[ -e $T/left ]' make_directories
}

victim=("$LIB/cued" "${overwrite[@]}" oflag=append conv=fsync bs=4k count=1)
