#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# The examples of release 0.1.0 work with today's library and module, whether they are compiled
# with that release's headers or with today's.  host/released.sh has its other promises.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

RELEASED=${IOSPAN_TOP:-}/selftests/released/0.1.0

if [ ! -d "$RELEASED" ] || ! command -v cc > /dev/null; then
	ktap_print_header
	ktap_skip_all 'this needs the source tree and a compiler'
	exit "$KSFT_SKIP"
fi

# build EXAMPLE released|current: $T/EXAMPLE, with those headers and the link line of its release.
build() {
	local headers=(-I"$IOSPAN_TOP/lib" -I"$IOSPAN_TOP/kmod/uapi")

	[ "$2" = current ] || headers=(-I"$RELEASED/include")
	cc -Wall -Werror -pthread "${headers[@]}" -o "$T/$1" "$RELEASED/examples/$1.c" \
		-L"$IOSPAN_BUILD" -liospan
}

case_spans() {
	build spans "$1"
	session --slower 0 --path $T/log
	$T/spans $T/log
	retained
	check "$OUT" 'the calls' 'requests | sort_by(.start_ns) | map([.op, .span])
			| is([["write", "append"], ["write", "append"], ["fdatasync", "transaction"]])' \
		'the options' 'map(select(.name == "append") | [.category, .args.table]) | sort
			| is([["wal", "orders"], ["wal", "stock"]])'
}

case_monitor() {
	build monitor "$1"
	filesystem /dev/vda
	neighbour eval 'exec $T/monitor 200 > $T/seen 2> $T/notes'
	await 'grep -qs watching $T/notes'
	for _ in 1 2; do
		hang /mnt/file
		pause 0.3
		thaw
		await "grep -q 'write by pid $stuck: .* vfs.freeze' $T/seen"
	done
}

keep_hooks_attached
run_cases {spans,monitor}' '{released,current}
