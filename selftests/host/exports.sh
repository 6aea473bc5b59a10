#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What each export says.  ../readers has the outside readers that are too large for this.

# shellcheck source=selftests/host/recordings.bash
. "$IOSPAN_TOP/selftests/host/recordings.bash"

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

# The rows of a CSV file as JSON objects, by Python's reader.
read_csv() {
	python -c 'import csv, json, sys
rows = list(csv.reader(open(sys.argv[1], newline="", encoding="utf-8"), strict=True))
for row in rows[1:]:
    print(json.dumps(dict(zip(rows[0], row, strict=True))))' "$1"
}

case_csv() {
	iospan export --format csv -o "$T/csv" stall.iospan
	read_csv "$T/csv" > "$T/rows"
	check "$T/rows" 'a row a request' 'length | is(1000)' \
		'the stall' 'max_by(.latency_ns | tonumber) | [.id, .bottleneck, .culprit_comm,
			.["call:fs.journal.start_ns"]] | is(["500", "fs.journal.start", "backup", "300000000"])' \
		'columns add up' '.[] | (.latency_ns | tonumber) ==
			total(to_entries[] | select(.key | startswith("call:")).value | tonumber)'
	iospan export --format csv -o "$T/csv" "$SAMPLE"
	read_csv "$T/csv" > "$T/rows"
	check "$T/rows" 'a real stall' 'max_by(.latency_ns | tonumber).bottleneck | is("vfs.freeze")'
}

flames() { iospan export --format folded "$1" | perl $FLAMEGRAPH > "$T/svg" 2> "$T/err"; }

case_folded() {
	flames stall.iospan
	empty 'complaints' "$(< "$T/err")"
	contains "$T/svg" 'fs.journal.start \(300,000,000 samples, 9[56]\.'
	contains "$T/svg" "all \($(iospan report --json stall.iospan | jq .latency_ns |
		sed -E ':a; s/([0-9])([0-9]{3})\b/\1,\2/; ta') samples"
	flames "$SAMPLE"
	contains "$T/svg" 'vfs.freeze \([0-9,]+ samples, [5-9][0-9]\.'
}

# shellcheck disable=SC2016
case_chrome() {
	iospan export --format chrome stall.iospan | jq -c '.traceEvents[]' > "$T/events"
	check "$T/events" \
		'the stall' 'map(select(.cat == "stage")) | max_by(.dur) | [.name, .dur, .tid]
			| is(["fs.journal.start", 300000, 815])' \
		'each I/O and commit once' 'map(select(.ph == "X" and .pid > 1e6).name) | group_by(.) | map([.[0], length])
			| is([["commit", 10], ["device write", 10], ["writeback", 10]])' \
		'arrows' 'map(select(.ph == "f").name) | group_by(.) | map([.[0], length])
			| is([["commit", 1000], ["device", 10], ["writeback", 1000]])' \
		'each ends at a slice' 'map(select(.ph == "X" and .pid > 1e6)) as $slices | .[] | select(.ph == "f") as $tip
			| any($slices[]; .tid == $tip.tid and .ts == $tip.ts)' \
		'what begins ends' 'map(select(.ph == "b" or .ph == "e")) | group_by([.cat, .id, .name])[]
			| map(.ph) | is(["b", "e"])' \
		'span and events' 'map(select(.cat == "span" or .cat == "event").name) | unique
			| is(["commit", "sched:sched_waking"])'
}

# shellcheck disable=SC2016
case_otlp() {
	iospan export --format otlp stall.iospan | jq -c '.resourceSpans[].scopeSpans[].spans[]' > "$T/spans"
	check "$T/spans" 'ids are unique' 'length == (map(.spanId) | unique | length)' \
		"the stall is under the application's span" '. as $all
			| def parent: .parentSpanId as $id | $all[] | select(.spanId == $id);
			.[] | select(.name == "fs.journal.start") | parent | parent
			| [.name, .traceId, .parentSpanId]
			| is(["commit", "0102030405060708090a0b0c0d0e0f10", "0000000000000def"])' \
		'on the wall clock' 'map(select(.name == "write").startTimeUnixNano) | min
			| is("1700000000000000000")' \
		'a hundred links to each I/O' '(map(select(.name == "block write")) | INDEX(.traceId + .spanId)) as $span
			| [.[].links[]? | .traceId + .spanId] | group_by(.) | map([$span[.[0]].name, length])
			| is([range(10) | ["block write", 100]])'
}

# is_text FILE: UTF-8, with no control character but the ends of lines.
is_text() {
	python -c 'import re, sys
text = open(sys.argv[1], encoding="utf-8", newline="").read()
assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]", text.replace("\r\n", "\n")), "a control character"
assert not re.search("^line", text, re.M), "a name broke a line"' "$1"
	contains "$1" 'bad.{0,2}xff.{0,2}xfeutf8'
}

# shellcheck disable=SC2016
case_names_stay_text() {
	local format id

	for format in jsonl csv chrome otlp folded html; do
		iospan export --format $format -o "$T/$format" names.iospan
		is_text "$T/$format"
	done
	{
		iospan report names.iospan
		iospan info names.iospan
		iospan diff names.iospan stall.iospan
		for id in {1..9}; do iospan show names.iospan "$id"; done
	} > "$T/text"
	is_text "$T/text"
	for format in jsonl chrome otlp; do
		check "$T/$format" "$format gives them back" \
			'[.. | strings] as $all | "new\nline\r", "quote\"and,comma", "café" | IN($all[])'
	done
	read_csv "$T/csv" > "$T/rows"
	check "$T/rows" rows 'length | is(9)' 'no formula' '.[][] | test("^[=+@]") | not' \
		quotes '.[0].path | is("quote\"and,comma")'
	same 'folded frames' "$(awk -F ';' '{ print NF }' "$T/folded" | sort -u)" 4
	flames names.iospan
	python -c 'import sys, xml.dom.minidom as x; assert not x.parse(sys.argv[1]).getElementsByTagName("img")' "$T/svg"
	same "the page's scripts" "$(grep -oE '</?script|<img' "$T/html" | xargs)" '<script </script <script </script'
}

run_cases csv folded chrome otlp names_stay_text
