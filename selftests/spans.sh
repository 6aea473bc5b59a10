#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# Application spans, performance counters, and the examples.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

spanner=$LIB/spanner
spans='map(select(.type == "span"))'
span() { echo "(${spans}[] | select(.name == \"$1\"))"; }

# calls_made MODE: how many times it used the network.
calls_made() {
	strace -e trace=%network -e raw=all -o $T/calls "$spanner" "$1" $T/file
	grep -c '^[a-z]' $T/calls
}

# 2,000 spans.  Each second costs one more look for a listener.
case_nobody_listens() {
	local calls

	calls=$(calls_made many)
	((calls < 30)) || fail "with no module: $calls calls"
	[ ! -d /sys/module/iospan ] || fail "a span loaded the module"
	modprobe iospan
	calls=$(calls_made many)
	((calls < 30)) || fail "with no session: $calls calls"
}

case_survives_a_reload() {
	: > $T/file
	neighbour "$spanner" steady $T/file
	await '[ -s $T/file ]'
	rmmod iospan
	keep_hooks_attached
	session --path $T/file
	await 'iospan stat --by span | grep -q ^steady'
}

# nested [PREFIX...]
nested() {
	: > $T/file
	chmod 666 $T/file
	session --slower 0 --comm spanner
	cp "$spanner" $T/
	"$@" $T/spanner nested $T/file
	retained
	check "$OUT" \
		'writes carry the innermost span' 'writes | sort_by(.bytes) | map(.span) |
			is([null, "outer", "inner", "outer", null])' \
		'and its id' "$(span inner).span_id as \$id | writes[] | select(.bytes == 3).span_id | is(\$id)" \
		'and the trace' 'writes[] | select(.span).trace_id | is("0af7651916cd43dd8448eb211c80319c")' \
		'all are records' "$spans"' | map(.name) | sort |
			is(["forgotten", "inner", "outer", "until exit"])' \
		'parents' "($(span outer) | .parent_span_id | is(\"b7ad6b7169203331\")),
			($(span outer).span_id as \$id | $(span inner).parent_span_id | is(\$id))" \
		'arguments' "$(span outer)"' | [.category, .args.table, (.args.long | length)] |
			is(["db", "orders", 62])' \
		'counts leave out children' "$(span outer) | [.requests, .bytes] | is([2, 6])" \
		'and so does time' "($(span inner).latency_ns + $(span forgotten).latency_ns) as \$inside |
			$(span outer) | (.latency_ns - .self_ns | is(\$inside)), (\$inside | at_least(2e8))"
}

case_nested() {
	nested
	totals --by span --sort bytes
	check "$OUT" 'stat groups by span' '.[0].by_span | map(select(.span) | [.span, .bytes]) |
		is([["outer", 6], ["inner", 3]])'
}

case_in_a_container() { nested "${nobody[@]}" unshare --map-root-user --net --pid --mount --fork; }

case_fork() {
	traced -- "$spanner" forked $T/file
	check "$OUT" \
		'a child starts with no span' 'writes | sort_by(.bytes) | map(.span) |
			is([null, "child", "parent"])' \
		'and has ids of its own' "$spans | map(.span_id) | unique | length | is(3)"
	same 'nothing strayed into the file' "$(stat -c %s $T/file)" 6
}

case_socket_is_closed() {
	traced -- "$spanner" closing $T/file
	check "$OUT" 'spans go on' 'writes | map([.span, .bytes]) |
		is([["reopened", 1], [null, 2], ["after a file", 3]])'
	same 'nothing strayed into the file' "$(stat -c %s $T/file)" 6
}

case_daemon() {
	traced -- sh -c '"$0" daemonic "$1"; until [ -s "$1" ]; do sleep 0.1; done' "$spanner" $T/file
	check "$OUT" 'it has its span, and descriptor 0' 'writes | map([.span, .bytes]) | is([["daemon", 1]])'
}

case_connection_is_closed() { "$spanner" connection $T/file; }

case_one_send_a_call() {
	session --slower 0 --comm spanner
	calls_made many > /dev/null
	same 'sends, with one to find the family' "$(grep -c ^send $T/calls)" 4001
}

