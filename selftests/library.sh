#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The libraries against a running module, through the examples.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"
# shellcheck source=selftests/lib/explained.sh
. "$LIB/explained.sh"

case_a_live_summary_is_that_of_its_dump() {
	filesystem /dev/vda
	session --slower "$1" --path /mnt
	dd if=/dev/zero of=/mnt/synced bs=4k count=50 conv=fsync status=none
	burst /mnt/dirty 20
	explain > $T/all
	explain -c dd -d /mnt > $T/some
	iospan dump -o $T/dump
	contains $T/all '^requests: 71, 0 lost$'
	identical $T/all <(explained $T/dump)
	identical $T/some <(explained $T/dump --comm dd --device /mnt)
	[ "$1" != 0 ] || contains $T/some '^requests: 51, 0 lost$'
	refused 'filter.device "sdz" matches no device .*vda' explain -d sdz
}

case_no_session() { refused 'there is no session named "default"' explain; }

# marks_spans LIBRARY VARIABLE=VALUE: the example does, and all its calls go to that library.
marks_spans() {
	traced -- env LD_DEBUG=bindings LD_DEBUG_OUTPUT=$T/bound "$2" spans $T/log
	check "$OUT" --arg log $T/log 'the calls have their spans' \
		"requests | map(select(.path == \$log).span) | is([\"append\", \"append\", \"transaction\"])"
	same 'who serves them' "$(grep -h 'symbol .iospan_span' $T/bound.* |
		grep -oE 'libiospan[-a-z]*\.so' | sort -u)" "$1"
}

case_spans_load_one_small_library() {
	marks_spans libiospan-span.so LD_PRELOAD=
	same 'all that is loaded' "$(cat $T/bound.* | grep -oE '/lib[-a-z0-9]*\.so' | sort -u | xargs)" \
		'/libc.so /libiospan-span.so'
}

# As when a library of the program uses one, and the program the other.
case_both_libraries_have_one_stack() { marks_spans libiospan.so LD_PRELOAD=libiospan.so.1; }

keep_hooks_attached
run_cases 'a_live_summary_is_that_of_its_dump 0' 'a_live_summary_is_that_of_its_dump 1h' no_session \
	spans_load_one_small_library both_libraries_have_one_stack
