# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
#
# What the diagnoses of Documentation/guide.rst share.  Each leaves before.iospan and
# after.iospan in its results, and its log has the commands and output that the guide quotes.

# shellcheck source=selftests/lib/lib.sh
. "${BASH_SOURCE[0]%/*}/../lib/lib.sh"

# Put PostgreSQL and etcd on the path.  They are unpacked in a home that only root may enter.
servers() {
	attach /run/servers --bind "$IOSPAN_BUILD/servers/usr"
	PATH=$(echo /run/servers/lib/postgresql/*/bin):/run/servers/bin:$PATH
	export LD_LIBRARY_PATH=/run/servers/lib/x86_64-linux-gnu
}

# disk DIRECTORY: ext4 on a new disk that serves one request of up to 128 KiB in 2 ms.
disk() {
	local device queue

	null_disk 2 hw_queue_depth=1 max_sectors=256
	for device in /dev/nullb?; do :; done
	filesystem "$device" "" "$1"
	queue=/sys/block/${device#/dev/}/queue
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

# diagnose STAGE CULPRIT_FILTER: before.iospan puts its slowest calls down to these.
diagnose() {
	shown iospan report before.iospan
	iospan report --json -o "$OUT" before.iospan
	check "$OUT" --arg stage "$1" \
		'nothing is lost' 'summary.lost | is(0)' \
		"the tail's stage" 'summary.slowest.verdict.stage | is($stage)' \
		"the tail's culprit" "summary.slowest.verdict.culprit | $2"
}

# compare STAGE TAIL_FILTER: after.iospan is faster in that stage, and by that measure.
compare() {
	cp before.iospan after.iospan "$IOSPAN_RESULTS"
	shown iospan diff before.iospan after.iospan
	iospan diff --json -o "$OUT" before.iospan after.iospan
	check "$OUT" --arg stage "$1" \
		'the advice helps' '.[].outcome | is("faster")' \
		'in the stage that was blamed' '.[].stage | is($stage)' \
		'the tail falls to a quarter' ".[] | (.old | $2) / (.new | $2) | at_least(4)"
}
