#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The library as a program meets it: its answers, its symbols, and what it loads.

# shellcheck source=selftests/host/recordings.bash
. "$IOSPAN_TOP/selftests/host/recordings.bash"
# shellcheck source=selftests/lib/explained.sh
. "$LIB/explained.sh"

explain() { "$IOSPAN_BUILD/examples/explain" "$@"; }
needs() { readelf -d "$1" | sed -n '/ld-linux/d; s/.*(NEEDED).*\[\(.*\)\]/\1/p' | xargs; }
exports() { nm -D --defined-only "$1" | sed -n 's/.* T //p' | sort; }

forge quiet > quiet.iospan
forge stall 10000000 > sample.iospan

case_a_summary_is_that_of_report() {
	explain stall.iospan > "$T/out"
	contains "$T/out" '^bottleneck: fs.journal.start$'
	identical "$T/out" <(explained stall.iospan)
	explain -c postgres stall.iospan > "$T/out"
	contains "$T/out" '^behind: backup$'
	identical "$T/out" <(explained stall.iospan --comm postgres)
	identical <(explain -d /dev/mapper/logs stall.iospan) <(explained stall.iospan --device logs)
	identical <(explain -s 13000 stall.iospan) <(explained stall.iospan --slower 13us)
	identical <(explain -c nobody stall.iospan) <(explained stall.iospan --comm nobody)
	identical <(explain sample.iospan) <(explained sample.iospan)
	identical <(explain "$SAMPLE") <(explained "$SAMPLE")
}

case_a_diff_is_that_of_diff() {
	explain -c postgres quiet.iospan stall.iospan > "$T/out"
	contains "$T/out" '^outcome: slower$'
	contains "$T/out" '^setting: vm.dirty_ratio was 20, is 5$'
	identical "$T/out" <(compared quiet.iospan stall.iospan --comm postgres)
	identical <(explain stall.iospan quiet.iospan) <(compared stall.iospan quiet.iospan)
	explain -c postgres sample.iospan sample.iospan > "$T/out"
	contains "$T/out" '^because: '
	identical "$T/out" <(compared sample.iospan sample.iospan --comm postgres)
}

case_errors_have_their_words() {
	echo 'This is some text, and long enough.' > "$T/text"
	refused 'text: not an iospan recording' explain "$T/text"
	refused 'filter.device "sdz" matches no device of stall.iospan, which has: .*vda1' \
		explain -d sdz stall.iospan
	refused 'filter.comm has an empty value' explain -c '' stall.iospan
	refused 'quiet.iospan has no request to compare' explain -s 1000000 quiet.iospan stall.iospan
}

# answers DIRECTORY: all that does not list the model's stages or number them.
answers() (
	cd "$1"
	iospan report stall.iospan
	iospan report --json --comm postgres stall.iospan
	iospan show stall.iospan slowest
	iospan diff quiet.iospan stall.iospan || (($? == 3))
	iospan diff --json quiet.iospan stall.iospan || (($? == 3))
	for format in jsonl chrome folded; do iospan export --format $format stall.iospan; done
	iospan export --format csv stall.iospan | python -c 'import csv, sys
for row in csv.DictReader(sys.stdin): print({k: v for k, v in row.items() if "unused" not in k})'
)

# With 55 more, the stages in use lie on both sides of IOSPAN_STAGES_MAX.
case_many_stages() {
	forge wide "$1" stall > "$T/stall.iospan"
	forge wide "$1" quiet > "$T/quiet.iospan"
	answers . > "$T/narrow"
	answers "$T" > "$T/wide"
	identical "$T/narrow" "$T/wide"
	iospan export --format html "$T/stall.iospan" | sed -n 's/.*<script id="data"[^>]*>\(.*\)<\/script>/\1/p' \
		> "$T/page"
	# shellcheck disable=SC2016
	check "$T/page" 'the slowest cell has its stage' \
		'.[0] | .stages[.heatmap.cells | max_by(.[1])[3]].name | is("fs.journal.start")'
}

case_too_many_stages() {
	forge wide 600 stall > "$T/stall.iospan"
	refused corrupt iospan report "$T/stall.iospan"
}

case_the_header_and_the_symbols_agree() {
	cc -E -P -I"$IOSPAN_TOP/kmod/uapi" "$IOSPAN_TOP/lib/iospan.h" | grep -oP '\biospan_\w+(?=\()' |
		sort -u > "$T/declared"
	identical "$T/declared" <(exports "$IOSPAN_BUILD/libiospan.so" | sed 's/@.*//' | sort)
}

case_spans_need_only_libc() {
	same 'the span library' "$(needs "$IOSPAN_BUILD/libiospan-span.so")" libc.so.6
	same 'its example' "$(needs "$IOSPAN_BUILD/examples/spans")" 'libiospan-span.so.1 libc.so.6'
	identical <(exports "$IOSPAN_BUILD/libiospan-span.so") \
		<(exports "$IOSPAN_BUILD/libiospan.so" | grep -E '^iospan_(span|traceparent)_')
}

run_cases a_summary_is_that_of_report a_diff_is_that_of_diff errors_have_their_words \
	'many_stages 55' 'many_stages 400' too_many_stages the_header_and_the_symbols_agree \
	spans_need_only_libc
