# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Whether what the module saw and what it says it lost add up.  The session watches
# lib/corner, whose writes are of one byte each.

corner() { (cd "${WHERE:-/mnt}" && exec "$LIB/corner" "$@"); }

# accounts [STAT_OPTION...]: the totals in $OUT.  Losses count every process, so iospan's
# own output goes through a pipe.
accounts() {
	local totals

	totals=$(iospan stat --json "$@")
	echo "$totals" > "$OUT"
}

# balanced COUNT LOSS: that loss occurred, and each of COUNT writes was either seen or lost.
balanced() {
	query "$OUT" '.[0] | {requests, losses, data: .durability.bytes}'
	check "$OUT" "something was lost" ".[0].losses.$2 | at_least(1)" \
		"requests add up" ".[0] | .requests + (.losses.requests // 0) | is($1)"
}

all_have_a_fate() {
	check "$OUT" "every byte has a fate" '.[0] | total(.durability.bytes[]?) - .bytes | is(0)'
}

# recovers: with the load gone, writes to new files are all seen and become durable.
recovers() {
	iospan start --session after --comm corner --slower 0 > /dev/null
	defer quietly iospan stop --session after
	mkdir /mnt/after
	WHERE=/mnt/after corner files 50
	WHERE=/mnt/after corner chain 50
	sync -f /mnt
	accounts --session after
	check "$OUT" "all are seen again" '.[0].requests | is(100)' \
		"and followed" '.[0].durability.bytes.durable | is(100)' \
		"with no loss" 'total(.[0].losses[]) | is(0)'
}
