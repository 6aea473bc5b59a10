#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Totals, percentiles and comparisons, against the requests behind them.

# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

R=$T/recording

# From requests, the figures that totals should have.
RECOUNT='
	def parts: {"p50": 0.5, "p90": 0.9, "p99": 0.99, "p99.9": 0.999, "p99.99": 0.9999};
	def percentiles: sort as $all | total(.[][1]) as $sum
		| [foreach $all[] as [$ns, $weight] (0; . + $weight; [$ns, .])] as $running
		| parts | map_values(. as $part | first($running[] | select(.[1] >= $sum * $part - 1e-6))[0]);
	def latencies: map([.latency_ns, 1]) | percentiles;
	def waits: map(select(.durability.state == "durable") | [.durability.durable_ns, .result]) | percentiles;
	def sums: {requests, bytes, errors, latency_ns, max_ns, stages};
	def recount: {
		requests: length, bytes: total(.[] | select(.op == "write" and .result > 0).result),
		errors: total(.[] | select(.result < 0) | 1), latency_ns: total(.[].latency_ns),
		max_ns: (map(.latency_ns) | max),
		stages: (reduce (.[].stages | to_entries[]) as $s ({}; .[$s.key] += $s.value))};
	def agrees($truth): . as $row | $truth | to_entries[] | .value as $ns
		| $row.bounds[.key] as $bound | $row.percentiles_ns[.key]
		| if $bound == "at_most" then at_least($ns), at_most(2 * $ns) else within(5; $ns) end;'

# agree FILE: each summary in FILE has the figures of the requests in $OUT.
agree() {
	check "$OUT" --slurpfile said "$1" \
		sums "$RECOUNT"'(requests | recount) as $truth | $said[] | sums | is($truth)' \
		latency "$RECOUNT"'(requests | latencies) as $truth | $said[] | agrees($truth)' \
		'time to durable' "$RECOUNT"'(requests | waits) as $truth | $said[].durability | agrees($truth)' \
		'none is a bound' '$said[] | [.bounds, .durability.bounds] | is([null, null])'
}

# summaries: whatever the tool says of $R, into $T/said, and its requests into $OUT.
summaries() {
	iospan export --format jsonl -o "$OUT" "$R"
	{
		tail -n 1 "$OUT"
		iospan report --json "$R"
		iospan report --json --path /mnt "$R"
		iospan diff --json "$R" "$R" | jq -c .new
	} > "$T/said"
}

case_a_seeded_workload() {
	local key

	FS=$1
	filesystem /dev/vda
	filesystem /dev/vdb '' /mnt/other
	named all --comm medley --ring 8M
	iospan record -o "$R" -- "$LIB/medley" "${SEED:-$2}" 200 /mnt/{a,b,c} /mnt/other/{a,b}
	summaries
	agree "$T/said"

	iospan stat --json --session all --by process,cgroup,file,device,op -o "$T/module"
	check "$OUT" --slurpfile live "$T/module" \
		'a fair mix' 'requests | length > 500 and (map(.op) | unique | length) == 4' \
		"the module's sums" "$RECOUNT"'(requests | recount) as $truth | $live[0] | sums | is($truth)' \
		"the module's latency" "$RECOUNT"'(requests | latencies) as $truth | $live[0] | agrees($truth)' \
		"the module's bytes" '$live[0] | .bytes as $all | .durability.bytes | [.durable, add] | is([$all, $all])'
	for key in process:pid cgroup:cgroup file:path device:device op:op; do
		check "$OUT" --slurpfile live "$T/module" --arg by "by_${key%:*}" --arg name "${key#*:}" \
			"rows by $key" "$RECOUNT"'requests | group_by(.[$name])[] | . as $own
				| [$live[0][$by][] | select(.[$name] == $own[0][$name])]
				| (length | is(1)), (.[0] | (sums | is($own | recount)), agrees($own | latencies))'
	done
}

