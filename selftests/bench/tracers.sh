# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# In a guest, attach TRACER returns once it is tracing, and detach ends it.

readonly TRACING=/sys/kernel/tracing OUTPUT=/run/tracer.out RECORDING=/run/recording

# What a user of ftrace would enable to see the layers that iospan sees.
readonly EVENTS=(
	syscalls:sys_{enter,exit}_{write,pwrite64,fsync,fdatasync} sched:sched_{switch,waking}
	ext4:ext4_{da_write_begin,da_write_end,sync_file_enter,sync_file_exit}
	jbd2:jbd2_{start,end}_commit block:block_{bio_queue,rq_issue,rq_complete}
)

children=()

# busy: the nanoseconds for which tasks have run.
busy() { awk '/^cpu/ { sum += $8 } END { printf "%.0f\n", sum }' /proc/schedstat; }

# settle: until nothing is running.  Only counted instructions are fine enough to tell.
settle() {
	local before

	[ "$(nproc)" = 1 ] || return 0
	while before=$(busy); sleep 1; [ $(($(busy) - before)) -gt 50000000 ]; do :; done
}

# spawn CONDITION COMMAND...: start it, and wait until CONDITION holds.  Its standard output
# is a pipe, so that a tracer of file writes does not feed on its own.
spawn() {
	: > $OUTPUT
	(exec env --default-signal=INT stdbuf -oL "${@:2}" > >(exec cat >> $OUTPUT) 2>&1) &
	children+=($!)
	until eval "$1"; do
		kill -0 $! || { cat $OUTPUT >&2; return 1; }
		sleep 1
	done
	settle
}

peer() { spawn "grep -q '^Tracing\|^ENDTIME' $OUTPUT" "$@"; }
session() { spawn 'iospan status --json 2> /dev/null | grep -q persistent' iospan "$@"; }

attach() {
	local i

	case $1 in
	none | perf-event) ;;
	loaded)		modprobe iospan ;;
	iospan)		iospan start ;;
	filtered)	iospan start --comm elsewhere ;;
	counters)	iospan start --counters page-faults ;;
	eight)		iospan start
			for i in {2..8}; do iospan start --session "s$i"; done ;;
	record)		session record -o $RECORDING ;;
	trace)		session trace --json -o $RECORDING ;;
	*slower)	peer "$1" ;;
	ext4slower-all)	peer ext4slower -c -m 0 ;;
	three)		peer ext4slower
			peer biolatency
			spawn "grep -qs link_type /proc/\$!/fdinfo/*" offcputime ;;
	bpftrace)	peer bpftrace -e "$(cat "$IOSPAN_TOP/selftests/bench/stages.bt")
				interval:s:5 { printf(\"Tracing\n\"); }" ;;
	ftrace)		printf '%s\n' "${EVENTS[@]}" > $TRACING/set_event ;;
	trace-cmd)	spawn "grep -q Ctrl $OUTPUT" \
				trace-cmd record -b 65536 -o $RECORDING "${EVENTS[@]/#/-e}" ;;
	*)		echo "no tracer $1" >&2; return 1
	esac > /dev/null
}

stop_children() {
	[ ${#children[@]} != 0 ] || return 0
	kill -INT "${children[@]}"
	wait "${children[@]}" || true
	children=()
}

detach() {
	stop_children
	: > $TRACING/set_event
	[ ! -d /sys/module/iospan ] || rmmod iospan
	rm -f $RECORDING
	settle
}

# kept_count FILE: how many of the workload's writes $tracer has kept; all, if there is none.
kept_count() {
	case ${tracer:?} in
	record)		iospan report --json "$1" | jq .retained ;;
	trace)		grep -c '"type": *"request"' "$1" ;;
	trace-cmd)	trace-cmd report -F sys_exit_pwrite64 "$1" | wc -l ;;
	ext4slower-all)	grep -c ,workload, $OUTPUT
	esac
}
