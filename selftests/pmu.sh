#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Hardware counters, on emulated arm64.  Under icount a nanosecond is one instruction and
# one cycle, so a call's own clock is the truth about what they should count.
# vm: --icount

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"

case_counts() {
	compgen -G '/sys/bus/event_source/devices/*/events/inst_retired' > /dev/null ||
		skip 'this machine has no emulated PMU'
	traced --counters "$1" -- dd if=/dev/zero of="$T/file" bs=256k count=21 status=none
	check "$OUT" 'every write has them' "[writes[].counters.$1 | numbers] | length | is(21)" \
		'they are 90 to 110% of the latency, in the median' \
		"[writes[] | .counters.$1 / .latency_ns] | sort | .[10] | at_least(0.9), at_most(1.1)"
}

run_cases 'counts cycles' 'counts instructions'