case_a_pause_among_writes() {
	local script=(sh -c 'head -c 4096 /dev/zero > /mnt/f; sleep 2
		dd if=/dev/zero of=/mnt/f bs=4k seek=1 count=60 conv=notrunc,fsync status=none')

	filesystem /dev/vda
	traced -- "${script[@]}"
	tail -n 1 "$OUT" > "$T/said"
	agree "$T/said"
	iospan record -o "$R" -- "${script[@]}"
	summaries
	agree "$T/said"
}

case_a_filter_changes_only_what_it_leaves_out() {
	local filter

	filesystem /dev/vda
	cast often xfs_io
	cast once xfs_io
	# The first overwrites one block, and leaves half of a large write dirty.
	iospan record -o "$R" -- sh -c "
		$T/often -f $(printf -- "-c 'pwrite -q 0 4k' %.0s" {1..50}) /mnt/a
		$T/once -f -c 'pwrite -q -b 8m 0 8m' -c 'sync_range -w 0 4m' -c 'sync_range -a 0 4m' /mnt/b"
	iospan report "$R" > "$T/whole"
	contains "$T/whole" 'Not yet safe: 4 MiB still dirty'
	for filter in --path=/mnt --device=vda --cgroup=/ --to=1000s --slower=1ns; do
		iospan report "$filter" "$R" | diff "$T/whole" -
	done
	same 'every write' "$(iospan report --op write "$R" | grep 'Not yet safe')" \
		"$(grep 'Not yet safe' "$T/whole")"
	iospan report --json --comm often "$R" > "$OUT"
	check "$OUT" 'a block counts once' 'summary.durability.bytes.dirty | is(4096)'
}

case_a_filter_on_a_sample_claims_nothing() {
	filesystem /dev/vda
	iospan record -o "$R" --slower 5ms -- xfs_io -fc 'pwrite -q -b 64m 0 64m' -c 'pwrite -q 64m 1m' /mnt/file
	iospan report "$R" > "$T/whole"
	contains "$T/whole" 'Not yet safe: [0-9.]+ MiB'
	iospan report --path /mnt "$R" > "$T/part"
	contains "$T/part" 'Not yet safe: unknown'
}

case_a_volume_by_any_name() {
	local name volume

	partition /dev/vda 2048
	mapped_disk my--vg-data '0 524288 linear /dev/vda1 0'
	mapped_disk my--vg-idle '0 8192 linear /dev/vda1 524288'
	volume=dm-$(dmsetup info -c --noheadings -o minor my--vg-data)
	FS=$1
	filesystem /dev/mapper/my--vg-data
	# Nothing is synced, so no I/O shows what lies beneath.
	iospan record -o "$R" -- sh -c "echo > /mnt/file; echo > $T/elsewhere"
	for name in my--vg-data /dev/mapper/my--vg-data /dev/my-vg/data my-vg/data "$volume" \
		    "/dev/$volume" /mnt vda1 /dev/vda1 vda; do
		iospan export --format jsonl --device "$name" -o "$OUT" - < <(cat "$R")
		iospan run --json --device "$name" -o - -- sh -c "echo > /mnt/file; echo > $T/elsewhere" >> "$OUT"
		check "$OUT" "as $name" 'requests | map(.path) | is(["/mnt/file", "/mnt/file"])'
	done

	refused "matches no device.*$volume \(my--vg-data\)" iospan report --device vg/data "$R"
	refused "no such device.*$volume \(my--vg-data\)" iospan run --device vg/data -- true
	iospan report --json --device my-vg/idle "$R" > "$OUT" 2> "$T/err"
	contains "$T/err" "no request .* matches.*$volume \(my--vg-data\)"
	iospan export --format csv --comm nobody "$R" > "$OUT" 2> "$T/err"
	contains "$T/err" 'no request .* matches.*comms: sh'
	iospan run --device vdb -- sh -c 'echo > /mnt/file' 2> "$T/err"
	contains "$T/err" 'nothing is mounted from vdb'
	contains "$T/err" 'Nothing matched the filters'
}

# judged OLD NEW [OPTION...]: the outcome and the status.
judged() {
	local status=0

	iospan diff --json -o "$OUT" "${@:3}" "$T/$1" "$T/$2" || status=$?
	iospan diff "${@:3}" "$T/$1" "$T/$2" >&2 || :
	echo "$(query "$OUT" '.[0] | [.outcome, .reason // empty] | join(" ")') $status"
}

# direct NAME DISK DD_OPERAND...
direct() { iospan record -o "$T/$1" -- dd if=/dev/zero of="$2" oflag=direct status=none "${@:3}"; }

case_diff() {
	null_disk 8
	null_disk 22
	direct small /dev/nullb0 bs=4k count=64
	direct more /dev/nullb0 bs=4k count=192
	direct large /dev/nullb0 bs=128k count=2
	direct slow /dev/nullb1 bs=4k count=64
	same 'three times the work' "$(judged small more)" 'same 0'
	same 'a slower disk' "$(judged small slow)" 'slower 3'
	same 'smaller calls' "$(judged large small)" 'slower 3'
	same 'larger calls' "$(judged small large)" 'faster 0'
	same 'two calls' "$(judged large large --strict)" 'inconclusive few_calls 4'

	iospan record -o "$T/sample" --slower 15ms -- sh -c '
		dd if=/dev/zero of=/dev/nullb1 bs=4k count=8 oflag=direct status=none
		dd if=/dev/zero of=/dev/nullb0 bs=4k count=64 oflag=direct status=none'
	same 'whole totals' "$(judged sample sample)" 'same 0'
	same 'a filter sees too few' "$(judged sample sample --comm dd)" 'inconclusive missing 0'
}

case_order_behind_an_unsynced_write() {
	filesystem /dev/vda
	iospan record -o "$R" -- sh -c "echo > /mnt/file; exec $LIB/writer small /dev/stdout 20000 > $T/f"
	iospan export --format csv "$R" | awk -F, 'NR > 1 { print $12 }' > "$T/starts"
	(($(wc -l < "$T/starts") > 17000))
	sort -nc "$T/starts"
}

keep_hooks_attached
run_cases 'a_seeded_workload ext4 1' 'a_seeded_workload xfs 2' a_pause_among_writes \
	a_filter_changes_only_what_it_leaves_out 'a_volume_by_any_name ext4' 'a_volume_by_any_name btrfs' \
	a_filter_on_a_sample_claims_nothing diff order_behind_an_unsynced_write
