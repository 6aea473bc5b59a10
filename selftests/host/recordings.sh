#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Reading recordings: whole, damaged, hostile and huge.  REQUESTS sizes the largest.

# shellcheck source=selftests/host/recordings.bash
. "$IOSPAN_TOP/selftests/host/recordings.bash"

FORMATS=(jsonl csv chrome otlp folded html)

status_of() { "$@" > "$T/out" 2>&1 && echo 0 || echo $?; }
matches() { iospan report --json stall.iospan "$@" | jq .requests; }

case_report() {
	iospan report stall.iospan > "$T/out"
	contains "$T/out" '^1,000 requests'
	contains "$T/out" '^Bottleneck: being in fs.journal.start \(96%\)'
	contains "$T/out" '^Slowest: #500 '
	contains "$T/out" 'shared I/O with 99 other requests'
	contains "$T/out" 'Retained writes: 1,000 durable'
	# A filter that takes everything counts from the requests what the totals say.
	same 'recounted stages' "$(iospan report --json --op write stall.iospan | jq -c .stages)" \
		"$(iospan report --json stall.iospan | jq -c .stages)"
}

case_filters() {
	same comm "$(matches --comm logger)" 100
	same pid "$(matches --pid 812)" 900
	same 'a cgroup, not its namesake' "$(matches --cgroup /db/)" 900
	same 'a directory, not its namesake' "$(matches --path /data/wal/)" 900
	same 'mount point' "$(matches --device /data/)" 900
	same 'the disk of a partition' "$(matches --device /dev/vda)" 900
	same 'mapper name' "$(matches --device /dev/mapper/logs)" 100
	same op "$(matches --op fsync)" 0
	same slower "$(matches --slower '1 MS')" 1
	same range "$(matches --from 10ms --to 0.02s)" 10
	same 'a call under way' "$(matches --from 600ms --to 601ms)" 1
	iospan report --json --comm logger stall.iospan > "$T/out"
	check "$T/out" 'durability is of the chosen writes' 'summary.durability.bytes.durable | is(409600)'
	refused 'must be absolute' iospan report --path wal stall.iospan
	refused 'no device was mounted' iospan report --device /nowhere stall.iospan
}

case_only_slow_ones_retained() {
	forge stall 10000000 > "$T/slow"
	iospan report "$T/slow" > "$T/out"
	contains "$T/out" '^1,000 requests'
	iospan report --comm postgres "$T/slow" > "$T/out"
	contains "$T/out" '^Only calls of 10 ms or more were retained: 1 of 1,000'
}

case_events_on_the_waterfall() {
	iospan show stall.iospan 500 > "$T/out"
	same 'those inside, in order' "$(grep -o 'comm=[a-z]* prio=-5' "$T/out" | xargs)" \
		'comm=first prio=-5 comm=second prio=-5'
}

case_diff() {
	forge quiet 1 > "$T/a"
	forge quiet 1.7 > "$T/b"
	forge quiet 5 > "$T/c"
	same 'a slower machine' "$(status_of iospan diff "$T/a" "$T/b")" 0
	contains "$T/out" '^No change beyond noise'
	same 'a much slower one' "$(status_of iospan diff "$T/a" "$T/c")" 3
	same tolerated "$(status_of iospan diff --tolerance 900% "$T/a" "$T/c")" 0
	same 'one stall' "$(status_of iospan diff "$T/a" stall.iospan)" 3
	contains "$T/out" '^Explained by fs.journal.start'
	contains "$T/out" 'vm.dirty_ratio: 20 -> 5'
	iospan diff --json stall.iospan "$T/a" > "$T/out"
	check "$T/out" 'a gain passes' '.[0] | [.outcome, .stage] | is(["faster", "fs.journal.start"])'
	refused 'no request to compare' iospan diff --op fsync "$T/a" "$T/b"
	refused 'percentage' iospan diff --tolerance 0.2 "$T/a" "$T/b"
}

# unit/recording.c cuts at every byte; this is what the commands make of it.
case_cut_short() {
	local format

	head -c $(($(stat -c %s stall.iospan) * 3 / 4)) stall.iospan > "$T/cut"
	iospan report --json "$T/cut" > "$T/out" 2> "$T/err"
	contains "$T/err" 'is cut short'
	check "$T/out" 'it says so' 'summary.cut_short' 'whole blocks' 'summary.requests | IN(700, 800)' \
		'the stall' 'summary.verdict.stage | is("fs.journal.start")'
	for format in "${FORMATS[@]}"; do
		iospan export --format "$format" "$T/cut" 2> "$T/err" > "$T/$format"
		contains "$T/err" 'is cut short'
	done
	check "$T/chrome" 'the trace is still closed' '.[0].otherData.cut_short'
	head -c 30 stall.iospan | refused 'cut short' iospan report -
}

case_refusals() {
	cp stall.iospan "$T/bad"
	printf 'XX' | dd of="$T/bad" bs=1 seek=9000 conv=notrunc status=none
	refused 'corrupt at byte [0-9]+: .*fails its checksum' iospan report "$T/bad"
	cat stall.iospan stall.iospan | refused 'more bytes follow' iospan info -
	refused 'not an iospan recording' iospan report /bin/sh
	zstd -c < /bin/sh > "$T/foreign"
	refused 'not an iospan recording' iospan report "$T/foreign"
	refused 'empty' iospan report /dev/null
	refused 'Is a directory' iospan report "$T"
	forge future 2 > "$T/newer"
	refused 'format version is 2' iospan report "$T/newer"
}

case_bomb() {
	forge bomb "$1" > "$T/bomb"
	ulimit -v 200000 -t 2
	refused 'limit|malformed' iospan report "$T/bomb"
}

