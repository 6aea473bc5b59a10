# SPDX-License-Identifier: GPL-2.0
#
# Starting writeback, without waiting for it, allocates blocks and builds bios for 32 MiB.
stage=fs.cpu
op=sync_file_range

setup() {
	null_disk 0 irqmode=0
	filesystem /dev/nullb0
	touch /mnt/victim.dat
	cast victim xfs_io
}

victim=("$T/victim" /mnt/victim.dat -c 'pwrite -q -b 1m 0 32m' -c 'sync_range -w 0 0')
