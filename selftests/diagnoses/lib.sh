# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
#
# What the diagnoses of Documentation/guide.rst share.  Each leaves before.iospan and
# after.iospan in its results, and its log has the commands and output that the guide quotes.

# shellcheck source=selftests/lib/lib.sh
. "${BASH_SOURCE[0]%/*}/../lib/lib.sh"
# shellcheck source=selftests/lib/planting.sh
. "$LIB/planting.sh"

# Put the real programs on the path.  They are unpacked in a home that only root may enter.
servers() {
	attach /run/servers --bind "$IOSPAN_BUILD/servers/usr"
	PATH=$(echo /run/servers/lib/postgresql/*/bin):/run/servers/bin:$PATH
	export LD_LIBRARY_PATH=/run/servers/lib/x86_64-linux-gnu
}

# disk DIRECTORY [MOUNT_OPTIONS]: ext4 on a new disk that serves one request of up to 128 KiB in 2 ms.
disk() {
	local device queue

	null_disk 2 hw_queue_depth=1 max_sectors=256 discard=1
	for device in /dev/nullb?; do :; done
	filesystem "$device" "${2:-}" "$1"
	queue=/sys/block/${device#/dev/}/queue
	put "$queue/discard_max_bytes" $((128 << 10))
	put "$queue/scheduler" mq-deadline
	put "$queue/nr_requests" 256
	# Some kernels leave the depth for writes as it was with the old nr_requests.
	[ ! -e "$queue/iosched/async_depth" ] || put "$queue/iosched/async_depth" 256
}

# shown COMMAND...: as at a prompt.
shown() {
	echo "\$ $*"
	"$@"
}

# diagnose VERDICT [NAME FILTER]...: checks of one verdict of before.iospan, which is left in $OUT.
diagnose() {
	local checks=() verdict=$1 i

	shown iospan report before.iospan
	iospan report --json -o "$OUT" before.iospan
	for ((i = 2; i < $#; i += 2)); do
		checks+=("${@:i:1}" "$verdict | ${*:i + 1:1}")
	done
	check "$OUT" 'nothing is lost' 'summary.lost | is(0)' "${checks[@]}"
}

# improved WHAT BEFORE AFTER FACTOR: by the program's own measure, of which less is better.
improved() {
	echo "$1: $2 before, and $3 after"
	check <(echo "$2 $3") "$1" ".[0] / .[1] | at_least($4)"
}

# compare TAIL_FILTER [DIFF_OPTION...]: after.iospan is faster, and by that measure four times.
compare() {
	cp before.iospan after.iospan "$IOSPAN_RESULTS"
	shown iospan diff "${@:2}" before.iospan after.iospan
	iospan diff --json -o "$OUT" "${@:2}" before.iospan after.iospan
	check "$OUT" 'the advice helps' '.[].outcome | is("faster")' \
		'the tail falls to a quarter' ".[] | (.old | $1) / (.new | $1) | at_least(4)"
}
