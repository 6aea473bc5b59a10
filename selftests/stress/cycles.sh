# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Unloading the module from under a session, a sleeping writer and some busy ones.

case_cycles() {
	mapped_disk held '0 1048576 linear /dev/vda 0'
	filesystem /dev/mapper/held
	filesystem /dev/vdb '' "$T/busy"
	neighbour "$LIB/thrash" "$T/busy" "${SEED:-1}" 1000000000
	# A quarter of a CPU keeps the hooks busy, and leaves the cycles time to run.
	put "$CGROUPS/cgroup.subtree_control" +cpu
	put "$CGROUPS/noisy/cpu.max" '5000 20000'
	defer eval 'dmsetup resume held; fsfreeze -u /mnt 2> /dev/null || :'
	(cd /mnt && "$LIB/cycle" "$IOSPAN_KO" held "$1")
}
