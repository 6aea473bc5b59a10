# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# On the host: the offline commands of rows.sh.  Each prints a figure and the writes lost.

# recording COUNT: the file in which $tracer has that many cached overwrites.
recording() {
	local name=$tracer-$1.dat

	[ -e "$results/$name" ] ||
		selftests/vm/run --no-build -k "$kernel" -m 6G -t 3600 -r "$results" -- \
			". selftests/bench/tracers.sh; . selftests/bench/measures.sh
			 capture $tracer $1 && cp \$RECORDING /results/$name" >&2 || return
	echo "$results/$name"
}

file_size() {
	local file kept

	file=$(recording "$1") || return
	kept=$(PATH=$build:$PATH kept_count "$file")
	echo $(($(stat -c %s "$file") / 1024)) $((kept < $1 ? $1 - kept : 0))
}

# read_once FORMAT COUNT ARGUMENT...: FORMAT is that of time(1).
read_once() {
	local reader=(trace-cmd report) file

	file=$(recording "$2") || return
	[ "$tracer" != record ] || reader=("$build/iospan" "${@:3}")
	/usr/bin/time -f "$1" -o "$results/time" "${reader[@]}" "$file" > /dev/null
}

# CPU time, the best of three, which other work on the host disturbs least.
reading() {
	local TIMEFORMAT='%3U %3S'

	read_once '' "$@" || return
	for _ in 1 2 3; do
		{ time read_once '' "$@"; } 2>&1
	done | awk '{ print ($1 + $2) * 1000, 0 }' | sort -n | sed -n 1p
}

peak_memory() {
	read_once '%M 0' "$@" && cat "$results/time"
}
