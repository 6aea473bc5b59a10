#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016,SC2317
#
# Every example in the manual, the README and examples/ works against a live session.  They are
# read from there as the test runs, by lib/examples.awk; a case is named for its page and line.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

if [ ! -d "${IOSPAN_TOP:-}/Documentation" ] || ! command -v cc > /dev/null; then
	ktap_print_header
	ktap_skip_all 'this needs the source tree and a compiler'
	exit "$KSFT_SKIP"
fi

EXAMPLES=/tmp/examples
IOSPAN=$(command -v iospan)
export CPATH=$IOSPAN_TOP/lib:$IOSPAN_TOP/kmod/uapi PKG_CONFIG_PATH=$EXAMPLES

# The examples work in /data, where a sync is slow enough for any default threshold.
make_machine() {
	local name

	mkdir -p $T /path/to
	null_disk 12
	filesystem /dev/nullb0 '' /data
	ln -s "$LIB/../iospan.yaml" /path/to/
	for name in libiospan libiospan-span; do
		sed "s|@libdir@|$IOSPAN_BUILD|; s|@[a-zA-Z]*@|0|" "$IOSPAN_TOP/lib/$name.pc.in" \
			> $EXAMPLES/$name.pc
	done
	cat > $EXAMPLES/program <<-'END'
	#!/bin/sh
	exec dd if=/dev/zero of=/data/output bs=4k count=3 conv=fsync,notrunc status=none
	END
	chmod +x $EXAMPLES/program
	keep_hooks_attached
	iospan record -o $EXAMPLES/recording -- $EXAMPLES/program
}

# What the examples name, and is not ours.
sudo() { "$@"; }
ssh() { "${@:2}"; }
ps() { :; }
ionice() { :; }
flamegraph.pl() { perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl "$@"; }

# furnish EXAMPLE: a new working directory, with the programs and files that it speaks of.
furnish() {
	local word words recording=$EXAMPLES/recording

	cd "$(mktemp -dp /data)"
	mkdir bin
	PATH=$PWD/bin:$PATH
	ln -s "$IOSPAN_TOP"/examples/*.c "$LINUX_TOOLS"/{tools,Documentation} .
	read -rd '' -a words < "$1" || :
	# One that compares a program's calls needs some to compare.
	if [[ ${words[*]} =~ diff\ --comm\ ([^ ]+) ]]; then
		recording=$T/recording
		cast "${BASH_REMATCH[1]}" dd
		"$IOSPAN" record -o "$recording" -- "$T/${BASH_REMATCH[1]}" if=/dev/zero of=/data/output \
			bs=4k count=3 conv=fsync,notrunc status=none
	fi
	for word in "${words[@]}"; do
		case $word in
		./*)		cp $EXAMPLES/program "$word" ;;
		java | pgbench)	cp $EXAMPLES/program "bin/$word" ;;
		*.iospan)	cp "$recording" "$word" ;;
		*.sql)		echo 'create table orders (id);' > "$word" ;;
		*=*.jfr)	echo profile > "${word##*=}" ;;
		esac
	done
}

# work OPTION...: a write and its syncs, which pass the filters among these.
work() {
	local comm=writer file=/data/output group=/

	while (($#)); do
		case $1 in
		--comm)		comm=$2 ;;
		--path)		[ -f "$2" ] && file=$2 || file=$2/file ;;
		--cgroup)	group=$2 ;;
		--)		break ;;
		esac
		shift
	done
	mkdir -p "${file%/*}" "$CGROUPS/$group"
	cast "$comm" xfs_io
	(
		put "$CGROUPS/$group/cgroup.procs" $BASHPID
		exec "$T/$comm" -f "$file" -c 'pwrite -q 0 4k' -c fdatasync -c 'pwrite -q 0 4k' -c fsync
	)
}

stall() {
	exec 3>> /data/output
	fsfreeze -f /data
	echo >&3 &
	pause 1.2
	fsfreeze -u /data
	wait $!
}

# The tool catches SIGCHLD from when it is at work, and would wind up on Ctrl-C.
is_at_work() {
	[[ $(< "/proc/$1/status") =~ ^Name:.iospan.*SigCgt:.([0-9a-f]+) ]] &&
		((0x${BASH_REMATCH[1]} >> 16 & 1))
} 2> /dev/null

# The tool as a user has it: calls are made while it watches, and then comes Ctrl-C.
iospan() {
	local tool

	case $1 in
	start)	work "$@" && "$IOSPAN" "$@" && work "$@"
		return ;;
	top)	{ await 'pgrep -x iospan > /dev/null'; work "$@"; echo q; } |
			TERM=xterm script -qec "$IOSPAN ${*@Q}" /dev/null
		return ;;
	diff)	"$IOSPAN" "$@" || return $(($? == 3 ? 0 : $?))
		return ;;
	record | trace | stat | serve | dump)
		[[ " $* " != *' -- '* ]] || { "$IOSPAN" "$@"; return; } ;;
	*)	"$IOSPAN" "$@"
		return ;;
	esac
	work "$@"
	"$IOSPAN" "$@" <&0 &
	tool=$!
	await "[ ! -e /proc/$tool ] || is_at_work $tool" 60
	if [[ $* = *--trigger* && ! -e $T/stalled ]]; then
		: > $T/stalled
		stall
		await "[ ! -e /proc/$tool ]" 60
	fi
	work "$@"
	kill -INT $tool 2> /dev/null || :
	wait $tool
}

stop_sessions() {
	local name

	for name in $("$IOSPAN" status | sed -n 's/^Session "\(.*\)".*/\1/p'); do
		[ "$name" = idle ] || "$IOSPAN" stop --session "$name"
	done 2> /dev/null
}

