#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# With default options every call reaches its reader, which no writer waits for and which
# sleeps until it is told.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

# sh -c "$CROWD" WRITERS WRITES: each appends so many bytes to a file of its own, one at a time.
CROWD='for n in $(seq $0); do dd if=/dev/zero of=/mnt/$n.out bs=1 count=$1 status=none & done; wait'

# capture TOOL COMMAND...: the counts of calls that it retained and lost are then in $OUT.
capture() {
	case $1 in
	record)	iospan record -o $T/recording -- "${@:2}"
		iospan report --json $T/recording ;;
	run)	iospan run -o - -- "${@:2}" | sed -nE '1 { s/,//g; s/ none lost/ 0 lost/
			s/^([0-9]+) requests.* ([0-9]+) lost.*/{"retained": \1, "lost": \2}/p }' ;;
	trace)	iospan trace -- "${@:2}" | grep -c ' /mnt/' | jq '{retained: ., lost: 0}' ;;
	esac > "$OUT"
}

# all_arrived COUNT
all_arrived() {
	same 'writes made' "$(cat /mnt/*.out | wc -c)" "$1"
	check "$OUT" 'all were delivered' ".[0] | [.retained, .lost] | is([$1, 0])"
}

# case_crowd TOOL WRITERS WRITES
case_crowd() {
	filesystem /dev/vda
	capture "$1" sh -c "$CROWD" "$2" "$3"
	all_arrived $(($2 * $3))
}

# The writers keep every ordinary task, the module's worker among them, off both CPUs.
case_real_time_writers() {
	filesystem /dev/vda
	tune /proc/sys/kernel/sched_rt_runtime_us -1
	capture record chrt --rr 10 sh -c "$CROWD" 4 30000
	all_arrived 120000
}

# The writer ends while its reader is stopped, so it cannot have waited for it.  Ids rise only on
# one CPU.
case_stopped_reader() {
	local reader before writes=150000

	filesystem /dev/vda
	mkfifo $T/go
	exec 3<> $T/go
	iospan trace --session stopped --categories cpu --path /mnt -o $T/lines -- \
		sh -c "kill -STOP \$PPID; read go
		       taskset -c 0 dd if=/dev/zero of=/mnt/out bs=1 count=$writes status=none
		       echo > $T/written; read go" <&3 &
	reader=$!
	defer eval "kill -KILL $reader 2> /dev/null || :"
	await "[[ \$(< /proc/$reader/stat) = *') T '* ]]"
	before=$(held)
	echo >&3
	await "[ -e $T/written ]" 300
	(($(held) - before > 16 << 20)) || fail "the ring has not grown"
	# This reads the stream to its end, but not for the owner.
	iospan trace --session stopped --duration 0.1 > /dev/null
	kill -CONT $reader
	await "[ \"\$(held)\" -lt $((before + (8 << 20))) ]" 300
	echo >&3
	wait $reader
	awk '/ \/mnt\/out/ { id = $2; sub(/#/, "", id); id += 0; back += id <= last; last = id; n++ }
		END { print n + 0, back + 0 }' $T/lines > $T/counts
	same 'calls, and those out of order' "$(< $T/counts)" "$writes 0"
}

# With little memory to be had the ring stops growing, and the reader is told what it missed.
case_growth_is_bounded() {
	local available writes=200000

	available=$(awk '/^MemAvailable/ { print $2 }' /proc/meminfo)
	attach $T/hog -t tmpfs -o size=100% tmpfs
	fallocate -l $((available - 49152))K $T/hog/file
	iospan record --categories cpu --path $T/file -o $T/recording -- \
		sh -c 'kill -STOP $PPID; "$0" "$1" "$2"; rm "$3"; kill -CONT $PPID' \
		"$LIB/burst" $T/file $writes $T/hog/file
	iospan report --json $T/recording > "$OUT"
	check "$OUT" 'some were lost' '.[0].lost | at_least(1)' \
		'and counted' ".[0] | .retained + .lost | is($writes)"
}

case_the_command_is_not_favoured() {
	local tool

	for tool in run record trace; do
		nice -n 3 iospan $tool -o $T/output -- sh -c 'ps -o cls=,ni= -p $$; ps -o ni= -p $PPID' |
			xargs > $T/priorities
		same "the command and $tool" "$(< $T/priorities)" 'TS 3 -20'
	done
}

wakeups() { awk '/^voluntary_ctxt_switches/ { print $2 }' "/proc/$1/status"; }

# at_rest PID: it does not wake for two seconds, as it would if it polled.
at_rest() {
	local before

	before=$(wakeups "$1")
	pause 2
	[ "$(wakeups "$1")" = "${before:?}" ]
}

# case_told_each_time COMMAND...: it prints a line for each call of $T/file.
case_told_each_time() {
	local reader i

	"$@" > $T/lines &
	reader=$!
	defer eval "kill $reader 2> /dev/null || :"
	await "iospan status | grep -q 'held by a tool'" 60
	for i in 1 2 3 4; do
		sync -d $T/lines
		await "((\$(grep -c fdatasync $T/lines) == $i))" 20
	done
	await "at_rest $reader"
}

case_idle_recorder_sleeps() {
	local reader

	iospan record --path $T/file -o $T/recording &
	reader=$!
	defer eval "kill $reader 2> /dev/null || :"
	await "[ -e $T/recording ]" 60
	burst $T/file 1
	await "iospan info --json $T/recording 2> /dev/null | grep -q '\"retained\":1,'"
	await "at_rest $reader"
	kill $reader
	wait $reader
}

case_a_follower_hears_of_the_end() {
	iospan start --path $T/file --slower 0
	timeout 60 iospan trace > $T/lines 2> $T/notes &
	await "burst $T/file 1; [ -s $T/lines ]"
	iospan stop
	wait $!
	contains $T/notes 'has been stopped'
}

case_blocked_sigchld() { timeout -s KILL 60 env --block-signal=CHLD iospan run -o $T/report -- sleep 1; }

cases=('crowd record 32 10000' 'crowd run 32 10000' 'crowd trace 32 10000')
! is_long_run || cases+=('crowd '{record,run,trace}' '{'1 10000000','256 4000'})
keep_hooks_attached
run_cases "${cases[@]}" real_time_writers stopped_reader growth_is_bounded \
	the_command_is_not_favoured 'told_each_time monitor 0' 'told_each_time iospan trace --op fdatasync' \
	idle_recorder_sleeps a_follower_hears_of_the_end blocked_sigchld
