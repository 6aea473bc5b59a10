# SPDX-License-Identifier: GPL-2.0
#
# io_uring gives the buffered writes of one file to one worker at a time.  Sixteen are
# submitted together, and each keeps the worker for a 40 ms read.
stage=sched.worker

setup() {
	delay_disk 0 0
	filesystem /dev/mapper/slow
	fill /mnt/victim.dat 1
	evict /mnt/victim.dat
	delay_disk 40 0
	cast victim "$LIB/writer"
}

victim=("$T/victim" uring /mnt/victim.dat 16)
