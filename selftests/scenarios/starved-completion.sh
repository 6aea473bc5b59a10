# SPDX-License-Identifier: GPL-2.0
#
# The disk finishes each asynchronous direct write in 30 ms, but the worker that converts its
# extent must share a CPU with a real-time spinner.  The victim itself outranks that.
stage=fs.completion
culprit=noisy

setup() {
	null_disk 30	# its timer completes a request on the CPU that submitted it
	filesystem /dev/nullb0
	fallocate -l 1M /mnt/victim.dat
	sync -f /mnt
	cast victim "$LIB/writer"
}

# It lets go every 400 ms, since nothing else would make it.
spin_in_bursts() {
	exec taskset -c 1 chrt -f 10 "$T/noisy" -c ': > $T/spinning
		while ! read -rt 0.005 <> $T/cue; do
			until=$((${EPOCHREALTIME/./} + 400000))
			while ((${EPOCHREALTIME/./} < until)); do :; done
		done'
}

noise() {
	local reserved=/sys/kernel/debug/sched/fair_server/cpu1/runtime

	[ ! -e $reserved ] || tune $reserved 0
	cast noisy bash
	on_cue '[ -e $T/spinning ]' spin_in_bursts
}

victim=("$LIB/cued" chrt -f 20 taskset -c 1 "$T/victim" aio /mnt/victim.dat 5)
