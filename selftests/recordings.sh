#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# record and dump, against the live answer and planted causes.  host/ tests the readers.

# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"

R=$T/recording
INSTANCES=/sys/kernel/tracing/instances

instances_go() { await "! compgen -G '$INSTANCES/*' > /dev/null" 10; }
lines() { iospan export --format jsonl -o "$OUT" "$1"; }

# Freeze /mnt, and thaw it a while after a writer has come to wait.
freeze_under_next_writer() {
	fsfreeze -f /mnt
	(
		await 'grep -qs rwsem_wait /proc/[0-9]*/wchan' || :
		pause 0.5
		fsfreeze -u /mnt
	) &
}

# Two sessions see one run: what is read from the file is what was said live.
case_report_equals_live() {
	filesystem /dev/vda
	iospan record -o "$R" --comm dd -- \
		iospan run --comm dd --json -o "$T/live" -- \
		dd if=/dev/zero of=/mnt/f bs=4k count=300 conv=fsync status=none
	lines "$R"
	identical <(query "$OUT" 'requests | sort_by(.id)[]') <(query "$T/live" 'requests | sort_by(.id)[]')
	same summary "$(iospan report --json "$R")" "$(tail -n 1 "$T/live")"
	check "$OUT" 'all are there' 'summary | [.requests, .retained, .lost] | is([301, 301, 0])'

	iospan record -o "$R" --comm dd -- iospan run --comm dd -o "$T/live" -- \
		dd if=/dev/zero of=/mnt/f bs=4k count=300 conv=fsync status=none
	identical "$T/live" <(iospan report "$R")
	iospan info --json "$R" > "$OUT"
	check "$OUT" settings '.[0].settings | [.["mount./mnt.device"], .["mount./mnt.type"]] | is(["vda", "ext4"])' \
		limits ".[0].settings[\"vm.dirty_ratio\"] | is(\"$(< /proc/sys/vm/dirty_ratio)\")" \
		queue '.[0].settings["block.vda.scheduler"] | contains("[")'
	same mode "$(stat -c %a "$R")" 600
}

case_diff() {
	local name status=0

	null_disk 4
	filesystem /dev/nullb0
	fill /mnt/f 1
	cgroup victim
	for name in quiet again limited; do
		[ $name != limited ] || limit io.max "$(< /sys/block/nullb0/dev) wiops=30"
		spawn victim iospan record -o "$T/$name" -- \
			dd if=/dev/zero of=/mnt/f bs=4k count=60 oflag=direct conv=notrunc status=none
		await "[ ! -e /proc/$! ]"
	done
	iospan diff "$T/quiet" "$T/again"
	iospan diff --json "$T/quiet" "$T/limited" > "$OUT" || status=$?
	same status $status 3
	check "$OUT" stage '.[0].stage | is("block.throttle")' \
		setting '.[0].settings[] | select(.name == "cgroup./victim.io.max").new | contains("wiops=30")'
}

case_sample() {
	filesystem /dev/vda
	echo 'frozen for a moment' > "$T/note.txt"
	exec 3> /mnt/f
	freeze_under_next_writer
	iospan record -o "$R" --event sched:sched_waking,block:block_rq_issue --attach note="$T/note.txt" -- \
		sh -c 'exec dd if=/dev/zero bs=4k count=200 conv=fsync status=none >&3'
	exec 3>&-
	lines "$R"
	check "$OUT" verdict 'summary.verdict.stage | is("vfs.freeze")' writes 'writes | length | is(200)' \
		'events are on the same clock' '(writes | max_by(.latency_ns)) as $slow
			| any(.name == "sched:sched_waking" and (.fields | startswith("comm=dd "))
				and .time_ns > $slow.start_ns and .time_ns < $slow.start_ns + $slow.latency_ns)' \
		"an event has an I/O's sector" '(writes[0].ios[0].sector) as $sector
			| any(.name == "block:block_rq_issue" and (.fields | contains("sector=\($sector) ")))'
	iospan show "$R" slowest > "$T/out"
	contains "$T/out" 'sched:sched_waking .* comm=dd '
	instances_go
}

case_events_hold_no_address() {
	filesystem /dev/vda
	iospan record -o "$R" -e workqueue:workqueue_execute_start -e kmem/kmalloc -- \
		dd if=/dev/zero of=/mnt/f bs=4k count=10 conv=fsync status=none
	lines "$R"
	check "$OUT" 'call sites' 'map(select(.name == "kmem:kmalloc").fields | split(" ")[0]) | unique
		| is(["call_site=0"])'
	refused 'no tracepoint "sched:nothing"' iospan record -o "$T/none" -e sched:nothing -- true
	refused 'cannot run|No such file' iospan record -o "$T/none" -e sched:sched_waking -- /no/such/program
	[ ! -e "$T/none" ]
	instances_go
}

