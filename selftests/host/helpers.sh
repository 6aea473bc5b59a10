#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# The helpers that other tests rely on can fail, above all when they are given nothing.

# shellcheck source=/dev/null
. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo '{"type": "request", "op": "write", "bytes": 3, "ios": []}' > "$work/one"
: > "$work/none"

# outcome CODE: what a case that consists of this is said to be, "ok" or "not ok".
outcome() {
	CODE=$1 IOSPAN_RESULTS=$work LIB=$IOSPAN_TOP/selftests/lib env -C "$work" bash -c '
		. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"; . "$LIB/cases.sh"; . "$LIB/check.sh"
		T=$PWD/case
		case_it() { eval "$CODE"; }
		run_cases it' | sed -n 's/ 1 it$//p'
}

# In pairs: the first passes, and the second is nearly the same and must not.
pairs=(
	'same it a a'				'same it "$(true)" "$(true)"'
	'same it 1 "$(jq -n 1)"'		'same it "$(jq -n .a)" "$(jq -n .b)"'
	'same it "$(echo a)" a'			'same it "$(echo a; false)" a'
	'same it "$(grep -c X one)" 0'		'same it "$(grep -c X one absent)" one:0'
	'empty it "$(true)"'			'empty it "$(false)"'
	'empty it "$(cat none)"'		'empty it "$(fail no)"'
	'identical one <(cat one)'		'identical <(true) <(true)'
	'identical <(cat one) one'		'identical <(cat one; false) one'
	'contains one write'			'contains one ""'
	'lacks one fsync'			'lacks none fsync'
	'lacks one "(X)"'			'lacks one "(x"'
	'refused no sh -c "echo no; exit 1"'	'refused no sh -c "echo no; kill -KILL \$\$"'
	'check one it true'			'check one'
	'check one it "syncs | is([])"'		'check none it "syncs | is([])"'
	'check one --slurpfile s one it true'	'check one --slurpfile s none it true'
	'check one it "all(.bytes == 3)"'	'check one it "all(.bytes == 4)"'
	'check one it "all(.[]; .ios)"'		'check one it "all(.[].ios[]; .id)"'
	'check one it "[true] | all"'		'check one it "syncs | all"'
	'check one it "3 | at_least(3)"'	'check one it "3 | at_least(null)"'
	'check one it "writes[].bytes > 0"'	'check one it "syncs[].bytes > 0"'
	'check one it ".[0].cut_short | not"'	'check one it "summary.cut_short | not"'
	'check one it "[{stages: {a: 1}}] | share(\"b\") == 0"'	'check one it "share(\"b\") == 0"'
)

# tells_apart INDEX
tells_apart() { [ "$(outcome "${pairs[$1]}"), $(outcome "${pairs[$1 + 1]}")" = 'ok, not ok' ]; }

ktap_print_header
ktap_set_plan $((${#pairs[@]} / 2))
for ((i = 0; i < ${#pairs[@]}; i += 2)); do
	ktap_test_result "${pairs[i + 1]}" tells_apart $i
done
ktap_finished
