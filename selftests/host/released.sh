#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# What release 0.1.0 promised: its recordings open, and programs that were built with its headers
# still work.  The guest's released.sh runs its examples.

# shellcheck source=selftests/host/recordings.bash
. "$IOSPAN_TOP/selftests/host/recordings.bash"

# Options and results, less those of which the released header says that they never grow.
MAY_GROW='settings|handlers|span_options|visitor|stage|model|loss|session|hook|status|culprit|io'
MAY_GROW+='|durability|request|span_record|row|totals|event|recording'

# The release's value at each path of each object must be today's.  Today's may have more fields.
case_its_recording_opens_whole() {
	zstd -dc "$RELEASED/sample.jsonl.zst" > "$T/then"
	iospan export --format jsonl -o "$T/now" "$SAMPLE" 2> "$T/err"
	empty complaints "$(< "$T/err")"
	check "$T/then" 'the sample is rich' '[
		any(.direct), any(.dsync), any(.op == "fsync"), any(.span), any(.culprit), any(.stack),
		any(.counters), any(.ios), any(.type == "span"), any(.type == "event"),
		any(.durability.state? == "discarded")] | all'
	check "$T/now" --slurpfile old "$T/then" \
		'the same lines' 'map([.type, .id]) | is($old | map([.type, .id]))' \
		'every field' '. as $now | $old | paths(type | IN("object", "array") | not) as $path
			| select($old[$path[0]].type != "summary")
			| {line: $path, value: ($now | getpath($path))}
			| is({line: $path, value: ($old | getpath($path))})' \
		'no list has grown' '. as $now | $old | paths(arrays) as $path
			| $now | getpath($path) | length | is($old | getpath($path) | length)' \
		'the totals' '[., $old] | map(summary | [.requests, .retained, .lost, .bytes, .errors,
			.latency_ns, .max_ns, .stages, .verdict.stage, .verdict.culprit, .durability.bytes,
			.cut_short]) | .[1] as $wanted | .[0] | is($wanted)'
}

# abidiff's own suppressions would also hide any other change to a structure that has grown, or to
# one that is reached through it.  So its whole report is read, and only growth is let by.
case_nothing_in_the_library_is_removed_or_changed() {
	local library=$IOSPAN_BUILD/libiospan.so.1 status=0

	readelf -SW "$library" > "$T/sections"
	contains "$T/sections" '\.debug_info'
	abidiff --leaf-changes-only --no-added-syms --no-architecture --no-default-suppression \
		"$RELEASED/libiospan.abi" "$library" > "$T/report" || status=$?
	cat "$T/report"
	((status == 0 || status == 4)) || fail "abidiff ended with status $status"
	empty 'changes other than growth' "$(grep -vE -e '^$|^[A-Z].* summary: ' \
		-e "^'struct iospan_($MAY_GROW)( at [^']*)?' changed:$" \
		-e "^  type size (changed from|hasn't changed)" -e '^  [0-9]+ data member insertions?:$' \
		-e "^    '[^']*', at offset [0-9]+ " "$T/report" || :)"
}

# The library passes enumerators as plain integers, so abidiff does not see them.  A name that
# begins with two underscores counts the others, and so do the masks of all of them.
case_constants_keep_their_values() {
	local name

	{
		echo '#include <iospan.h>'
		echo '#include <stdio.h>'
		echo 'int main(void) {'
		sed -nE 's/^(\t|#define )(IOSPAN_[A-Z0-9_]+)(,|\s+[^"[:space:]]).*/\2/p' \
			"$RELEASED"/include/{,linux/}iospan.h | grep -vxE 'IOSPAN_(KEYS|CATEGORY)_ALL' |
			while read -r name; do
				printf 'printf("%s %%lld\\n", (long long)%s);\n' "$name" "$name"
			done
		echo '}'
	} > "$T/constants.c"
	cc -I"$RELEASED/include" -o "$T/then" "$T/constants.c"
	cc -I"$IOSPAN_TOP/lib" -I"$IOSPAN_TOP/kmod/uapi" -o "$T/now" "$T/constants.c"
	"$T/then" > "$T/values"
	contains "$T/values" '^IOSPAN_A_LATENCY_NS '
	"$T/now" | diff "$T/values" -
}

run_cases its_recording_opens_whole nothing_in_the_library_is_removed_or_changed \
	constants_keep_their_values