case_attachments() {
	head -c 3000000 /dev/urandom > "$T/blob"
	iospan record -o - --attach "a:jfr=$T/late" --attach empty=/dev/null -- \
		sh -c "echo not for the recording; cp $T/blob $T/late" | cat > "$R"
	iospan export --attachment a "$R" | cmp - "$T/blob"
	iospan info --json "$R" > "$OUT"
	check "$OUT" listed '.[0].attachments | map([.name, .format, .bytes])
		| is([["a", "jfr", 3000000], ["empty", "binary", 0]])'
	refused 'cannot attach' iospan record -o "$T/other" --attach "a=$T/absent" -- true
	iospan info "$T/other" > /dev/null
}

case_killed_recorder() {
	local recorder

	filesystem /dev/vda
	echo precious > "$R"
	iospan record -o "$R" --path /mnt -e sched:sched_process_exit &
	recorder=$!
	await "compgen -G '$R.partial-*' > /dev/null"
	dd if=/dev/zero of=/mnt/f bs=4k count=100 status=none
	await "iospan info --json $R.partial-* 2> /dev/null | grep -q '\"retained\":100,'"
	kill -KILL $recorder
	wait $recorder || :
	same 'the old file' "$(< "$R")" precious
	iospan report --json "$R".partial-* > "$OUT"
	check "$OUT" 'what it had' 'summary | [.requests, .cut_short] | is([100, true])'
	instances_go
}

case_full_disk() {
	attach "$T/small" -t tmpfs -o size=128k tmpfs
	refused 'No space left' iospan record -o "$T/small/r" -- \
		dd if=/dev/zero of="$T/f" bs=1 count=160000 status=none
	same 'the command ran on' "$(stat -c %s "$T/f")" 160000
	iospan report --json "$T/small/r" > "$OUT"
	check "$OUT" 'whole blocks' 'summary | .cut_short and .requests > 1000'
}

case_max_size() {
	iospan record -o "$R" --max-size 128K -- dd if=/dev/zero of="$T/f" bs=1 count=200000 status=none
	(($(stat -c %s "$R") <= 131072))
	iospan report --json "$R" > "$OUT"
	check "$OUT" 'it is whole' 'summary | .cut_short | not' \
		'and adds up' 'summary | .requests == .retained + .lost and .retained > 1000 and .retained < 200000'
}

case_dump() {
	local dumper

	filesystem /dev/vda
	exec 3> /mnt/f
	session --path /mnt --slower 100ms
	refused 'would miss some' iospan dump -o "$R" --trigger 1ms
	refused 'nothing was written' iospan dump -o "$R" --trigger 300ms --duration 0.2
	[ ! -e "$R" ]
	iospan dump -o "$R" --trigger 300ms -e sched:sched_waking &
	dumper=$!
	await "compgen -G '$INSTANCES/*' > /dev/null"
	freeze_under_next_writer
	dd if=/dev/zero bs=4k count=50 status=none >&3
	wait $dumper
	exec 3>&-
	lines "$R"
	check "$OUT" 'the stall' 'requests | max_by(.latency_ns).stages["vfs.freeze"] | at_least(3e8)' \
		'as it stands' 'writes[0].durability.state | is("dirty")' \
		'what led up to it' 'any(.type == "event")'

	iospan dump -o - | iospan report --json - > "$OUT"
	iospan stat --json >> "$OUT"
	check "$OUT" 'the live totals' 'map([.requests, .bytes, .stages, .verdict]) | .[0] == .[1] and .[0][0] == 50'
}

case_live_otlp() {
	TRACEPARENT=00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01 \
		iospan trace --format otlp -o "$OUT" -- dd if=/dev/zero of="$T/f" bs=4k count=5 status=none
	check "$OUT" spans '[.[].resourceSpans[].scopeSpans[].spans[] | select(.name == "write")
			| [.traceId, .parentSpanId]]
		| is([range(5) | ["0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"]])' \
		clock ".[0].resourceSpans[0].scopeSpans[0].spans[0].startTimeUnixNano | tonumber / 1e9 - $EPOCHSECONDS
			| fabs | at_most(60)"
}

keep_hooks_attached
run_cases report_equals_live diff sample events_hold_no_address attachments killed_recorder full_disk \
	max_size dump live_otlp
