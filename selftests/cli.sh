#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How the command line behaves around a real module: pipes, signals, terminals and the manual.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"

# A tool has made a session of its own.
await_tool() { await "iospan status | grep -q 'held by a tool'" 60; }

case_trace_does_not_feed_on_itself() {
	filesystem /dev/vda
	iospan trace --json --path /mnt --duration 4 | cat | tee /mnt/log > /dev/null &
	await_tool
	echo once > /mnt/file
	wait $!
	check /mnt/log 'only the one write' 'requests | map(.path) | is(["/mnt/file"])'
}

case_interrupt_ends_trace_cleanly() {
	iospan trace --json --path "$T" -o "$OUT" &
	await "[ -e $OUT ]" 60
	echo once > "$T/file"
	kill -INT $!
	wait $!
	check "$OUT" 'it is complete' 'summary | [.requests, .retained, .lost] | is([1, 1, 0])'
	same 'it is private' "$(stat -c %a "$OUT")" 600
}

case_closed_pipe_ends_trace_quietly() {
	timeout 60 iospan trace --comm nobody 2> "$T/errors" | head -n 1 > /dev/null
	empty 'nothing is said' "$(< "$T/errors")"
}

# status_of COMMAND...
status_of() { "$@" > /dev/null 2>&1 && echo 0 || echo $?; }

case_run_passes_on_status_and_signals() {
	local status=0

	same 'an exit' "$(status_of iospan run -- sh -c 'exit 7')" 7
	same 'no such command' "$(status_of iospan run -- "$T/absent")" 127
	same 'not a program' "$(status_of iospan run -- "$T")" 126
	same 'our failure' "$(status_of iospan run -o "$T/no/such" -- touch "$T/ran")" 125
	[ ! -e "$T/ran" ] || fail 'the command ran untraced'

	iospan run --json -o "$OUT" -- sh -c "echo > $T/up; exec sleep 600" &
	await "[ -s $T/up ]" 60
	kill $!
	wait $! || status=$?
	same 'a signal' $status 143
	check "$OUT" 'it still reports' 'writes | length | is(1)'
}

case_a_device_by_any_name() {
	local name

	delay_disk 0 0
	filesystem /dev/mapper/slow
	for name in slow /dev/mapper/slow /mnt/ vda /dev/vda; do
		traced --device "$name" -- sh -c "echo > /mnt/file; echo > $T/elsewhere"
		check "$OUT" "as $name" 'requests | map(.path) | is(["/mnt/file"])'
	done
}

case_the_verdict_names_the_disk() {
	delay_disk 0 0
	filesystem /dev/mapper/slow
	fill /mnt/file 1
	delay_disk 0 200
	iospan run -o "$T/report" -- \
		dd if=/dev/zero of=/mnt/file bs=4k count=5 oflag=direct conv=notrunc status=none
	contains "$T/report" '^Bottleneck: .*, on dm-[0-9]+ over vda '
}

case_run_ends_with_what_is_not_safe() {
	filesystem /dev/vda
	iospan run -o "$T/report" -- dd if=/dev/zero of=/mnt/file bs=4k count=100 status=none
	tail -n 1 "$T/report" > "$T/last"
	contains "$T/last" '^Not yet safe: 400 KiB still dirty.*mmap'
}

case_show_names_those_that_shared_an_io() {
	filesystem /dev/vda
	session --slower 0 --path /mnt
	dd if=/dev/zero of=/mnt/file bs=1k count=3 conv=fsync status=none
	iospan show --json slowest > "$OUT"
	check "$OUT" 'three writes and an fsync share one block' '.[0].shared_with | length | is(3)'
	iospan show "$(query "$OUT" '.[0].shared_with | min')" > "$T/waterfall"
	contains "$T/waterfall" 'device\.write .* device vda'
	refused 'does not retain request 1$' iospan show 1
}

# on_terminal VARIABLE=VALUE...: a report as a terminal gets it, in $T/report.
on_terminal() {
	env TERM=xterm "$@" script -qec "iospan run -- sh -c 'echo > $T/file'" /dev/null > "$T/report"
}

# has BYTES: yes or no.
has() { LC_ALL=C grep -q "$1" "$T/report" && echo yes || echo no; }

case_decoration_suits_the_output() {
	local colour=$'\e' unicode=$'\xe2\x96'

	on_terminal LC_ALL=C.UTF-8
	same 'a terminal' "$(has "$colour") $(has "$unicode")" 'yes yes'
	on_terminal LC_ALL=C NO_COLOR=1
	same 'a plain terminal' "$(has "$colour") $(has $'\xe2') $(has '###')" 'no no yes'
	LC_ALL=C.UTF-8 TERM=xterm iospan run -o "$T/report" -- sh -c "echo > $T/file"
	same 'a file' "$(has "$colour") $(has "$unicode")" 'no no'
}

case_the_page_of_stages_is_current() {
	[ -n "${IOSPAN_TOP:-}" ] || skip 'it needs the source tree'
	iospan model --rst | diff - "$IOSPAN_TOP/Documentation/stages.rst" ||
		fail "make vm CMD='iospan model --rst -o /results/stages.rst' gives a new one"
}

keep_hooks_attached
run_cases trace_does_not_feed_on_itself interrupt_ends_trace_cleanly \
	closed_pipe_ends_trace_quietly run_passes_on_status_and_signals a_device_by_any_name \
	the_verdict_names_the_disk run_ends_with_what_is_not_safe \
	show_names_those_that_shared_an_io decoration_suits_the_output the_page_of_stages_is_current
