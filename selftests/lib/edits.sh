# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
#
# What the tests of the durability clock share.

# quiet_filesystem DEVICE [MOUNT_OPTIONS]: nothing is written or committed unless someone asks.
quiet_filesystem() {
	local flags=commit=600

	[ "$FS" != xfs ] || flags=''
	flush_after 60000 60000
	filesystem "$1" "$flags${2:+${flags:+,}$2}"
}

# edit [-OPEN_FLAGS] STEP...: trace xfs_io on /mnt/file, lingering for $linger.
linger=0s
edit() {
	local steps=() step

	for step; do
		[[ $step = -* ]] || steps+=(-C)
		steps+=("${step/#pwrite/pwrite -q}")
	done
	traced --linger "$linger" -- xfs_io -f "${steps[@]}" /mnt/file
}

# expect STATES [CLAIM TEST]...: the states of the writes, in order.
expect() {
	check "$OUT" --arg states "$1" \
		'the states' 'writes | sort_by(.start_ns) | map(.durability.state) | join(" ") | is($states)' \
		'durable ones add up' 'true, (writes[].durability | select(.state == "durable") |
			.durable_ns as $all | (total(.stages[]) | is($all)), (.written_ns | at_most($all)))' \
		"${@:2}"
}