case_example_spans() {
	local trace=4bf92f3577b34da6a3ce929d0e0e4736

	filesystem /dev/vda
	session --slower 0 --path /mnt
	spans $T/elsewhere
	TRACEPARENT=00-$trace-00f067aa0ba902b7-01 spans /mnt/log
	retained
	check "$OUT" --arg trace $trace \
		'the calls' 'requests | sort_by(.start_ns) | map([.op, .span]) |
			is([["write", "append"], ["write", "append"], ["fdatasync", "transaction"]])' \
		'spans pass the filter by their calls' "$spans | length | is(3)" \
		'the span changed threads' 'requests | map(.tid) | unique | length | is(2)' \
		'all are in the trace' "(requests + $spans)[].trace_id | is(\$trace)" \
		'only the outermost has its parent' \
			"$spans"' | map(select(.parent_span_id == "00f067aa0ba902b7").name) | is(["transaction"])'
}

case_run_honours_traceparent() {
	TRACEPARENT=00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01 \
		traced -- "$LIB/burst" $T/file 2
	check "$OUT" 'with no span' 'writes[].trace_id | is("4bf92f3577b34da6a3ce929d0e0e4736")'
}

case_example_monitor() {
	filesystem /dev/vda
	neighbour eval 'exec unshare --net "${monitor[@]}" monitor 200 > $T/seen 2> $T/notes'
	await 'grep -qs watching $T/notes'
	hang /mnt/file
	pause 0.3
	thaw
	await "grep -q 'write by pid $stuck: .* vfs.freeze' $T/seen"
}

case_page_faults() {
	filesystem /dev/vda
	fill /mnt/file 1
	traced --counters page-faults,context-switches -- "$spanner" faults /mnt/file
	check "$OUT" \
		'the request' 'writes[] | select(.span == "inner").counters["page-faults"] | is(64)' \
		'it shared the CPU' 'writes[].counters["context-switches"] | at_least(1)' \
		'its span, on two CPUs' "$(span inner).counters[\"page-faults\"] | is(264)" \
		'the parent' "$(span outer).counters[\"page-faults\"] | is(30)"
	traced -- "$LIB/burst" /mnt/file 1
	check "$OUT" 'off by default' 'writes[].counters | is(null)'
}

case_hardware_counters() {
	if compgen -G '/sys/bus/event_source/devices/*/events/*cycles' > /dev/null; then
		traced --counters cycles -- "$LIB/burst" $T/file 3
		check "$OUT" 'they count' 'writes[].counters.cycles | at_least(100)'
	else
		refused cycles iospan start --counters page-faults,cycles
	fi
}

case_depth_is_bounded() {
	traced -- "$spanner" deep $T/file
	check "$OUT" \
		'sixteen are kept' "$spans | length | is(16)" \
		'the rest are counted' 'summary.losses.spans | is(84)' \
		'closing unwinds them' 'writes | map(.span) | is(["deep", null])'
}

case_number_is_bounded() {
	local before

	session --slower 0 --comm spanner
	before=$(held)
	cp "$spanner" $T/
	install -m 666 /dev/null $T/hoard
	neighbour "${nobody[@]}" $T/spanner hoard $T/hoard
	await '[ -s $T/hoard ]'
	holds_at_most $((before + (2 << 20)))
	"$spanner" forked $T/file
	hush
	retained
	check "$OUT" \
		'the surplus is counted' 'summary.losses.spans | is(20000 - 1024)' \
		'another user is not hindered' 'writes | map(.span // empty) | sort | is(["child", "parent"])'
	holds_at_most $((before + (256 << 10)))
}

case_flood_spares_requests() {
	session --slower 0 --ring 64K --comm spanner
	"$spanner" forked $T/file
	"$spanner" many $T/file
	retained
	check "$OUT" 'the writes are still there' 'writes | length | is(3)'
}

run_cases nobody_listens survives_a_reload nested in_a_container fork socket_is_closed daemon \
	connection_is_closed one_send_a_call example_spans run_honours_traceparent example_monitor \
	page_faults hardware_counters depth_is_bounded number_is_bounded flood_spares_requests
