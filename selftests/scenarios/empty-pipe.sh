# SPDX-License-Identifier: GPL-2.0
#
# A splice into a file waits a second for its source, a pipe.  No stage covers that, so it must
# come with the stack that explains it.
stage=unattributed
frame=pipe

setup() {
	filesystem /dev/vda
	touch /mnt/victim.dat
	cast victim "$LIB/writer"
}

victim=("$T/victim" splice /mnt/victim.dat 1)
