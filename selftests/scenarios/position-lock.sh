# SPDX-License-Identifier: GPL-2.0
#
# Two processes share one open file, and so its position.  The neighbour holds that across
# its direct reads, of 200 ms each.
stage=vfs.lock
culprit=noisy

setup() {
	delay_disk 0 0
	filesystem /dev/mapper/slow
	fill /mnt/victim.dat 8
	delay_disk 200 0
	cast victim dd
	exec 7<> /mnt/victim.dat
}

read_shared() { exec "$T/noisy" iflag=direct of=/dev/null bs=4k <&7; }

noise() {
	cast noisy dd
	neighbour read_shared
	await slow_read_under_way
}

victim=("$LIB/repeat" 8 0.05 sh -c '"$0" if=/dev/zero bs=4k count=1 status=none >&7' "$T/victim")
