# SPDX-License-Identifier: GPL-2.0
#
# Small writes to tmpfs take a container over memory.high, with no swap to relieve it.  The
# penalty is served on the way back to userspace, after the system call's exit tracepoint.
stage=memory.throttle

setup() {
	FS=tmpfs mount_fs tmpfs
	limit memory.high 4M
	cast victim dd
	touch /mnt/victim.dat
}

# The penalty grows with the square of the excess, so stop by the clock and not by size.
victim=(timeout --foreground -s KILL 3 "$LIB/confined" "${overwrite[@]}" bs=4k count=2000)
status=137
