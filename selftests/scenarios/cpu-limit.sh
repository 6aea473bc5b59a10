# SPDX-License-Identifier: GPL-2.0
#
# The victim's cgroup may use a tenth of a CPU.  A bystander has the rest, and only while the victim
# may not run, so it is not to blame.
stage=sched.throttle

setup() {
	filesystem /dev/vda
	fill /mnt/victim.dat 48
	# With this controller on, a nice value would count only within its own cgroup.
	defer put "$CGROUPS/cgroup.subtree_control" -cpu
	limit cpu.max '5000 50000'
	cast victim dd
}

noise() {
	cast bystander dash
	neighbour taskset -c 1 chrt -i 0 "$T/bystander" -c ': > $T/spinning; while :; do :; done'
	await '[ -e $T/spinning ]'
}

victim=("$LIB/confined" taskset -c 1 "${overwrite[@]}" bs=48M count=1)
