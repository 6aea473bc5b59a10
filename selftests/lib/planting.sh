# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
#
# What the scenarios share.

# The start of a victim's command line.  A victim prints nothing, so all its writes are judged.
# shellcheck disable=SC2034
overwrite=("$T/victim" if=/dev/zero of=/mnt/victim.dat 'conv=notrunc,nocreat' status=none)

await_victim() { await 'grep -qsx victim /proc/[0-9]*/comm' 120; }

# fio_as COMM OPTION...: a neighbour that keeps up one fio job.
fio_as() {
	cast "$1" fio
	neighbour "$T/$1" --name="$1" --thread --time_based --runtime=120 --fallocate=none "${@:2}" \
		2> /dev/null
}

# overwrite_cold FILE KIB: partial overwrites from there on, which each read a page first.
overwrite_cold() {
	local steps=() i

	cast noisy xfs_io
	for ((i = 0; i < 200; i++)); do
		steps+=(-c "pwrite -q $(($2 + i * 8))k 512")
	done
	neighbour "$T/noisy" "$1" "${steps[@]}"
	await slow_read_under_way
}

# on_cue CONDITION COMMAND...: a neighbour that starts only once the victim is being traced.
# The victim, run through lib/cued, then waits for the condition.
on_cue() {
	mkfifo "$T/cue" "$T/go"
	neighbour take_cue "$@"
}

take_cue() {
	read -r < "$T/cue"
	"${@:2}" &
	(await "$1") || :
	echo > "$T/go"
	wait
}

# fragment FILE PIECES: every other page written, so that its extents need a tree.
fragment() {
	local steps=() i

	for ((i = 0; i < $2; i++)); do
		steps+=(-c "pwrite -q $((i * 8))k 4k")
	done
	xfs_io -fd "$1" "${steps[@]}"
}

# remount DEVICE: with nothing of it cached.
remount() {
	umount /mnt
	mount_fs "$1"
}

# dm's own count of I/O in flight misses some reads, so ask the delay target.
slow_read_under_way() { [[ $(dmsetup status slow) != *' delay 0 '* ]]; }

# long_queue DISK: mq-deadline, with room for 512.  It sizes its share for writes by the
# nr_requests before the one being set, hence the two steps.
long_queue() {
	put "/sys/block/$1/queue/scheduler" mq-deadline
	put "/sys/block/$1/queue/nr_requests" 511
	put "/sys/block/$1/queue/nr_requests" 512
}

# follow_advice [FILTER]: run the command that ends the advice of a verdict in $OUT.
# shellcheck disable=SC2120
follow_advice() {
	local advice

	advice=$(query "$OUT" "${1:-summary.verdict}.advice")
	echo "\$ ${advice##*: }"
	quietly eval "${advice##*: }"
}