case_failure_keeps_the_old_output() {
	local format

	cp stall.iospan "$T/bad"
	echo junk >> "$T/bad"
	echo precious > "$T/old"
	for format in "${FORMATS[@]}"; do
		refused corrupt iospan export --format "$format" -o "$T/old" "$T/bad"
	done
	mkfifo "$T/pipe"
	iospan export --format csv -o "$T/old" "$T/pipe" &
	{ head -c 9000 stall.iospan; await "compgen -G '$T/.iospan-*' > /dev/null"; kill $!; } > "$T/pipe"
	wait $! && fail 'it was not interrupted'
	same 'the old file' "$(< "$T/old")" precious
	empty leftovers "$(compgen -G "$T/.iospan-*" || :)"
	refused 'would replace the recording' iospan export --format csv -o "$T/bad" "$T/bad"
	iospan export --format csv -o "$T/old" stall.iospan
	same mode "$(stat -c %a "$T/old")" 600
}

case_pipes() {
	local format

	identical <(iospan report stall.iospan) <(iospan report - < <(cat stall.iospan))
	identical <(iospan show stall.iospan 500) <(iospan show <(cat stall.iospan) 500)
	for format in jsonl csv chrome otlp folded; do
		identical <(iospan export -f $format stall.iospan) \
			<(iospan export -f $format -o - - < <(cat stall.iospan))
	done
}

case_no_output_replaces_the_recording() {
	local command

	cp stall.iospan "$T/only"
	for command in report info 'export -f csv' 'diff stall.iospan'; do
		# shellcheck disable=SC2086 # a command and its arguments
		refused 'would replace the recording' iospan $command -o "$T/only" "$T/only"
	done
	refused 'would replace the recording' iospan show -o "$T/only" "$T/only" slowest
	cmp stall.iospan "$T/only"
}

case_a_closed_pipe() {
	local gone

	forge quiet 1 > "$T/quiet"
	exec {gone}> >(:)
	wait $!
	unread() { env --default-signal=PIPE iospan "$@" 2>&1 1>&"$gone" && echo 0 || echo $?; }
	same 'a quiet end' "$(unread export -f jsonl stall.iospan)" 0
	same 'a regression still fails' "$(unread diff "$T/quiet" stall.iospan)" 3
}

case_an_empty_tmpdir() {
	identical <(iospan report stall.iospan) <(TMPDIR='' iospan report - < <(cat stall.iospan))
}

case_progress_on_a_terminal() {
	split -n 12 stall.iospan "$T/part."
	script -qec "for part in '$T'/part.*; do cat \$part; sleep 0.2; done | iospan info -" \
		/dev/null < /dev/null > "$T/out"
	contains "$T/out" 'Reading the recording: '
}

case_a_later_minor_version() {
	local format

	forge future > "$T/later"
	iospan export --format jsonl "$T/later" > "$T/out"
	check "$T/out" 'both requests' 'requests | map(.op) | is(["write", "unknown"])' \
		'the new stage is kept' 'requests[0].stages.stage50 | is(9000000)' \
		'and adds up' 'requests[] | adds_up' \
		'the event' '.[] | select(.type == "event").fields | is("comm=known prio=-5")'
	iospan report "$T/later" > "$T/out"
	contains "$T/out" 'Bottleneck: stage50'
	for format in "${FORMATS[@]}"; do
		iospan export --format "$format" "$T/later" > "$T/out"
		contains "$T/out" stage50
	done
}

# Recorded on Linux 6.1 by selftests/released/record.
case_the_committed_sample() {
	zstd -qt < "$SAMPLE"
	iospan info --json "$SAMPLE" > "$T/info"
	check "$T/info" version '.[0].format | is("1.0")' whole '.[0].cut_short | not' \
		kernel '.[0].settings["kernel.release"] | startswith("6.1.")' \
		fields '.[0].fields | map(.name) | index("LATENCY_NS") != null'
	iospan export --format jsonl "$SAMPLE" > "$T/out"
	check "$T/out" requests 'writes | length | is(200)' 'add up' 'requests[] | adds_up' \
		'the planted stall' 'summary.verdict.stage | is("vfs.freeze")' \
		events 'any(.name == "block:block_rq_issue" and (.fields | test("rwbs=W")))'
	same attachment "$(iospan export --attachment note "$SAMPLE")" 'frozen for a moment'
}

peak_kib() { /usr/bin/time -f %M -o "$T/peak" iospan "$@" > /dev/null && cat "$T/peak"; }

flat() {
	local small large

	small=$(peak_kib "${@:2}" "$T/small")
	large=$(peak_kib "${@:2}" "$T/$1")
	echo "${*:2}: $small KiB, then $large KiB"
	((large < small + 8192)) || fail 'memory grew'
}

case_memory_is_flat() {
	local requests=${REQUESTS:-1000000} format

	forge many 100000 > "$T/small"
	forge many "$requests" > "$T/large"
	forge many "$requests" "$requests" > "$T/all-wait"
	same requests "$(iospan report --json --op write "$T/all-wait" | jq .durability.bytes.durable)" \
		$((requests * 4096))
	flat all-wait report
	flat all-wait report --comm postgres
	flat all-wait export -f html
	for format in jsonl csv chrome otlp folded; do
		flat large export -f $format
	done
	iospan export -f html -o "$T/page" "$T/large"
	echo "the page has $(stat -c %s "$T/page") bytes"
	(($(stat -c %s "$T/page") < 10000000))
}

run_cases report filters only_slow_ones_retained events_on_the_waterfall diff cut_short refusals \
	'bomb frame' 'bomb ratio' 'bomb columns' 'bomb notes' failure_keeps_the_old_output pipes \
	no_output_replaces_the_recording a_closed_pipe an_empty_tmpdir progress_on_a_terminal \
	a_later_minor_version the_committed_sample memory_is_flat
