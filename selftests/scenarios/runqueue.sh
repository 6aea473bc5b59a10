# SPDX-License-Identifier: GPL-2.0
#
# Buffered writes that never sleep, on a CPU that a neighbour of higher priority keeps busy.
stage=sched.runqueue
culprit=noisy

setup() {
	filesystem /dev/vda
	cast victim dd
	touch /mnt/victim.dat
}

noise() {
	cast noisy dash
	neighbour taskset -c 1 nice -n -10 "$T/noisy" -c ': > $T/spinning; while :; do :; done'
	await '[ -e $T/spinning ]'
}

victim=(taskset -c 1 "${overwrite[@]}" bs=2M count=12)
