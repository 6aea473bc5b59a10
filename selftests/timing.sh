#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Reported times against a device of known delay, and against ftrace.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"

# device_delay MS.  The median, since a busy host delays some of the guest's timers.
case_device_delay() {
	null_disk "$1"
	traced -- dd if=/dev/zero of=/dev/nullb0 oflag=direct bs=4k count=21 status=none
	check "$OUT" --argjson delay $(($1 * 1000000)) \
		'as a stage' 'writes | map(.stages["device.write"]) | median | within(10; $delay)' \
		'as an I/O' '[writes[].ios[] | .completed_ns - .issued_ns] | median | within(10; $delay)'
}

# The time for which "victim" was switched out inside its calls, by an ftrace instance.
off_cpu_ns() {
	awk 'match($0, /[0-9]+\.[0-9]+:/) { now = substr($0, RSTART, RLENGTH - 1) }
		/^ *victim-.* sys_.*\(/ { inside = 1 }
		/^ *victim-.* sys_.* -> / { inside = 0 }
		inside && /prev_comm=victim / { left = now }
		left && /next_comm=victim / { sum += now - left; left = 0 }
		END { printf "%.0f\n", sum * 1e9 }' "$1/trace"
}

case_off_cpu_time() {
	local ftrace=/sys/kernel/tracing/instances/truth steps=() event i

	null_disk 10
	filesystem /dev/nullb0
	fill /mnt/file 1
	evict /mnt/file
	cast victim xfs_io
	for ((i = 0; i < 20; i++)); do
		steps+=(-c "pwrite -q $((i * 8))k 100" -c "pwrite -q $((1024 + i * 4))k 4k" -c fsync)
	done

	mkdir $ftrace
	defer rmdir $ftrace
	put $ftrace/trace_clock mono
	put $ftrace/events/sched/sched_switch/filter 'prev_comm == "victim" || next_comm == "victim"'
	for event in sched/sched_switch syscalls/sys_{enter,exit}_{pwrite64,fsync}; do
		put "$ftrace/events/$event/enable" 1
	done
	traced -- "$T/victim" /mnt/file "${steps[@]}"
	put $ftrace/tracing_on 0

	check "$OUT" --argjson truth "$(off_cpu_ns $ftrace)" \
		'ftrace saw the sleeps' '$truth | at_least(40 * 10e6)' \
		'the same total' 'total(requests[].stages | to_entries[] |
			select(.key | endswith(".cpu") | not).value) | within(5; $truth)'
}

keep_hooks_attached
run_cases 'device_delay '{20,100} off_cpu_time
