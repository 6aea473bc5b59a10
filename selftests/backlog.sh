#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Data at risk is counted in full, in memory that does not grow with the number of writes.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"

MILLION=1000000

idle_filesystem() {
	FS=${1:-ext4}
	flush_after 60000 60000
	format /dev/vda
	mount_fs /dev/vda "$([ "$FS" = xfs ] || echo commit=600)"
	sync
}

# The default session's totals, into FILE.
totals() { iospan stat --json > "$1"; }

case_matches_meminfo() {
	local before after

	idle_filesystem "$1"
	session --path /mnt
	before=$(dirty_kib)
	xfs_io -f /mnt/file -c 'pwrite -q 0 24m' -c 'pwrite -q 0 8m'
	after=$(dirty_kib)
	totals "$T/dirty"
	xfs_io /mnt/file -c 'sync_range -w 0 0' -c 'sync_range -a 0 0'
	totals "$T/written"
	sync /mnt/file
	totals "$T/synced"

	check <(cat "$T"/{dirty,written,synced}) --argjson rise $(((after - before) << 10)) \
		'unwritten bytes match the kernel' '.[0].durability.bytes.dirty | within(5; $rise)' \
		'written, and still at risk' '.[1].durability.bytes | (.dirty | is(0)),
			(.written | within(5; $rise))' \
		'safe at last' '.[2].durability.bytes | [.dirty, .written] | is([0, 0])'
}

# What the module says that it holds, and what the kernel says of all unreclaimable memory.
memory() {
	iospan status --json
	awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { kib += $2 } END { print kib * 1024 }' /proc/meminfo
}

case_million_awaiting() {
	idle_filesystem
	touch /mnt/file
	session --path /mnt
	memory > "$T/memory"
	"$LIB/writer" small /mnt/file $MILLION
	memory >> "$T/memory"
	totals "$OUT"

	check "$T/memory" 'the module is no larger' '.[2].memory_bytes - .[0].memory_bytes | at_most(65536)' \
		'nor is the kernel, by a byte a write' '.[3] - .[1] | at_most(1e6)'
	check "$OUT" 'all are counted' '.[0] | [.requests, .bytes] | is([1e6, 16e6])' \
		'and at risk' '.[0].durability.bytes.dirty | within(0.1; 16e6)'
}

# The report is some 900 MB, so the durable writes are dropped as they go by.
case_million_to_fsync() {
	idle_filesystem
	touch /mnt/file
	iospan run --json -o - -- sh -ec '"$0" small /mnt/file "$1"; sync /mnt/file' "$LIB/writer" $MILLION |
		grep -Fnv '"state":"durable"' | sed -n '1,100p; $p' > "$T/numbered"
	same 'lines' "$(tail -n 1 "$T/numbered" | cut -d : -f 1)" $((MILLION + 2))
	cut -d : -f 2- "$T/numbered" > "$OUT"
	check "$OUT" 'none is lost' 'summary | [.requests, .retained, .lost] | is([1000001, 1000001, 0])' \
		'all are durable' 'writes | map(.durability.state) | unique | is([])'
}

cases=('matches_meminfo ext4')
! is_long_run || cases+=('matches_meminfo '{xfs,btrfs})
keep_hooks_attached
run_cases "${cases[@]}" million_awaiting million_to_fsync