# prepare EXAMPLE: unless it starts the default session, that is running and retains calls.
prepare() {
	cat "$1"
	furnish "$1"
	defer stop_sessions
	! grep -qE '^[^#]*(iospan start|session-new)' "$1" || return 0
	"$IOSPAN" start 2> /dev/null
	work
}

run_sh() {
	prepare "$1"
	# shellcheck source=/dev/null
	. "$1" > $T/output
}

# The text may also just name a command, or one of its options, which is then a usage error.
run_quoted() {
	local status=0

	prepare "$1"
	eval "$(< "$1")" > $T/output || status=$?
	((!status)) || [[ $status = 2 && $(< "$1") =~ ^iospan\ [a-z]+(\ --[a-z-]+)?$ ]]
}

run_synopsis() {
	local word

	while read -r word; do
		"$IOSPAN" "${word#iospan }" --help > $T/help
		contains $T/help "$word"
	done < <(grep -oE 'iospan [a-z]+' "$1")
}

run_yml() {
	sed "s|/[^ ]*/iospan.rules.yml|$LIB/../iospan.rules.yml|" "$1" > $T/prometheus.yml
	promtool check config $T/prometheus.yml
}

# follows COMMAND...: it prints more after each of several slow calls, and so is woken for each.
follows() {
	local lines

	spawn example "$@" > $T/printed
	await "$IOSPAN status | grep -q 'held by a tool'" 60
	for _ in 1 2 3 4; do
		lines=$(wc -l < $T/printed)
		work
		await "((\$(wc -l < $T/printed) >= $lines + 2))" 20
	done
}

# exercise SOURCE: run ./example, and expect of it what its source sets out to do.
exercise() {
	local file=file

	if grep -q iospan_fd "$1"; then
		follows ./example $file
		return
	fi
	! grep -qE 'iospan_reader_new|iospan_source_open_recording' "$1" || cp $EXAMPLES/recording $file
	"$IOSPAN" set --slower 0
	./example $file > $T/printed 2> $T/complaints || fail "$(< $T/complaints)"
	empty complaints "$(< $T/complaints)"
	! grep -q iospan_reader_walk "$1" || contains $T/printed fsync
	! grep -q iospan_summary_new "$1" || contains $T/printed Bottleneck
	! grep -qE 'iospan_(ranking_new|totals_get)' "$1" || contains $T/printed '[1-9]'
	if grep -q iospan_recorder_end "$1"; then
		check <("$IOSPAN" report --json $file) 'its recording' '.[0] | .retained > 0 and (.cut_short | not)'
	fi
	if grep -q iospan_span_open "$1"; then
		check <("$IOSPAN" stat --json --by span) 'a call has its span' 'any(.[0].by_span[]; .span)'
	fi
}

run_c() {
	prepare "$1"
	cc -Wall -Werror -xc "$1" -L"$IOSPAN_BUILD" -liospan -o example
	exercise "$1"
}

run_fragment() {
	prepare "$1"
	cc -Wall -Werror -Wno-unused -DFRAGMENT="\"$1\"" -xc "$LIB/fragment.h" -L"$IOSPAN_BUILD" -liospan \
		-o example
	exercise "$1"
}

case_example() { "run_${1##*.}" "$EXAMPLES/$1"; }

# So that a change of markup does not leave this test with nothing to do.
case_examples_are_found() {
	check <(printf '"%s"\n' "${found[@]##*.}") \
		'commands' 'map(select(. == "sh")) | length | at_least(10)' \
		'C' 'any(. == "c")'
	empty 'blocks that have commands, and were taken for text' \
		"$(grep -E '^\s*(\$ )?iospan [a-z]' /dev/null $EXAMPLES/*.text || :)"
}

mkdir $EXAMPLES
mapfile -t found < <(awk -v into=$EXAMPLES -f "$LIB/examples.awk" \
	"$IOSPAN_TOP"/{README.md,Documentation/*.rst,examples/*.c})
cases=()
for name in "${found[@]}"; do
	[[ $name = *.@(text|host) ]] || cases+=("example $name")
done
(set -e; make_machine) > /dev/null
run_cases examples_are_found "${cases[@]}"
